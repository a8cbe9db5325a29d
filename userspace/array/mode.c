// SPDX-License-Identifier: MIT
/* Changes of mode and of map. Both go through the array's value, that is, through replicas. */
#include "array/array.h"
#include "array/exchange.h"

int array_fetch(const struct gpusched_array *array, const struct part *targets, size_t count)
{
	struct exchange exchange = {
		.mesh = array->map->mesh,
		.type = array->type,
		.mode = array_meaning(array),
		.sources_overlap = array->map->overlaps,
		.sources = array->parts,
		.source_count = array->map->count,
		.targets = targets,
		.target_count = count,
	};

	return exchange_run(&exchange);
}

/* Of equal copies, the first stays and the others become the identity. */
static int clear_later_copies(const struct gpusched_array *array, size_t index,
			      const void *identity)
{
	const struct part *part = &array->parts[index];
	struct box shared;
	int err = 0;

	for (size_t earlier = 0; !err && earlier < index; earlier++) {
		if (!box_meet(&part->box, &array->parts[earlier].box, &shared))
			continue;
		err = step_fill(array->type, part, &shared, identity);
		if (box_contains(&shared, &part->box))
			break;
	}
	return err;
}

static int leave_replica_mode(struct gpusched_array *array, enum gpusched_mode mode)
{
	struct array_element identity = mode_identity(array->type, mode);

	if (array->map->overlaps && (mode == GPUSCHED_SUM || mode == GPUSCHED_PROD))
		return array_rewrite(array, mode, clear_later_copies, &identity);
	array->storage->mode = mode;
	return 0;
}

int array_duplicate(const struct gpusched_array *array, const struct gpusched_map *map,
		    enum gpusched_mode mode, struct gpusched_array **copy)
{
	struct gpusched_array *self;
	int err = gpusched_array_create(map, array->type->id, &self);

	if (!err)
		err = array_fetch(array, self->parts, map->count) ?: leave_replica_mode(self, mode);
	return array_deliver(err, self, copy);
}

int gpusched_array_assume_mode(struct gpusched_array *array, enum gpusched_mode mode)
{
	int err = array ? mode_check(array->type, mode) : fail(EINVAL, "the array is NULL");

	if (!err)
		array->storage->mode = mode;
	return err;
}

int gpusched_array_change_mode(struct gpusched_array *array, enum gpusched_mode mode)
{
	int err = array ? mode_check(array->type, mode) : fail(EINVAL, "the array is NULL");

	if (err || mode == array->storage->mode)
		return err;
	if (array_meaning(array) != GPUSCHED_REPLICA)
		err = gpusched_array_compute(array, GPUSCHED_COPY,
					     &(struct gpusched_operand){ .array = array }, 1);
	return err ? err : leave_replica_mode(array, mode);
}

int gpusched_array_reshard(const struct gpusched_array *array, const struct gpusched_map *map,
			   struct gpusched_array **result)
{
	char ours[TUPLE_TEXT_SIZE], theirs[TUPLE_TEXT_SIZE];
	int err = begin_making(result, array, "array") ?: begin_making(result, map, "map");

	if (err)
		return err;
	if (map->mesh != array->map->mesh)
		return fail(EINVAL, "the map belongs to another mesh");
	if (!box_same_counts(&map->whole, &array->map->whole))
		return fail(EINVAL, "the array has shape %s, but the map has %s",
			    box_shape_text(&array->map->whole, ours),
			    box_shape_text(&map->whole, theirs));
	return array_duplicate(array, map, array->storage->mode, result);
}
