// SPDX-License-Identifier: MIT
/* The same elements under other axes, each staying on its device. */
#include "array/array.h"

/* Lays the flat indices of a chunk along the axes of a new shape, from the innermost on. */
struct layout {
	const struct box *whole;
	struct box box;
	unsigned int free_axes;
	uint64_t stride; /* of the innermost free axis */
};

/* Places @count indices that lie @gap apart. They may wrap into further axes, if evenly. */
static bool lay_out_run(struct layout *layout, uint64_t count, uint64_t gap)
{
	while (count > 1 && layout->free_axes) {
		struct range *range = &layout->box.ranges[--layout->free_axes];
		uint64_t length = layout->whole->ranges[layout->free_axes].count;
		uint64_t stride = layout->stride, step = gap / stride, fitting;

		layout->stride *= length;
		if (gap >= layout->stride)
			continue;
		if (!step || gap % stride)
			return false;
		fitting = min_size(count, div_round_up(length - range->start, step));
		if (fitting < count && (fitting * step != length || count % fitting))
			return false;
		*range = range_of(range->start, fitting, step);
		count /= fitting;
		gap *= fitting;
	}
	return count == 1;
}

static bool reshape_box(const struct box *box, const struct box *old_whole, const struct box *whole,
			struct box *reshaped)
{
	struct view flat = part_view(&(struct part){ .box = *old_whole }, box);
	struct layout layout = { whole, *whole, whole->axes, 1 };
	uint64_t rest = flat.offset, count = 1, gap = 0;
	bool fits = true;

	for (unsigned int axis = whole->axes; axis--; rest /= whole->ranges[axis].count)
		layout.box.ranges[axis] = range_of(rest % whole->ranges[axis].count, 1, 1);
	for (unsigned int axis = box->axes; fits && axis--;) {
		if (box->ranges[axis].count == 1)
			continue;
		if (flat.strides[axis] != gap * count) {
			fits = lay_out_run(&layout, count, gap);
			count = 1;
			gap = flat.strides[axis];
		}
		count *= box->ranges[axis].count;
	}
	fits = fits && lay_out_run(&layout, count, gap);
	*reshaped = layout.box;
	return fits;
}

static int reshape_map(const struct gpusched_map *from, struct gpusched_map *map)
{
	char text[TUPLE_TEXT_SIZE];

	map->overlaps = from->overlaps;
	for (size_t i = 0; i < from->count; i++) {
		const struct box *box = &from->chunks[i].box;
		struct placed_box *chunk = &map->chunks[i];
		bool fits = map->whole.axes;

		*chunk = (struct placed_box){ map->whole, from->chunks[i].device };
		if (box_volume(box))
			fits = reshape_box(box, &from->whole, &map->whole, &chunk->box);
		else
			chunk->box.ranges[0].count = 0;
		if (!fits)
			return fail(EINVAL,
				    "no slices of the shape %s describe chunk %zu: reshard first",
				    box_shape_text(&map->whole, text), i);
	}
	return 0;
}

int gpusched_array_reshape(struct gpusched_array *array, unsigned int axes, const uint64_t *shape,
			   struct gpusched_array **view)
{
	char ours[TUPLE_TEXT_SIZE], theirs[TUPLE_TEXT_SIZE];
	struct gpusched_map *map;
	struct box whole;
	int err = begin_making(view, array, "array") ?: shape_check(axes, shape, &whole);

	if (!err && box_volume(&whole) != box_volume(&array->map->whole))
		return fail(EINVAL, "the shapes %s and %s have different numbers of elements",
			    box_shape_text(&array->map->whole, ours),
			    box_shape_text(&whole, theirs));
	if (!err)
		err = map_alloc(array->map->mesh, &whole, array->map->count, &map);
	if (err)
		return err;
	err = reshape_map(array->map, map) ?: array_outline(map, array->type, array->storage, view);
	for (size_t i = 0; !err && i < map->count; i++) {
		(*view)->parts[i].buffer = array->parts[i].buffer;
		(*view)->parts[i].address = array->parts[i].address;
	}
	gpusched_map_free(map);
	return err;
}

static struct box permuted(const struct box *box, const unsigned int *order)
{
	struct box result = *box;

	for (unsigned int axis = 0; axis < box->axes; axis++)
		result.ranges[axis] = box->ranges[order[axis]];
	return result;
}

static int transpose_part(const struct element_type *type, const unsigned int *order,
			  const struct part *part, const struct part *result)
{
	struct view straight = part_view(part, &part->box), from = straight;
	struct view to = part_view(result, &result->box);

	for (unsigned int axis = 0; axis < part->box.axes; axis++)
		from.strides[axis] = straight.strides[order[axis]];
	return step_run(type, STEP_COPY, &result->box, &to, &from, 1);
}

static int read_order(unsigned int axes, const unsigned int *given, unsigned int *order)
{
	unsigned int seen = 0;

	for (unsigned int axis = 0; axis < axes; axis++) {
		order[axis] = given ? given[axis] : axes - 1 - axis;
		if (order[axis] >= axes || seen >> order[axis] & 1)
			return fail(EINVAL,
				    "the order must name each of %u axes once, but has %u at %u",
				    axes, order[axis], axis);
		seen |= 1U << order[axis];
	}
	return 0;
}

int gpusched_array_transpose(const struct gpusched_array *array, const unsigned int *order,
			     struct gpusched_array **result)
{
	unsigned int axes[GPUSCHED_AXES_MAX] = { 0 };
	struct gpusched_array *self = NULL;
	struct gpusched_map *map;
	struct box whole;
	int err = begin_making(result, array, "array")
			  ?: read_order(array->map->whole.axes, order, axes);

	if (err)
		return err;
	whole = permuted(&array->map->whole, axes);
	err = map_alloc(array->map->mesh, &whole, array->map->count, &map);
	if (err)
		return err;
	for (size_t i = 0; i < map->count; i++)
		map->chunks[i] = (struct placed_box){ permuted(&array->parts[i].box, axes),
						      array->parts[i].site };
	err = array_on_new_map(map, array->type, array->storage->mode, &self);
	for (size_t i = 0; !err && i < array->map->count; i++)
		if (part_is_here(&self->parts[i]))
			err = transpose_part(array->type, axes, &array->parts[i], &self->parts[i]);
	return array_deliver(err, self, result);
}
