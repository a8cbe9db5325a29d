// SPDX-License-Identifier: MIT
#include "array/map.h"
#include <inttypes.h>
#include <stdlib.h>

/* So that sizes in bytes, and sums of indices, never overflow. */
#define MAX_ELEMENTS ((uint64_t)1 << 56)

int shape_check(unsigned int axes, const uint64_t *shape, struct box *whole)
{
	char text[TUPLE_TEXT_SIZE];
	uint64_t volume = 1;

	if (axes > GPUSCHED_AXES_MAX)
		return fail(E2BIG, "%u axes are more than %d", axes, GPUSCHED_AXES_MAX);
	if (axes && !shape)
		return fail(EINVAL, "the shape is NULL");
	for (unsigned int axis = 0; axis < axes; axis++)
		if (__builtin_mul_overflow(volume, max_size(shape[axis], 1), &volume) ||
		    volume > MAX_ELEMENTS)
			return fail(E2BIG, "the shape %s has more than 2^56 elements",
				    tuple_text(axes, shape, text));
	*whole = box_whole(axes, shape);
	return 0;
}

int map_alloc(struct gpusched_mesh *mesh, const struct box *whole, size_t count,
	      struct gpusched_map **map)
{
	if (count > GPUSCHED_CHUNKS_MAX)
		return fail(E2BIG, "%zu chunks are more than %d", count, GPUSCHED_CHUNKS_MAX);
	*map = calloc(1, sizeof(**map) + count * sizeof((*map)->chunks[0]));
	if (!*map)
		return no_host_memory();
	**map = (struct gpusched_map){
		.references = 1, .mesh = mesh, .whole = *whole, .count = count
	};
	return 0;
}

void map_find_overlaps(struct gpusched_map *map)
{
	struct box shared;

	for (size_t i = 0; i < map->count && !map->overlaps; i++)
		for (size_t j = 0; j < i && !map->overlaps; j++)
			map->overlaps = box_meet(&map->chunks[i].box, &map->chunks[j].box, &shared);
}

static int read_chunk(struct gpusched_map *map, size_t index, const struct gpusched_chunk *chunk)
{
	struct placed_box *placed = &map->chunks[index];

	if (chunk->device >= map->mesh->devices)
		return fail(EINVAL,
			    "chunk %zu is on device %u, outside the claim's devices 0 to %u", index,
			    chunk->device, map->mesh->devices - 1);
	placed->device = chunk->device;
	placed->box.axes = map->whole.axes;
	for (unsigned int axis = 0; axis < map->whole.axes; axis++) {
		const struct gpusched_slice *slice = &chunk->slices[axis];
		uint64_t length = map->whole.ranges[axis].count, step = slice->step ?: 1;
		uint64_t stop = slice->stop == GPUSCHED_END ? length : slice->stop;

		if (slice->start > length || stop > length)
			return fail(EINVAL,
				    "chunk %zu has the slice %" PRIu64 ":%" PRIu64
				    " on axis %u, whose length is %" PRIu64,
				    index, slice->start, stop, axis, length);
		stop = max_size(stop, slice->start);
		placed->box.ranges[axis] =
			range_of(slice->start, div_round_up(stop - slice->start, step), step);
	}
	return 0;
}

int gpusched_map_create(struct gpusched_mesh *mesh, unsigned int axes, const uint64_t *shape,
			const struct gpusched_chunk *chunks, size_t count,
			struct gpusched_map **map)
{
	struct gpusched_map *self;
	struct box whole;
	int err = begin_making(map, mesh, "mesh") ?: shape_check(axes, shape, &whole);

	if (!err && count && !chunks)
		return fail(EINVAL, "the chunks are NULL");
	if (!err)
		err = map_alloc(mesh, &whole, count, &self);
	if (err)
		return err;
	for (size_t i = 0; !err && i < count; i++)
		err = read_chunk(self, i, &chunks[i]);
	if (!err) {
		map_find_overlaps(self);
		err = map_check_cover(self);
	}
	if (err)
		free(self);
	else
		*map = self;
	return err;
}

struct range range_block(uint64_t length, unsigned int index, unsigned int count)
{
	uint64_t least = length / count, longer = length % count;

	return range_of(index * least + min_size(index, longer), least + (index < longer), 1);
}

static struct range range_cyclic(uint64_t length, unsigned int index, unsigned int count)
{
	uint64_t start = min_size(index, length);

	return range_of(start, div_round_up(length - start, count), count);
}

static int map_for_each_device(struct gpusched_mesh *mesh, unsigned int axes, const uint64_t *shape,
			       unsigned int axis,
			       struct range (*cut)(uint64_t, unsigned int, unsigned int),
			       struct gpusched_map **map)
{
	struct box whole;
	int err = begin_making(map, mesh, "mesh") ?: shape_check(axes, shape, &whole);

	if (!err && cut && axis >= axes)
		return fail(EINVAL, "there is no axis %u: the shape has %u", axis, axes);
	if (!err)
		err = map_alloc(mesh, &whole, mesh->devices, map);
	if (err)
		return err;
	for (unsigned int device = 0; device < mesh->devices; device++) {
		struct placed_box *chunk = &(*map)->chunks[device];

		*chunk = (struct placed_box){ whole, device };
		if (cut)
			chunk->box.ranges[axis] = cut(shape[axis], device, mesh->devices);
	}
	if (!cut)
		map_find_overlaps(*map);
	return 0;
}

int gpusched_map_blocks(struct gpusched_mesh *mesh, unsigned int axes, const uint64_t *shape,
			unsigned int axis, struct gpusched_map **map)
{
	return map_for_each_device(mesh, axes, shape, axis, range_block, map);
}

int gpusched_map_cyclic(struct gpusched_mesh *mesh, unsigned int axes, const uint64_t *shape,
			unsigned int axis, struct gpusched_map **map)
{
	return map_for_each_device(mesh, axes, shape, axis, range_cyclic, map);
}

int gpusched_map_replicated(struct gpusched_mesh *mesh, unsigned int axes, const uint64_t *shape,
			    struct gpusched_map **map)
{
	return map_for_each_device(mesh, axes, shape, 0, NULL, map);
}

void gpusched_map_free(struct gpusched_map *map)
{
	if (map && !--map->references)
		free(map);
}

struct gpusched_mesh *gpusched_map_mesh(const struct gpusched_map *map)
{
	return map ? map->mesh : NULL;
}

unsigned int gpusched_map_shape(const struct gpusched_map *map, uint64_t *shape)
{
	unsigned int axes = map ? map->whole.axes : 0;

	for (unsigned int axis = 0; shape && axis < axes; axis++)
		shape[axis] = map->whole.ranges[axis].count;
	return axes;
}

size_t gpusched_map_chunks(const struct gpusched_map *map)
{
	return map ? map->count : 0;
}

int gpusched_map_get_chunk(const struct gpusched_map *map, size_t index,
			   struct gpusched_chunk *chunk)
{
	if (index >= gpusched_map_chunks(map))
		return fail(EINVAL, "there is no chunk %zu: the map has %zu", index,
			    gpusched_map_chunks(map));
	if (!chunk)
		return fail(EINVAL, "the place for the chunk is NULL");
	*chunk = (struct gpusched_chunk){ .device = map->chunks[index].device };
	for (unsigned int axis = 0; axis < map->whole.axes; axis++) {
		const struct range *range = &map->chunks[index].box.ranges[axis];

		chunk->slices[axis] =
			(struct gpusched_slice){ range->start, range_stop(range), range->step };
	}
	return 0;
}
