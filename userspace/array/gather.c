// SPDX-License-Identifier: MIT
/* Brings operands to where they are needed. One that already lies there is not copied. */
#include <stdlib.h>
#include "array/array.h"

/* The chunk of the same number comes first, so that work in place reads what it writes. */
static bool find_in_place(const struct gpusched_array *array, size_t index,
			  const struct placed_box *wish, bool packed, struct view *view)
{
	if (array_meaning(array) != GPUSCHED_REPLICA)
		return false;
	for (size_t i = 0; i < array->map->count; i++) {
		const struct part *part = &array->parts[(index + i) % array->map->count];

		if (part->site != wish->device || !box_contains(&part->box, &wish->box))
			continue;
		*view = part_view(part, &wish->box);
		if (!packed || view_is_packed(view, &wish->box))
			return true;
	}
	return false;
}

int array_gather(const struct gpusched_array *array, const struct placed_box *wishes, size_t count,
		 bool packed, struct gathered *gathered)
{
	*gathered = (struct gathered){
		.views = calloc(count + 1, sizeof(*gathered->views)),
		.copies = calloc(count + 1, sizeof(*gathered->copies)),
	};
	if (!gathered->views || !gathered->copies)
		return no_host_memory();
	for (size_t i = 0; i < count; i++) {
		const struct placed_box *wish = &wishes[i];
		struct part *copy;
		int err;

		if (wish->device == NO_DEVICE ||
		    find_in_place(array, i, wish, packed, &gathered->views[i]))
			continue;
		copy = &gathered->copies[gathered->copy_count++];
		*copy = part_at(array->map->mesh, wish->device, &wish->box);
		gathered->views[i] = part_view(copy, &wish->box);
		err = part_alloc(copy, array->type);
		if (err)
			return err;
	}
	return gathered->copy_count ? array_fetch(array, gathered->copies, gathered->copy_count)
				    : 0;
}

int array_align(const struct gpusched_array *array, const struct gpusched_map *map,
		struct gathered *gathered)
{
	struct placed_box *wishes = calloc(map->count + 1, sizeof(*wishes));
	const struct box *whole = &array->map->whole;
	int err;

	if (!wishes)
		return no_host_memory();
	for (size_t i = 0; i < map->count; i++) {
		wishes[i].box = box_project(&map->chunks[i].box, whole);
		wishes[i].device =
			box_volume(&map->chunks[i].box) ? map->chunks[i].device : NO_DEVICE;
	}
	err = array_gather(array, wishes, map->count, false, gathered);
	for (size_t i = 0; !err && i < map->count; i++)
		view_broadcast(&gathered->views[i], whole->axes, map->whole.axes);
	free(wishes);
	return err;
}

void gathered_free(struct gathered *gathered)
{
	for (size_t i = 0; i < gathered->copy_count; i++)
		part_free(&gathered->copies[i]);
	free(gathered->copies);
	free(gathered->views);
}

int array_check_broadcast(const struct gpusched_array *array, size_t number,
			  const struct gpusched_map *map)
{
	const struct box *whole = &array->map->whole;
	char ours[TUPLE_TEXT_SIZE], theirs[TUPLE_TEXT_SIZE];

	if (array->map->mesh != map->mesh)
		return fail(EINVAL, "operand %zu belongs to another mesh", number);
	for (unsigned int axis = 0; axis < whole->axes; axis++) {
		uint64_t length = whole->ranges[axis].count;

		if (whole->axes <= map->whole.axes &&
		    (length == 1 ||
		     length == map->whole.ranges[map->whole.axes - whole->axes + axis].count))
			continue;
		return fail(EINVAL,
			    "operand %zu has shape %s, whose axis %u doesn't fit the result's %s",
			    number, box_shape_text(whole, ours), axis,
			    box_shape_text(&map->whole, theirs));
	}
	return 0;
}
