// SPDX-License-Identifier: MIT
/* Kernels of the caller's. */
#include "array/array.h"

struct run {
	const struct gpusched_array *const *inputs;
	size_t count;
	gpusched_kernel *kernel;
	void *context;
	struct gathered gathered[GPUSCHED_KERNEL_INPUTS_MAX];
};

/* An input that is strided or broadcast is written out in @copy, which has the chunk's box. */
static int packed_address(const struct element_type *type, struct view view, struct part *copy,
			  const void **address)
{
	void *start;
	int err = 0;

	if (!view_is_packed(&view, &copy->box)) {
		struct view packed = part_view(copy, &copy->box);

		err = part_alloc(copy, type)
			      ?: step_run(type, STEP_COPY, &copy->box, &packed, &view, 1);
		view = packed;
	}
	if (!err)
		err = part_address(view.part, false, &start);
	if (!err)
		*address = (char *)start + view.offset * type->size;
	return err;
}

static int run_on_chunk(const struct gpusched_array *result, size_t index, const void *context)
{
	const struct run *run = context;
	const struct part *part = &result->parts[index];
	struct gpusched_kernel_call call = {
		.index = index,
		.count = box_volume(&part->box),
		.stream = part->stream,
	};
	struct part copies[GPUSCHED_KERNEL_INPUTS_MAX];
	size_t ready = 0;
	int err = runtime_enter(part->stream);

	if (err)
		return err;
	gpusched_map_get_chunk(result->map, index, &call.chunk);
	err = part_address(part, true, &call.result);
	for (; !err && ready < run->count; ready++) {
		copies[ready] = part_at(result->map->mesh, part->site, &part->box);
		err = packed_address(run->inputs[ready]->type, run->gathered[ready].views[index],
				     &copies[ready], &call.inputs[ready]);
	}
	if (!err) {
		err = run->kernel(&call, run->context);
		if (err)
			err = fail(-err, "the caller's kernel gave %d for chunk %zu, on device %u",
				   err, index, part->site);
	}
	while (ready--)
		part_free(&copies[ready]);
	runtime_leave(part->stream);
	return err;
}

int gpusched_array_run(struct gpusched_array *result, const struct gpusched_array *const *inputs,
		       size_t count, gpusched_kernel *kernel, void *context)
{
	struct run run = { inputs, count, kernel, context, { { 0 } } };
	int err = 0;

	if (!result || !kernel)
		return fail(EINVAL, "the %s is NULL", result ? "kernel" : "result");
	if (count > GPUSCHED_KERNEL_INPUTS_MAX)
		return fail(EINVAL, "%zu inputs are more than %d", count,
			    GPUSCHED_KERNEL_INPUTS_MAX);
	for (size_t i = 0; !err && i < count; i++)
		err = inputs && inputs[i] ? array_check_broadcast(inputs[i], i, result->map)
					  : fail(EINVAL, "operand %zu is NULL", i);
	for (size_t i = 0; !err && i < count; i++)
		err = array_align(inputs[i], result->map, &run.gathered[i]);
	if (!err)
		err = array_rewrite(result, GPUSCHED_REPLICA, run_on_chunk, &run);
	for (size_t i = 0; i < count; i++)
		gathered_free(&run.gathered[i]);
	return err;
}
