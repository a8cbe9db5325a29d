// SPDX-License-Identifier: MIT
/*
 * Reductions. Each chunk is seen as outer x rows x inner, and passes shorten its rows
 * until one is left. Short runs of additions in each pass also keep floats accurate.
 */
#include "array/array.h"
#include "array/cpu.h"
#include "device/launch.h"

/* Rows that are finished in one pass, however few threads that employs. */
#define FEW_ROWS 32
/* A pass that is not the last leaves at most this fraction of them. */
#define LEAST_SHORTENING 8
/* More blocks than fit at once even out their ends, and leave more for the next pass. */
#define THREADS_FOR_MULTIPROCESSOR 8192
#define LEAST_PACKS_FOR_THREAD 4
/* A folding block leaves a single element, so there can be this many times more of them. */
#define FOLDING_SURPLUS 4
/* The most that a CPU adds up in sequence, and the least row that fills its vectors. */
#define CPU_RUN 256
#define CPU_ROW 64

struct reduction {
	struct gpusched_stream *stream;
	const struct element_type *type;
	struct array_reduce_params params;
	uint64_t rows;
	uint64_t inner;
	unsigned int lanes;
};

static uint64_t plan_for_cpu(struct reduction *job)
{
	uint64_t kept = max_size(div_round_up(job->rows, CPU_RUN),
				 min_size(job->rows / LEAST_SHORTENING, CPU_ROW / job->inner));

	if (job->rows <= FEW_ROWS)
		kept = 1;
	job->params.width = kept * job->inner;
	return kept;
}

/* Along the last axis, a group of threads shares a run and folds what it has found. */
static uint64_t plan_folding(struct reduction *job, uint64_t threads)
{
	uint64_t useful = job->rows / job->lanes / LEAST_PACKS_FOR_THREAD, groups;
	struct array_reduce_params *params = &job->params;

	for (params->fold = ARRAY_THREADS; params->fold > max_size(useful, 1);)
		params->fold /= 2;
	groups = max_size(min_size(useful, threads / params->outer) / ARRAY_THREADS, 1);
	/* So few would not repay the launch of another pass. */
	if (useful < (uint64_t)LEAST_SHORTENING * ARRAY_THREADS)
		groups = 1;
	params->width = groups * params->fold * job->lanes;
	return groups;
}

static uint64_t plan_for_cuda(struct reduction *job)
{
	uint64_t threads = stream_card(job->stream)->multiprocessors * THREADS_FOR_MULTIPROCESSOR;
	struct array_reduce_params *params = &job->params;
	uint64_t kept;

	job->lanes = type_lanes(job->type);
	if ((uintptr_t)params->source % ARRAY_PACK_BYTES ||
	    (params->outer > 1 && params->length % job->lanes))
		job->lanes = 1;
	if (job->inner == 1)
		return plan_folding(job, FOLDING_SURPLUS * threads);
	kept = min_size(threads / (params->outer * job->inner), job->rows / LEAST_SHORTENING);
	kept = job->rows <= FEW_ROWS || kept < 2 ? 1 : round_up(kept, job->lanes);
	params->width = kept * job->inner;
	if (params->width % job->lanes)
		job->lanes = 1;
	return kept;
}

static int run_passes(struct reduction job, void *result)
{
	bool on_cpu = stream_backend(job.stream) == GPUSCHED_BACKEND_CPU;
	struct array_reduce_params *params = &job.params;
	void *partial = NULL;
	int err = 0;

	params->length = job.rows * job.inner;
	job.rows = on_cpu ? plan_for_cpu(&job) : plan_for_cuda(&job);
	if (job.rows > 1)
		err = scratch_alloc(job.stream,
				    params->outer * job.rows * job.inner * job.type->size,
				    &partial);
	if (err)
		return err;
	params->result = job.rows > 1 ? partial : result;
	if (on_cpu)
		cpu_reduce(job.stream, job.type, params);
	else
		err = type_launch(job.stream, job.type,
				  job.lanes > 1 ? KERNEL_REDUCE_WIDE : KERNEL_REDUCE_NARROW,
				  params->outer * params->width / job.lanes, params);
	if (job.rows > 1) {
		params->source = partial;
		err = err ? err : run_passes(job, result);
		scratch_free(job.stream, partial);
	}
	return err;
}

static int reduce_part(const struct element_type *type, enum gpusched_mode mode, int axis,
		       const struct part *part, const struct part *result)
{
	struct reduction job = {
		.stream = result->stream,
		.type = type,
		.params = { .outer = 1, .step = mode_step(mode) },
		.rows = 1,
		.inner = 1,
	};
	void *source, *destination;
	int err = runtime_enter(job.stream);

	if (err)
		return err;
	/* As in NumPy, a sum starts from +0. */
	if (mode != GPUSCHED_SUM)
		job.params.identity = mode_identity(type, mode);
	for (int i = 0; i < (int)part->box.axes; i++) {
		uint64_t *side = i < axis ? &job.params.outer : &job.inner;

		*(axis == GPUSCHED_ALL_AXES || i == axis ? &job.rows : side) *=
			part->box.ranges[i].count;
	}
	err = part_address(part, false, &source) ?: part_address(result, true, &destination);
	job.params.source = source;
	if (!err)
		err = run_passes(job, destination);
	runtime_leave(job.stream);
	return err;
}

static struct box reduced_box(const struct box *box, int axis)
{
	return axis == GPUSCHED_ALL_AXES ? (struct box){ 0 } : box_without(box, axis);
}

/* The chunks of an empty array need not cover what is left of its shape. */
static int reduce_nothing(const struct gpusched_array *array, enum gpusched_mode mode, int axis,
			  struct gpusched_array **result)
{
	struct box whole = reduced_box(&array->map->whole, axis);
	struct gpusched_array *self = NULL;
	struct gpusched_map *map;
	int err = map_alloc(array->map->mesh, &whole, 1, &map);

	if (err)
		return err;
	map->chunks[0].box = whole;
	err = array_on_new_map(map, array->type, mode, &self);
	if (!err && part_is_here(self->parts))
		err = reduce_part(array->type, mode, axis,
				  &(struct part){ .box = array->map->whole }, self->parts);
	return array_deliver(err, self, result);
}

static int reduce_chunks(const struct gpusched_array *array, enum gpusched_mode mode, int axis,
			 struct gpusched_array **result)
{
	const struct gpusched_map *from = array->map;
	struct box whole = reduced_box(&from->whole, axis);
	struct gpusched_array *self = NULL;
	struct gpusched_map *map;
	int err = map_alloc(from->mesh, &whole, from->count, &map);

	if (err)
		return err;
	for (size_t i = 0; i < from->count; i++)
		map->chunks[i] = (struct placed_box){ reduced_box(&from->chunks[i].box, axis),
						      from->chunks[i].device };
	err = array_on_new_map(map, array->type, mode, &self);
	for (size_t i = 0; !err && i < from->count; i++)
		if (part_is_here(&self->parts[i]))
			err = reduce_part(array->type, mode, axis, &array->parts[i],
					  &self->parts[i]);
	return array_deliver(err, self, result);
}

int gpusched_array_reduce(const struct gpusched_array *array, enum gpusched_mode operation,
			  int axis, struct gpusched_array **result)
{
	bool is_extreme = operation == GPUSCHED_MIN || operation == GPUSCHED_MAX;
	struct gpusched_array *copy;
	const struct box *whole;
	int err = begin_making(result, array, "array") ?: mode_check(array->type, operation);

	if (err)
		return err;
	whole = &array->map->whole;
	if (operation == GPUSCHED_REPLICA)
		return fail(EINVAL, "a reduction is sum, prod, min or max, and not replica");
	if (axis != GPUSCHED_ALL_AXES && (unsigned int)axis >= whole->axes)
		return fail(EINVAL, "there is no axis %d: the array has %u", axis, whole->axes);
	if (is_extreme && !(axis < 0 ? box_volume(whole) : whole->ranges[axis].count))
		return fail(EINVAL, "there is no min or max of no elements");
	if (!box_volume(whole))
		return reduce_nothing(array, operation, axis, result);
	if (!array->map->overlaps || array->storage->mode == operation ||
	    (is_extreme && array->storage->mode == GPUSCHED_REPLICA))
		return reduce_chunks(array, operation, axis, result);
	err = array_duplicate(array, array->map, operation, &copy)
		      ?: reduce_chunks(copy, operation, axis, result);
	gpusched_array_free(copy);
	return err;
}
