// SPDX-License-Identifier: MIT
/* Carries out the tasks of a matrix product. */
#include "array/matmul.h"
#include <stdlib.h>
#include "array/cpu.h"

/* Terms between two chances to yield or cancel: some tens of milliseconds. */
#define CUDA_NUMBER_TERMS ((uint64_t)1 << 37)
#define CUDA_FIELD_TERMS ((uint64_t)1 << 30)
#define CPU_NUMBER_TERMS_FOR_THREAD ((uint64_t)1 << 26)
#define CPU_FIELD_TERMS_FOR_THREAD ((uint64_t)1 << 20)

/* A task's three packed operands, with their strides along the axes of the terms. */
struct task {
	struct gpusched_mesh *mesh;
	const struct element_type *type;
	struct gpusched_stream *stream;
	struct box results; /* (batch..., row), from 0 */
	uint64_t columns;
	uint64_t depth;
	struct view views[FACTORS + 1];
};

static uint64_t rows_at_once(const struct task *task)
{
	bool field = task->type->field;
	uint64_t terms = field ? CUDA_FIELD_TERMS : CUDA_NUMBER_TERMS, least = ARRAY_NUMBER_TILE;

	if (stream_backend(task->stream) == GPUSCHED_BACKEND_CPU)
		terms = (field ? CPU_FIELD_TERMS_FOR_THREAD : CPU_NUMBER_TERMS_FOR_THREAD) *
			stream_threads(task->stream);
	else if (!runtime_can_yield(task->stream))
		return UINT64_MAX;
	return round_up(terms / task->columns / task->depth + 1, least);
}

static int multiply(const struct task *task, const struct array_matmul_params *params)
{
	size_t tile = task->type->field ? ARRAY_FIELD_TILE : ARRAY_NUMBER_TILE;
	size_t tiles = div_round_up(params->rows, tile) * div_round_up(params->columns, tile);
	int queued;

	if (stream_backend(task->stream) == GPUSCHED_BACKEND_CPU) {
		cpu_matmul(task->stream, task->type, params);
		return 0;
	}
	queued = cublas_multiply(task->mesh, task->stream, task->type, params);
	if (queued)
		return queued < 0 ? queued : 0;
	return type_launch(task->stream, task->type, KERNEL_MATMUL,
			   params->batch * tiles * ARRAY_THREADS, params);
}

/* @slab has more than one index on no batch axis but @batch_axis. */
static int multiply_slab(const struct task *task, const struct box *slab, unsigned int batch_axis)
{
	void *addresses[FACTORS + 1] = { 0 };
	int err = runtime_enter(task->stream);

	if (err)
		return err;
	for (size_t i = 0; !err && i <= FACTORS; i++) {
		const struct view *view = &task->views[i];
		size_t offset = view->offset;

		for (unsigned int axis = 0; axis < slab->axes; axis++)
			offset += slab->ranges[axis].start * view->strides[axis];
		err = part_address(view->part, i == FACTORS, &addresses[i]);
		addresses[i] = (char *)addresses[i] + offset * task->type->size;
	}
	if (!err)
		err = multiply(task, &(struct array_matmul_params){
					     .a = addresses[LEFT],
					     .b = addresses[RIGHT],
					     .c = addresses[FACTORS],
					     .rows = slab->ranges[slab->axes - 1].count,
					     .depth = task->depth,
					     .columns = task->columns,
					     .batch = slab->ranges[batch_axis].count,
					     .a_stride = task->views[LEFT].strides[batch_axis],
					     .b_stride = task->views[RIGHT].strides[batch_axis],
					     .c_stride = task->views[FACTORS].strides[batch_axis],
				     });
	runtime_leave(task->stream);
	return err;
}

/* A kernel takes one batch axis, the longest, which the caller has put just before the rows. */
static int run_task(const struct task *task)
{
	unsigned int batch_axis = task->results.axes - 2;
	const struct range *last = &task->results.ranges[batch_axis];
	uint64_t limit = min_size(rows_at_once(task), last[0].count * last[1].count);
	int err = 0;

	for (uint64_t i = 0; !err && i < box_slabs(&task->results, limit); i++) {
		struct box slab = box_slab(&task->results, limit, i);

		err = multiply_slab(task, &slab, batch_axis);
	}
	return err;
}

/* Gives the task the batch axes of @terms with the longest last, or one of length 1; then rows. */
static void arrange_axes(struct task *task, const struct box *terms, const struct box *boxes)
{
	unsigned int batch_axes = terms->axes - 3, longest = 0, rows = max_size(batch_axes, 1);
	struct view given[FACTORS + 1];

	for (unsigned int axis = 1; axis < batch_axes; axis++)
		if (terms->ranges[axis].count > terms->ranges[longest].count)
			longest = axis;
	task->results.axes = rows + 1;
	task->results.ranges[0] = range_of(0, 1, 1);
	task->results.ranges[rows] = range_of(0, terms->ranges[batch_axes].count, 1);
	for (size_t i = 0; i <= FACTORS; i++) {
		given[i] = task->views[i];
		if (i < FACTORS)
			view_broadcast(&given[i], boxes[i].axes, batch_axes + 2);
	}
	for (unsigned int axis = 0; axis < batch_axes; axis++) {
		unsigned int from = (longest + 1 + axis) % batch_axes;

		task->results.ranges[axis] = range_of(0, terms->ranges[from].count, 1);
		for (size_t i = 0; i <= FACTORS; i++)
			task->views[i].strides[axis] = given[i].strides[from];
	}
	task->views[LEFT].strides[rows] = task->depth;
	task->views[RIGHT].strides[rows] = 0;
	task->views[FACTORS].strides[rows] = task->columns;
}

static int compute_chunk(const struct product *product, const struct gathered *gathered,
			 size_t index, const struct gpusched_array *result)
{
	const struct box *terms = &product->tasks[index].box;
	const struct part *part = &result->parts[index];
	struct box boxes[FACTORS];
	struct task task = {
		.mesh = result->map->mesh,
		.type = result->type,
		.stream = part->stream,
		.columns = terms->ranges[terms->axes - 2].count,
		.depth = terms->ranges[terms->axes - 1].count,
		.views[FACTORS] = part_view(part, &part->box),
	};

	if (!task.depth)
		return step_fill(task.type, part, &part->box, &(struct array_element){ { 0 } });
	for (enum factor side = LEFT; side < FACTORS; side++) {
		boxes[side] = product_factor_box(product, side, terms);
		task.views[side] = gathered[side].views[index];
	}
	arrange_axes(&task, terms, boxes);
	return run_task(&task);
}

static int gather_factor(const struct product *product, enum factor side, struct gathered *gathered)
{
	struct placed_box *wishes = calloc(product->task_count + 1, sizeof(*wishes));
	int err;

	if (!wishes)
		return no_host_memory();
	for (size_t i = 0; i < product->task_count; i++) {
		wishes[i].box = product_factor_box(product, side, &product->tasks[i].box);
		wishes[i].device =
			box_volume(&wishes[i].box) ? product->tasks[i].device : NO_DEVICE;
	}
	err = array_gather(product->factors[side], wishes, product->task_count, true, gathered);
	free(wishes);
	return err;
}

static int create_result(const struct product *product, struct gpusched_array **result)
{
	const struct gpusched_array *left = product->factors[LEFT];
	struct box whole = product_result_box(product, &product->terms);
	struct gpusched_map *map;
	int err = map_alloc(left->map->mesh, &whole, product->task_count, &map);

	if (err)
		return err;
	for (size_t i = 0; i < product->task_count; i++)
		map->chunks[i] =
			(struct placed_box){ product_result_box(product, &product->tasks[i].box),
					     product->tasks[i].device };
	return array_on_new_map(map, left->type, GPUSCHED_SUM, result);
}

int gpusched_array_matmul(const struct gpusched_array *a, const struct gpusched_array *b,
			  struct gpusched_array **result)
{
	struct product product = { .factors = { a, b } };
	struct gathered gathered[FACTORS] = { 0 };
	struct gpusched_array *self = NULL;
	int err =
		begin_making(result, a, "first factor") ?: begin_making(result, b, "second factor");

	if (err)
		return err;
	if (a->map->mesh != b->map->mesh)
		return fail(EINVAL, "the factors belong to different meshes");
	if (a->type != b->type)
		return fail(EINVAL, "the first factor holds %s, but the second holds %s",
			    a->type->name, b->type->name);
	err = product_plan(&product) ?: create_result(&product, &self);
	for (enum factor side = LEFT; !err && side < FACTORS; side++)
		err = gather_factor(&product, side, &gathered[side]);
	for (size_t i = 0; !err && i < product.task_count; i++)
		if (part_is_here(&self->parts[i]))
			err = compute_chunk(&product, gathered, i, self);
	gathered_free(&gathered[LEFT]);
	gathered_free(&gathered[RIGHT]);
	free(product.tasks);
	return array_deliver(err, self, result);
}
