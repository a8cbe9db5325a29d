// SPDX-License-Identifier: MIT
/* Cuts the work of a CPU device into tasks for the runtime's threads. */
#include "array/cpu.h"
#include <string.h>
#include "common/util.h"
#include "runtime/work.h"

/* Elements in a task. More make threads wait for each other; fewer, for the task counter. */
#define STEP_TASK 16384
/* These two keep a task's running results in the first level of cache. */
#define COLUMN_TASK 1024
#define INVERT_TASK 512
/* Rows of a product that share each row of the right factor while it is in cache. */
#define MATMUL_TASK_ROWS 8
/* Narrower reductions run across their outer axis. */
#define SHORT_ROW 16

struct work {
	const struct element_type *type;
	const void *params;
};

static void *element_at(const struct element_type *type, const void *array, size_t index)
{
	return (char *)array + index * type->size;
}

static void *operand_at(const struct work *work, const struct array_operand *operand,
			const uint64_t *position, unsigned int axes)
{
	size_t index = 0;

	for (unsigned int axis = 0; axis < axes; axis++)
		index += position[axis] * operand->strides[axis];
	return element_at(work->type, operand->data ?: &operand->scalar, index);
}

static void step_task(void *context, size_t task)
{
	const struct work *work = context;
	const struct array_step_params *params = work->params;
	size_t end = min_size((task + 1) * STEP_TASK, params->count);
	struct row row = { .result_stride = params->result.strides[0] };

	for (size_t at = task * STEP_TASK; at < end; at += row.count) {
		uint64_t position[ARRAY_AXES] = { 0 }, rest = at;

		for (unsigned int axis = 0; axis < params->axes; axis++) {
			position[axis] = rest % params->extents[axis];
			rest /= params->extents[axis];
		}
		row.count = min_size(end - at, params->extents[0] - position[0]);
		row.result = operand_at(work, &params->result, position, params->axes);
		for (size_t i = 0; i < ARRAY_INPUTS; i++) {
			row.inputs[i] =
				operand_at(work, &params->inputs[i], position, params->axes);
			row.strides[i] = params->inputs[i].strides[0];
		}
		cpu_row(work->type, params->step, &row);
	}
}

void cpu_step(struct gpusched_stream *stream, const struct element_type *type,
	      const struct array_step_params *params)
{
	stream_parallel(stream, div_round_up(params->count, STEP_TASK), step_task,
			&(struct work){ type, params });
}

static void reduce_task(void *context, size_t task)
{
	const struct work *work = context;
	const struct array_reduce_params *params = work->params;
	bool across = params->width < SHORT_ROW;
	size_t lines = across ? params->width : params->outer, line = task % lines;
	size_t first = task / lines * COLUMN_TASK;
	size_t run = across ? first : line, column = across ? line : first;
	struct row row = {
		.count = min_size(COLUMN_TASK, (across ? params->outer : params->width) - first),
		.result = element_at(work->type, params->result, run * params->width + column),
		.result_stride = across ? params->width : 1,
		.inputs = { &params->identity, &params->identity, &params->identity },
	};

	cpu_row(work->type, STEP_COPY, &row);
	row.inputs[0] = row.result;
	row.strides[0] = row.result_stride;
	row.strides[1] = across ? params->length : 1;
	for (; column < params->length; column += params->width) {
		if (!across)
			row.count = min_size(row.count, params->length - column);
		row.inputs[1] =
			element_at(work->type, params->source, run * params->length + column);
		cpu_row(work->type, params->step, &row);
	}
}

void cpu_reduce(struct gpusched_stream *stream, const struct element_type *type,
		const struct array_reduce_params *params)
{
	size_t tasks = params->width < SHORT_ROW
			       ? params->width * div_round_up(params->outer, COLUMN_TASK)
			       : params->outer * div_round_up(params->width, COLUMN_TASK);

	stream_parallel(stream, tasks, reduce_task, &(struct work){ type, params });
}

/* Montgomery's trick, in which zeros take no part. */
static void invert_task(void *context, size_t task)
{
	const struct work *work = context;
	const struct array_invert_params *params = work->params;
	const struct field *field = work->type->field;
	size_t first = task * INVERT_TASK, count = min_size(INVERT_TASK, params->count - first);
	uint64_t(*source)[SCALAR_LIMBS] = element_at(work->type, params->source, first);
	uint64_t(*result)[SCALAR_LIMBS] = element_at(work->type, params->result, first);
	uint64_t before[INVERT_TASK][SCALAR_LIMBS], running[SCALAR_LIMBS], element[SCALAR_LIMBS];

	memcpy(running, field->one, sizeof(running));
	for (size_t i = 0; i < count; i++) {
		memcpy(before[i], running, sizeof(running));
		if (!field_is_zero(field, source[i]))
			field_mul(field, running, running, source[i]);
	}
	field_inverse(field, running, running);
	for (size_t i = count; i--;) {
		memcpy(element, source[i], sizeof(element));
		if (field_is_zero(field, element)) {
			memset(result[i], 0, sizeof(element));
			continue;
		}
		field_mul(field, result[i], running, before[i]);
		field_mul(field, running, running, element);
	}
}

void cpu_invert(struct gpusched_stream *stream, const struct element_type *type,
		const struct array_invert_params *params)
{
	stream_parallel(stream, div_round_up(params->count, INVERT_TASK), invert_task,
			&(struct work){ type, params });
}

static void matmul_task(void *context, size_t task)
{
	const struct work *work = context;
	const struct element_type *type = work->type;
	const struct array_matmul_params *params = work->params;
	size_t down = div_round_up(params->rows, MATMUL_TASK_ROWS), matrix = task / down;
	size_t top = task % down * MATMUL_TASK_ROWS, columns = params->columns;
	size_t rows = min_size(MATMUL_TASK_ROWS, params->rows - top);
	void *a = element_at(type, params->a, matrix * params->a_stride + top * params->depth);
	void *b = element_at(type, params->b, matrix * params->b_stride);
	void *c = element_at(type, params->c, matrix * params->c_stride + top * columns);

	memset(c, 0, rows * columns * type->size);
	for (size_t left = 0; left < columns; left += COLUMN_TASK)
		for (size_t k = 0; k < params->depth; k++)
			for (size_t row = 0; row < rows; row++)
				cpu_row_accumulate(type, element_at(type, c, row * columns + left),
						   element_at(type, a, row * params->depth + k),
						   element_at(type, b, k * columns + left),
						   min_size(COLUMN_TASK, columns - left));
}

void cpu_matmul(struct gpusched_stream *stream, const struct element_type *type,
		const struct array_matmul_params *params)
{
	stream_parallel(stream, params->batch * div_round_up(params->rows, MATMUL_TASK_ROWS),
			matmul_task, &(struct work){ type, params });
}
