// SPDX-License-Identifier: MIT
/* To and from host memory, which takes part in an exchange as one whole chunk on each rank. */
#include <stdlib.h>
#include "array/array.h"
#include "array/exchange.h"

static int check_memory(const struct gpusched_array *array, const void *memory, size_t size)
{
	size_t needed = box_volume(&array->map->whole) * array->type->size;
	size_t alignment = min_size(array->type->size, sizeof(uint64_t));
	char shape[TUPLE_TEXT_SIZE];

	if (size != needed)
		return fail(EINVAL, "the host memory has %zu bytes, but %s of shape %s take %zu",
			    size, array->type->name, box_shape_text(&array->map->whole, shape),
			    needed);
	if (size && !memory)
		return fail(EINVAL, "the host memory is NULL");
	if (size && (uintptr_t)memory % alignment)
		return fail(EINVAL, "the host memory is not aligned to %zu bytes", alignment);
	return 0;
}

/* Copies from and to pinned memory are only queued. */
static int finish(const struct gpusched_array *array, int err)
{
	int waited = gpusched_mesh_wait(array->map->mesh);

	return err ? err : waited;
}

static struct part *host_parts(const struct gpusched_array *array, unsigned int first_rank,
			       unsigned int ranks, const void *memory)
{
	const struct gpusched_mesh *mesh = array->map->mesh;
	struct part *parts = calloc(ranks, sizeof(*parts));

	for (unsigned int i = 0; parts && i < ranks; i++) {
		parts[i] = part_at(mesh, mesh_host_site(mesh, first_rank + i), &array->map->whole);
		if (parts[i].stream && box_volume(&parts[i].box))
			parts[i].address = (void *)memory;
	}
	return parts;
}

int gpusched_array_write(struct gpusched_array *array, const void *source, size_t size)
{
	struct exchange exchange = { .sources_overlap = true };
	struct part *parts;
	int err = array ? check_memory(array, source, size) : fail(EINVAL, "the array is NULL");

	if (err)
		return err;
	exchange.mesh = array->map->mesh;
	exchange.type = array->type;
	exchange.targets = array->parts;
	exchange.target_count = array->map->count;
	exchange.source_count = exchange.mesh->ranks;
	exchange.sources = parts = host_parts(array, 0, exchange.mesh->ranks, source);
	if (!parts)
		return no_host_memory();
	array->storage->mode = GPUSCHED_REPLICA;
	err = finish(array, exchange_run(&exchange));
	free(parts);
	return err;
}

int gpusched_array_read(const struct gpusched_array *array, int rank, void *destination,
			size_t size)
{
	bool all = rank == GPUSCHED_ALL_RANKS;
	const struct gpusched_mesh *mesh;
	struct part *parts;
	int err = 0;

	if (!array)
		return fail(EINVAL, "the array is NULL");
	mesh = array->map->mesh;
	if (!all && (unsigned int)rank >= mesh->ranks)
		return fail(EINVAL, "there is no rank %d: the mesh has %u", rank, mesh->ranks);
	if (all || (unsigned int)rank == mesh->rank)
		err = check_memory(array, destination, size);
	if (err)
		return err;
	parts = host_parts(array, all ? 0 : rank, all ? mesh->ranks : 1, destination);
	if (!parts)
		return no_host_memory();
	err = finish(array, array_fetch(array, parts, all ? mesh->ranks : 1));
	free(parts);
	return err;
}
