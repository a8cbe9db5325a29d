/* SPDX-License-Identifier: MIT */
#ifndef ARRAY_MAP_H
#define ARRAY_MAP_H

#include "array/mesh.h"

struct placed_box {
	struct box box;
	unsigned int device;
};

struct gpusched_map {
	size_t references;
	struct gpusched_mesh *mesh;
	struct box whole;
	bool overlaps;
	size_t count;
	struct placed_box chunks[];
};

/* Refuses too many axes or elements. */
int shape_check(unsigned int axes, const uint64_t *shape, struct box *whole);

/* The caller fills in chunks that cover @whole, and then calls map_find_overlaps(). */
int map_alloc(struct gpusched_mesh *mesh, const struct box *whole, size_t count,
	      struct gpusched_map **map);
void map_find_overlaps(struct gpusched_map *map);

/* The @index-th of @count nearly equal runs of 0 .. @length - 1. */
struct range range_block(uint64_t length, unsigned int index, unsigned int count);

/* cover.c: refuses a map that leaves a gap. */
int map_check_cover(const struct gpusched_map *map);

#endif
