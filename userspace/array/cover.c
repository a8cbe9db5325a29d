// SPDX-License-Identifier: MIT
/*
 * Finds the first index that no chunk holds, without visiting them all. Between the
 * places where slices start and stop, an axis repeats with the least common multiple of
 * their steps. So one period is tried, and for each index in it the remaining axes.
 */
#include <stdlib.h>
#include "array/map.h"

/* Chunks looked at before giving up: under a second. Only large coprime steps get there. */
#define MAX_EFFORT ((uint64_t)1 << 26)

struct search {
	const struct gpusched_map *map;
	uint64_t index[GPUSCHED_AXES_MAX];
	uint64_t effort;
};

static bool one_holds_rest(const struct search *search, unsigned int axis,
			   const struct box *const *boxes, size_t count)
{
	const struct box *whole = &search->map->whole;

	for (size_t i = 0; i < count; i++) {
		unsigned int full = axis;

		while (full < whole->axes &&
		       boxes[i]->ranges[full].count == whole->ranges[full].count)
			full++;
		if (full == whole->axes)
			return true;
	}
	return false;
}

/* Lowers @end to where a slice next starts or stops, and gives the period until then. */
static uint64_t next_stretch(unsigned int axis, const struct box *const *boxes, size_t count,
			     uint64_t from, uint64_t *end)
{
	uint64_t period = 1;

	for (size_t i = 0; i < count; i++) {
		const struct range *range = &boxes[i]->ranges[axis];
		uint64_t factor = range->step / greatest_common_divisor(period, range->step);

		if (range->start > from) {
			*end = min_size(*end, range->start);
		} else if (range_stop(range) > from) {
			*end = min_size(*end, range_stop(range));
			if (__builtin_mul_overflow(period, factor, &period))
				period = UINT64_MAX;
		}
	}
	return period;
}

/* @boxes hold the index so far, and have room after them for a list for each later axis. */
static int search_axis(struct search *search, unsigned int axis, const struct box **boxes,
		       size_t count)
{
	const struct box *whole = &search->map->whole, **holders = boxes + count;
	uint64_t *index = &search->index[axis], end;
	char text[TUPLE_TEXT_SIZE];

	if (!count)
		return fail(EINVAL, "the map leaves a gap: no chunk holds index %s",
			    tuple_text(whole->axes, search->index, text));
	if (one_holds_rest(search, axis, boxes, count))
		return 0;
	for (; *index < whole->ranges[axis].count; *index = end) {
		uint64_t period;

		end = whole->ranges[axis].count;
		period = next_stretch(axis, boxes, count, *index, &end);
		for (; period-- && *index < end; ++*index) {
			size_t held = 0;
			int err;

			search->effort += count;
			if (search->effort > MAX_EFFORT)
				return fail(E2BIG,
					    "the map's steps are too intricate to check for gaps");
			for (size_t i = 0; i < count; i++)
				if (range_has(&boxes[i]->ranges[axis], *index))
					holders[held++] = boxes[i];
			err = search_axis(search, axis + 1, holders, held);
			if (err)
				return err;
		}
	}
	*index = 0;
	return 0;
}

int map_check_cover(const struct gpusched_map *map)
{
	const struct box **boxes;
	struct search search = { .map = map };
	uint64_t held = 0;
	int err;

	for (size_t i = 0; !map->overlaps && i < map->count; i++)
		held += box_volume(&map->chunks[i].box);
	if (held == box_volume(&map->whole))
		return 0;
	boxes = calloc(map->count * BOX_AXES + 1, sizeof(const struct box *));
	if (!boxes)
		return no_host_memory();
	for (size_t i = 0; i < map->count; i++)
		boxes[i] = &map->chunks[i].box;
	err = search_axis(&search, 0, boxes, map->count);
	free(boxes);
	return err;
}
