// SPDX-License-Identifier: MIT
#include "array/box.h"
#include <inttypes.h>
#include <stdio.h>
#include "common/util.h"

uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* For coprime numbers under 2^63. */
static uint64_t inverse_modulo(uint64_t value, uint64_t modulus)
{
	int64_t a = value % modulus, b = modulus, factor = 1, other = 0;

	while (b) {
		int64_t quotient = a / b, rest = a % b, next = factor - quotient * other;

		a = b;
		b = rest;
		factor = other;
		other = next;
	}
	return factor < 0 ? factor + modulus : (uint64_t)factor;
}

/* The first shared index is @late's start plus k of its steps, where k solves a congruence. */
static bool range_meet(const struct range *a, const struct range *b, struct range *shared)
{
	const struct range *late = a->start > b->start ? a : b, *early = late == a ? b : a;
	uint64_t stop = min_size(range_stop(a), range_stop(b)), divisor, period, behind;
	unsigned __int128 first, step;

	if (late->start >= stop)
		return false;
	divisor = greatest_common_divisor(a->step, b->step);
	behind = early->step - (late->start - early->start) % early->step;
	if (behind % divisor)
		return false;
	period = early->step / divisor;
	first = (unsigned __int128)(behind / divisor) *
		inverse_modulo(late->step / divisor, period);
	first = late->start + first % period * late->step;
	step = (unsigned __int128)period * late->step;
	if (first >= stop)
		return false;
	*shared = range_of(first, (stop - 1 - first) / late->step / period + 1, step);
	return true;
}

struct box box_whole(unsigned int axes, const uint64_t *shape)
{
	struct box box = { .axes = axes };

	for (unsigned int axis = 0; axis < axes; axis++)
		box.ranges[axis] = range_of(0, shape[axis], 1);
	return box;
}

uint64_t box_volume(const struct box *box)
{
	uint64_t volume = 1;

	for (unsigned int axis = 0; axis < box->axes; axis++)
		volume *= box->ranges[axis].count;
	return volume;
}

bool box_meet(const struct box *a, const struct box *b, struct box *shared)
{
	shared->axes = a->axes;
	for (unsigned int axis = 0; axis < a->axes; axis++)
		if (!range_meet(&a->ranges[axis], &b->ranges[axis], &shared->ranges[axis]))
			return false;
	return true;
}

bool box_contains(const struct box *outer, const struct box *inner)
{
	for (unsigned int axis = 0; axis < outer->axes; axis++) {
		const struct range *wide = &outer->ranges[axis], *range = &inner->ranges[axis];

		if (!range_has(wide, range->start) || range_stop(range) > range_stop(wide) ||
		    (range->count > 1 && range->step % wide->step))
			return false;
	}
	return true;
}

struct box box_without(const struct box *box, unsigned int axis)
{
	struct box rest = { .axes = box->axes - 1 };

	for (unsigned int i = 0; i < rest.axes; i++)
		rest.ranges[i] = box->ranges[i + (i >= axis)];
	return rest;
}

struct box box_project(const struct box *box, const struct box *whole)
{
	struct box needed = *whole;

	for (unsigned int axis = 0; axis < whole->axes; axis++)
		if (whole->ranges[axis].count != 1)
			needed.ranges[axis] = box->ranges[box->axes - whole->axes + axis];
	return needed;
}

bool box_same_counts(const struct box *a, const struct box *b)
{
	for (unsigned int axis = 0; axis < a->axes && a->axes == b->axes; axis++)
		if (a->ranges[axis].count != b->ranges[axis].count)
			return false;
	return a->axes == b->axes;
}

/* A slab takes as much of each axis as still fits, from the innermost on. */
static uint64_t slab_length(const struct range *range, uint64_t *limit)
{
	uint64_t length = min_size(range->count, *limit);

	*limit /= length; /* NOLINT(clang-analyzer-core.DivideZero): no range is empty */
	return length;
}

uint64_t box_slabs(const struct box *box, uint64_t limit)
{
	uint64_t slabs = 1;

	for (unsigned int axis = box->axes; axis--;)
		slabs *= div_round_up(box->ranges[axis].count,
				      slab_length(&box->ranges[axis], &limit));
	return slabs;
}

struct box box_slab(const struct box *box, uint64_t limit, uint64_t index)
{
	struct box slab = *box;

	for (unsigned int axis = box->axes; axis--;) {
		const struct range *range = &box->ranges[axis];
		uint64_t length = slab_length(range, &limit);
		uint64_t cuts = div_round_up(range->count, length), first = index % cuts * length;

		slab.ranges[axis] = range_of(range->start + first * range->step,
					     min_size(length, range->count - first), range->step);
		index /= cuts;
	}
	return slab;
}

const char *tuple_text(unsigned int count, const uint64_t *values, char *text)
{
	size_t length = snprintf(text, TUPLE_TEXT_SIZE, "(");

	for (unsigned int i = 0; i < count; i++)
		length += snprintf(text + length, TUPLE_TEXT_SIZE - length, "%s%" PRIu64,
				   i ? ", " : "", values[i]);
	snprintf(text + length, TUPLE_TEXT_SIZE - length, ")");
	return text;
}

const char *box_shape_text(const struct box *box, char *text)
{
	uint64_t shape[BOX_AXES];

	for (unsigned int axis = 0; axis < box->axes; axis++)
		shape[axis] = box->ranges[axis].count;
	return tuple_text(box->axes, shape, text);
}
