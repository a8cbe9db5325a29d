// SPDX-License-Identifier: MIT
/* Turns views into the fewest axes that describe them, and picks the fastest kernel that fits. */
#include <limits.h>
#include "array/cpu.h"
#include "array/part.h"
#include "device/launch.h"
#include "kernels/images.h"

#define OPERANDS (1 + ARRAY_INPUTS)

_Static_assert(ARRAY_AXES == GPUSCHED_AXES_MAX, "kernels take any array");

int type_launch(struct gpusched_stream *stream, const struct element_type *type,
		enum type_kernel kernel, uint64_t threads, const void *params)
{
	static const char *const images[TYPE_KERNELS] = {
		[KERNEL_DENSE] = image_array_steps,
		[KERNEL_WIDE] = image_array_steps,
		[KERNEL_NARROW] = image_array_steps,
		[KERNEL_REDUCE_WIDE] = image_array_reduce,
		[KERNEL_REDUCE_NARROW] = image_array_reduce,
		[KERNEL_TOTALS] = image_array_invert,
		[KERNEL_INVERT] = image_array_invert,
		[KERNEL_MATMUL] = image_array_matmul,
	};
	size_t blocks = div_round_up(threads, ARRAY_THREADS);
	struct launch launch = {
		.image = images[kernel],
		.kernel = type->kernels[kernel],
		.blocks = blocks,
		.threads = ARRAY_THREADS,
		.params = params,
	};

	if (blocks > INT_MAX)
		return fail(E2BIG, "a chunk needs %zu blocks, more than a card can start", blocks);
	return stream_launch(stream, &launch);
}

static struct array_operand *operand_of(struct array_step_params *params, size_t index)
{
	return index ? &params->inputs[index - 1] : &params->result;
}

static void merge_axes(struct array_step_params *params, const struct box *box,
		       const struct view *const *views, size_t count)
{
	for (unsigned int axis = box->axes; axis--;) {
		unsigned int last = params->axes - 1;
		bool continues = params->axes;

		if (box->ranges[axis].count == 1)
			continue;
		for (size_t i = 0; continues && i < count; i++)
			continues = views[i]->strides[axis] ==
				    operand_of(params, i)->strides[last] * params->extents[last];
		if (continues) {
			params->extents[last] *= box->ranges[axis].count;
			continue;
		}
		for (size_t i = 0; i < count; i++)
			operand_of(params, i)->strides[params->axes] = views[i]->strides[axis];
		params->extents[params->axes++] = box->ranges[axis].count;
	}
	if (!params->axes)
		params->extents[params->axes++] = 1;
}

static enum type_kernel choose_kernel(const struct element_type *type,
				      struct array_step_params *params)
{
	unsigned int lanes = type_lanes(type);
	bool dense = params->axes == 1;

	if (params->extents[0] < lanes || (!dense && params->extents[0] % lanes))
		return KERNEL_NARROW;
	for (size_t i = 0; i < OPERANDS; i++) {
		const struct array_operand *operand = operand_of(params, i);

		if (!operand->data)
			continue;
		if (!operand->strides[0]) {
			dense = false;
			continue;
		}
		if (operand->strides[0] > 1 || (uintptr_t)operand->data % ARRAY_PACK_BYTES)
			return KERNEL_NARROW;
		for (unsigned int axis = 1; axis < params->axes; axis++)
			if (operand->strides[axis] % lanes)
				return KERNEL_NARROW;
	}
	if (dense)
		return KERNEL_DENSE;
	return lanes > 1 ? KERNEL_WIDE : KERNEL_NARROW;
}

static int cuda_step(struct gpusched_stream *stream, const struct element_type *type,
		     struct array_step_params *params)
{
	enum type_kernel kernel = choose_kernel(type, params);
	unsigned int lanes = kernel == KERNEL_NARROW ? 1 : type_lanes(type);
	uint64_t tail = params->count % lanes, head = params->count - tail;
	int err;

	params->count /= lanes;
	params->extents[0] /= lanes;
	err = type_launch(stream, type, kernel, params->count, params);
	if (err || !tail)
		return err;
	for (size_t i = 0; i < OPERANDS; i++) {
		struct array_operand *operand = operand_of(params, i);

		if (operand->data)
			operand->data =
				(char *)operand->data + head * operand->strides[0] * type->size;
	}
	params->count = params->extents[0] = tail;
	return type_launch(stream, type, KERNEL_NARROW, tail, params);
}

static int resolve(const struct element_type *type, const struct view *view, bool will_write,
		   struct array_operand *operand)
{
	int err;

	if (!view->part) {
		operand->scalar = type_element(type, view->scalar);
		return 0;
	}
	err = part_address(view->part, will_write, &operand->data);
	if (!err)
		operand->data = (char *)operand->data + view->offset * type->size;
	return err;
}

int step_run(const struct element_type *type, enum array_step step, const struct box *box,
	     const struct view *result, const struct view *inputs, size_t count)
{
	struct array_step_params params = { .count = box_volume(box), .step = step };
	struct gpusched_stream *stream = result->part->stream;
	const struct view *views[OPERANDS] = { result };
	int err = runtime_enter(stream);

	if (err)
		return err;
	for (size_t i = 0; i < count; i++)
		views[1 + i] = &inputs[i];
	merge_axes(&params, box, views, 1 + count);
	for (size_t i = 0; !err && i <= count; i++)
		err = resolve(type, views[i], !i, operand_of(&params, i));
	if (!err && (result->part->on_host || stream_backend(stream) == GPUSCHED_BACKEND_CPU))
		cpu_step(stream, type, &params);
	else if (!err)
		err = cuda_step(stream, type, &params);
	runtime_leave(stream);
	return err;
}

int step_fill(const struct element_type *type, const struct part *part, const struct box *box,
	      const void *value)
{
	struct view result = part_view(part, box), scalar = { .scalar = value };

	return step_run(type, STEP_COPY, box, &result, &scalar, 1);
}
