// SPDX-License-Identifier: MIT
/* Batch inversion of a chunk. kernels/array/invert.cu describes the tree. */
#include "array/array.h"
#include "array/cpu.h"

/* Up to this many threads, the time of one inversion hides all of theirs. */
#define DIRECT_GROUPS 256

static int cuda_invert(struct gpusched_stream *stream, const struct element_type *type,
		       struct array_invert_params params)
{
	struct array_invert_params above = { 0 };
	int err;

	params.groups = div_round_up(params.count, ARRAY_INVERT_GROUP);
	if (params.groups <= DIRECT_GROUPS)
		return type_launch(stream, type, KERNEL_INVERT, params.groups, &params);
	err = scratch_alloc(stream, params.groups * type->size, &params.totals);
	if (err)
		return err;
	above.source = above.result = params.totals;
	above.count = params.groups;
	err = type_launch(stream, type, KERNEL_TOTALS, params.groups, &params);
	if (!err)
		err = cuda_invert(stream, type, above);
	if (!err)
		err = type_launch(stream, type, KERNEL_INVERT, params.groups, &params);
	scratch_free(stream, params.totals);
	return err;
}

int part_invert(const struct element_type *type, const struct part *part, const struct view *source)
{
	struct array_invert_params params = { .count = box_volume(&part->box) };
	void *elements;
	int err = runtime_enter(part->stream);

	if (err)
		return err;
	err = part_address(source->part, false, &elements)
		      ?: part_address(part, true, &params.result);
	if (!err) {
		params.source = (char *)elements + source->offset * type->size;
		if (stream_backend(part->stream) == GPUSCHED_BACKEND_CPU)
			cpu_invert(part->stream, type, &params);
		else
			err = cuda_invert(part->stream, type, params);
	}
	runtime_leave(part->stream);
	return err;
}
