// SPDX-License-Identifier: MIT
/* The life of an array. */
#include "array/array.h"
#include <stdlib.h>

int array_outline(const struct gpusched_map *map, const struct element_type *type,
		  struct storage *storage, struct gpusched_array **array)
{
	struct gpusched_array *self = malloc(sizeof(*self) + map->count * sizeof(self->parts[0]));

	if (self && !storage)
		storage = calloc(1, sizeof(*storage) + map->count * sizeof(storage->chunks[0]));
	if (!self || !storage) {
		free(self);
		return no_host_memory();
	}
	*self = (struct gpusched_array){ (struct gpusched_map *)map, type, storage };
	self->map->references++;
	storage->references++;
	storage->count = map->count;
	for (size_t i = 0; i < map->count; i++)
		self->parts[i] = part_at(map->mesh, map->chunks[i].device, &map->chunks[i].box);
	*array = self;
	return 0;
}

int array_deliver(int err, struct gpusched_array *array, struct gpusched_array **result)
{
	if (err)
		gpusched_array_free(array);
	*result = err ? NULL : array;
	return err;
}

int gpusched_array_create(const struct gpusched_map *map, enum gpusched_type type,
			  struct gpusched_array **array)
{
	const struct element_type *found;
	struct gpusched_array *self;
	int err = begin_making(array, map, "map") ?: type_find(type, &found);

	if (!err)
		err = array_outline(map, found, NULL, &self);
	if (err)
		return err;
	for (size_t i = 0; !err && i < map->count; i++) {
		err = part_alloc(&self->parts[i], found);
		if (err)
			err = fail(-err, "chunk %zu, on device %u: %s", i, map->chunks[i].device,
				   gpusched_last_error());
		self->storage->chunks[i].buffer = self->parts[i].buffer;
	}
	return array_deliver(err, self, array);
}

int array_on_new_map(struct gpusched_map *map, const struct element_type *type,
		     enum gpusched_mode mode, struct gpusched_array **array)
{
	int err;

	map_find_overlaps(map);
	err = gpusched_array_create(map, type->id, array);
	gpusched_map_free(map);
	if (!err)
		(*array)->storage->mode = mode;
	return err;
}

int array_rewrite(struct gpusched_array *array, enum gpusched_mode mode,
		  int (*rewrite)(const struct gpusched_array *array, size_t index,
				 const void *context),
		  const void *context)
{
	struct gpusched_stream *stream = array->map->mesh->streams[0];
	int err = runtime_enter(stream);

	if (err)
		return err;
	array->storage->mode = mode;
	for (size_t i = 0; !err && i < array->map->count; i++)
		if (part_is_here(&array->parts[i]))
			err = rewrite(array, i, context);
	runtime_leave(stream);
	return err;
}

void storage_put(struct storage *storage, const struct part *parts)
{
	/* Whoever drops an imported tensor later has no stream to wait for. */
	for (size_t i = 0; parts && i < storage->count; i++)
		if (storage->chunks[i].tensor)
			gpusched_stream_wait(parts[i].stream);
	if (--storage->references)
		return;
	for (size_t i = 0; i < storage->count; i++) {
		gpusched_buffer_free(parts ? parts[i].stream : NULL, storage->chunks[i].buffer);
		if (storage->chunks[i].tensor)
			tensor_release(&storage->chunks[i]);
	}
	free(storage);
}

void gpusched_array_free(struct gpusched_array *array)
{
	if (!array)
		return;
	storage_put(array->storage, array->parts);
	gpusched_map_free(array->map);
	free(array);
}

const struct gpusched_map *gpusched_array_map(const struct gpusched_array *array)
{
	return array ? array->map : NULL;
}

enum gpusched_type gpusched_array_type(const struct gpusched_array *array)
{
	return array ? array->type->id : 0;
}

enum gpusched_mode gpusched_array_mode(const struct gpusched_array *array)
{
	return array ? array->storage->mode : GPUSCHED_REPLICA;
}

int array_check_chunk(const struct gpusched_array *array, size_t index)
{
	struct gpusched_chunk chunk;

	if (!array)
		return fail(EINVAL, "the array is NULL");
	return gpusched_map_get_chunk(array->map, index, &chunk);
}

int gpusched_array_get_memory(const struct gpusched_array *array, size_t index,
			      struct gpusched_chunk_memory *memory)
{
	const struct part *part;
	int err = array_check_chunk(array, index);

	if (err)
		return err;
	if (!memory)
		return fail(EINVAL, "the place for the chunk's memory is NULL");
	part = &array->parts[index];
	*memory = (struct gpusched_chunk_memory){ box_volume(&part->box), part->stream,
						  part->buffer, part->address };
	return 0;
}
