/* SPDX-License-Identifier: MIT */
/* Sets of indices that are an arithmetic progression along each axis. */
#ifndef ARRAY_BOX_H
#define ARRAY_BOX_H

#include <gpusched/mesh.h>

/* A matrix product's terms have one axis more than its result. */
#define BOX_AXES (GPUSCHED_AXES_MAX + 1)
#define TUPLE_TEXT_SIZE (GPUSCHED_AXES_MAX * 22 + 3)

/* Under two indices, the step is 1. */
struct range {
	uint64_t start;
	uint64_t count;
	uint64_t step;
};

struct box {
	unsigned int axes;
	struct range ranges[BOX_AXES];
};

static inline struct range range_of(uint64_t start, uint64_t count, uint64_t step)
{
	return (struct range){ start, count, count > 1 ? step : 1 };
}

static inline uint64_t range_stop(const struct range *range)
{
	return range->count ? range->start + (range->count - 1) * range->step + 1 : range->start;
}

static inline bool range_has(const struct range *range, uint64_t index)
{
	return index >= range->start && index < range_stop(range) &&
	       (index - range->start) % range->step == 0;
}

uint64_t greatest_common_divisor(uint64_t a, uint64_t b);

/* Every index of a shape. */
struct box box_whole(unsigned int axes, const uint64_t *shape);
uint64_t box_volume(const struct box *box);
/* False if they share no index. */
bool box_meet(const struct box *a, const struct box *b, struct box *shared);
/* @inner is not empty. */
bool box_contains(const struct box *outer, const struct box *inner);
struct box box_without(const struct box *box, unsigned int axis);
/* What an operand of the shape @whole gives to @box, when it is broadcast. */
struct box box_project(const struct box *box, const struct box *whole);
bool box_same_counts(const struct box *a, const struct box *b);

/* A box that is not empty is cut into slabs of at most @limit elements, each packed within it. */
uint64_t box_slabs(const struct box *box, uint64_t limit);
struct box box_slab(const struct box *box, uint64_t limit, uint64_t index);

/* These write "(2, 3)" in TUPLE_TEXT_SIZE bytes. */
const char *tuple_text(unsigned int count, const uint64_t *values, char *text);
const char *box_shape_text(const struct box *box, char *text);

#endif
