// SPDX-License-Identifier: MIT
/*
 * Decides who computes which terms. The first of these that covers them all is taken:
 * pairs of chunks that already share a device; the chunks of one factor, to which the
 * other is brought; and equal runs of the longest axis.
 */
#include <inttypes.h>
#include <stdlib.h>
#include "array/matmul.h"

/* With more pairs than this, looking at them all would cost more than it could save. */
#define MAX_PAIRS 65536

/* The axis of the terms that an axis of a factor runs along. A vector has only the depth. */
static unsigned int term_axis(const struct product *product, enum factor side, unsigned int axis)
{
	unsigned int axes = product->factors[side]->map->whole.axes,
		     depth = product->terms.axes - 1;

	if (axis + 2 < axes)
		return depth - axes + axis;
	if (side == LEFT)
		return axis + 1 == axes ? depth : depth - 2;
	return axis + 1 == axes && axes > 1 ? depth - 1 : depth;
}

struct box product_factor_box(const struct product *product, enum factor side,
			      const struct box *terms)
{
	struct box box = product->factors[side]->map->whole;

	for (unsigned int axis = 0; axis < box.axes; axis++)
		if (box.ranges[axis].count != 1)
			box.ranges[axis] = terms->ranges[term_axis(product, side, axis)];
	return box;
}

struct box product_result_box(const struct product *product, const struct box *terms)
{
	struct box box = box_without(terms, terms->axes - 1);

	if (product->factors[RIGHT]->map->whole.axes == 1)
		box = box_without(&box, terms->axes - 2);
	if (product->factors[LEFT]->map->whole.axes == 1)
		box = box_without(&box, terms->axes - 3);
	return box;
}

/* The terms that a chunk of a factor has a part in; false if there are none. */
static bool terms_of_chunk(const struct product *product, enum factor side, size_t index,
			   struct box *terms)
{
	const struct gpusched_map *map = product->factors[side]->map;
	const struct box *box = &map->chunks[index].box;

	*terms = product->terms;
	for (unsigned int axis = 0; axis < box->axes; axis++)
		if (map->whole.ranges[axis].count != 1)
			terms->ranges[term_axis(product, side, axis)] = box->ranges[axis];
	return box_volume(box);
}

static int find_terms(struct product *product)
{
	const struct box *wholes[] = { &product->factors[LEFT]->map->whole,
				       &product->factors[RIGHT]->map->whole };
	char left[TUPLE_TEXT_SIZE], right[TUPLE_TEXT_SIZE];
	uint64_t shape[BOX_AXES];
	struct box result;

	if (!wholes[LEFT]->axes || !wholes[RIGHT]->axes)
		return fail(EINVAL, "a factor of a matrix product needs an axis");
	product->terms.axes = max_size(max_size(wholes[LEFT]->axes, wholes[RIGHT]->axes), 2) + 1;
	for (unsigned int axis = 0; axis < BOX_AXES; axis++)
		shape[axis] = 1;
	for (enum factor side = LEFT; side < FACTORS; side++) {
		for (unsigned int axis = 0; axis < wholes[side]->axes; axis++) {
			unsigned int along = term_axis(product, side, axis);
			uint64_t length = wholes[side]->ranges[axis].count;
			bool may_broadcast = side == LEFT || along + 1 < product->terms.axes;

			if (length != shape[along] &&
			    !(may_broadcast && (length == 1 || shape[along] == 1)))
				return fail(
					EINVAL,
					"can't multiply %s by %s: axis %u of the second should be %" PRIu64,
					box_shape_text(wholes[LEFT], left),
					box_shape_text(wholes[RIGHT], right), axis, shape[along]);
			if (length != 1)
				shape[along] = length;
		}
	}
	product->terms = box_whole(product->terms.axes, shape);
	return shape_check(product->terms.axes - 1, shape, &result);
}

/* Takes the task, unless an earlier one has some of its terms. */
static void offer_task(struct product *product, const struct box *terms, unsigned int device)
{
	struct box shared;

	for (size_t i = 0; i < product->task_count; i++)
		if (box_meet(&product->tasks[i].box, terms, &shared))
			return;
	if (product->task_count < GPUSCHED_CHUNKS_MAX)
		product->tasks[product->task_count++] = (struct placed_box){ *terms, device };
}

static unsigned __int128 count_terms(const struct box *terms)
{
	struct box results = box_without(terms, terms->axes - 1);

	return (unsigned __int128)box_volume(&results) * terms->ranges[terms->axes - 1].count;
}

/* Forgets the tasks if they leave terms out. */
static bool keep_if_whole(struct product *product)
{
	unsigned __int128 total = 0;

	for (size_t i = 0; i < product->task_count; i++)
		total += count_terms(&product->tasks[i].box);
	if (total != count_terms(&product->terms))
		product->task_count = 0;
	return product->task_count;
}

static bool plan_by_pairs(struct product *product)
{
	const struct gpusched_map *left = product->factors[LEFT]->map;
	const struct gpusched_map *right = product->factors[RIGHT]->map;
	size_t pairs = 0;

	for (size_t i = 0; i < left->count && pairs < MAX_PAIRS; i++) {
		for (size_t j = 0; j < right->count; j++) {
			struct box ours, theirs, shared;

			if (left->chunks[i].device != right->chunks[j].device)
				continue;
			pairs++;
			if (terms_of_chunk(product, LEFT, i, &ours) &&
			    terms_of_chunk(product, RIGHT, j, &theirs) &&
			    box_meet(&ours, &theirs, &shared))
				offer_task(product, &shared, left->chunks[i].device);
		}
	}
	return keep_if_whole(product);
}

static bool plan_by_factor(struct product *product, enum factor side)
{
	const struct gpusched_map *map = product->factors[side]->map;
	struct box terms;

	for (size_t i = 0; i < map->count; i++)
		if (terms_of_chunk(product, side, i, &terms))
			offer_task(product, &terms, map->chunks[i].device);
	return keep_if_whole(product);
}

/* The depth stays whole, so that a product of no terms still has chunks, of zeros. */
static void plan_by_runs(struct product *product)
{
	unsigned int devices = product->factors[LEFT]->map->mesh->devices, longest = 0;
	const struct box *terms = &product->terms;

	devices = min_size(devices, GPUSCHED_CHUNKS_MAX);
	for (unsigned int axis = 1; axis + 1 < terms->axes; axis++)
		if (terms->ranges[axis].count > terms->ranges[longest].count)
			longest = axis;
	for (unsigned int device = 0; device < devices; device++) {
		struct box run = *terms;

		run.ranges[longest] = range_block(terms->ranges[longest].count, device, devices);
		if (run.ranges[longest].count)
			offer_task(product, &run, device);
	}
}

static bool is_everywhere(const struct gpusched_map *map)
{
	bool whole = map->count == map->mesh->devices;

	for (size_t i = 0; whole && i < map->count; i++)
		whole = map->chunks[i].device == i &&
			box_same_counts(&map->chunks[i].box, &map->whole);
	return whole;
}

int product_plan(struct product *product)
{
	const struct gpusched_map *left = product->factors[LEFT]->map;
	const struct gpusched_map *right = product->factors[RIGHT]->map;
	enum factor larger = box_volume(&right->whole) > box_volume(&left->whole) ? RIGHT : LEFT;
	int err = find_terms(product);

	if (err)
		return err;
	product->tasks = malloc(GPUSCHED_CHUNKS_MAX * sizeof(*product->tasks));
	if (!product->tasks)
		return no_host_memory();
	/* Of two replicated factors, the first pair would leave all the work to one device. */
	if (!count_terms(&product->terms) || (is_everywhere(left) && is_everywhere(right)) ||
	    !(plan_by_pairs(product) || plan_by_factor(product, larger) ||
	      plan_by_factor(product, !larger)))
		plan_by_runs(product);
	return 0;
}
