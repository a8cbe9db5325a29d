// SPDX-License-Identifier: GPL-2.0
#include "compute/transforms.h"

#include <stdio.h>
#include <string.h>
#include "compute/polynomial.h"

void transforms_make(struct transforms *transforms, struct gpusched_stream *stream,
		     struct gpusched_ntt_args args, bool on_device)
{
	const size_t length = args.first_value + (max_size(args.batch, 1) << args.log_size) + 1;
	const size_t bytes = length * sizeof(struct scalar);
	struct gpusched_sample sample = { sizeof(sample), args.curve, .seed = args.flags,
					  .count = length };

	*transforms = (struct transforms){ stream, args, allocate(bytes), allocate(bytes), length };
	transforms->args.size = sizeof(args);
	must(gpusched_sample_scalars(stream, &sample, transforms->input));
	if (on_device) {
		transforms->args.buffer = buffer_from(stream, transforms->input, bytes);
	} else {
		must(gpusched_sample_scalars(stream, &sample, transforms->output));
		transforms->args.values = transforms->output;
	}
}

void transforms_free(struct transforms *transforms)
{
	if (transforms->args.buffer)
		must(gpusched_buffer_free(transforms->stream, transforms->args.buffer));
	release(transforms->input, transforms->length * sizeof(struct scalar));
	release(transforms->output, transforms->length * sizeof(struct scalar));
}

int transforms_run(struct transforms *transforms)
{
	int error = gpusched_ntt(transforms->stream, &transforms->args);

	if (transforms->args.buffer) {
		must(gpusched_buffer_read(transforms->stream, transforms->args.buffer, 0,
					  transforms->output,
					  transforms->length * sizeof(struct scalar)));
		must(gpusched_stream_wait(transforms->stream));
	}
	return error;
}

static struct sequence side(const struct transforms *transforms, size_t index, bool output)
{
	const struct gpusched_ntt_args *args = &transforms->args;
	const struct scalar *all = output ? transforms->output : transforms->input;

	return (struct sequence){
		all + args->first_value + (index << args->log_size),
		args->flags & (output ? GPUSCHED_NTT_REVERSED_OUTPUT : GPUSCHED_NTT_REVERSED_INPUT),
	};
}

bool transform_is_right(const struct transforms *transforms, size_t index)
{
	const struct gpusched_ntt_args *args = &transforms->args;
	const bool inverse = args->flags & GPUSCHED_NTT_INVERSE;
	const bool unscaled = inverse && (args->flags & GPUSCHED_NTT_UNSCALED);
	const uint64_t generator = args->curve == GPUSCHED_BN254 ? 5 : 7;
	struct evaluation claim = {
		.curve = args->curve,
		.log_size = args->log_size,
		.coefficients = side(transforms, index, inverse),
		.values = side(transforms, index, !inverse),
		.shift =
			from_integer(args->curve, args->flags & GPUSCHED_NTT_COSET ? generator : 1),
		.scale = from_integer(args->curve, unscaled ? (uint64_t)1 << args->log_size : 1),
	};

	must(gpusched_scalar_root_of_unity(args->curve, args->log_size, &claim.root));
	if (args->root)
		memcpy(&claim.root, args->root, sizeof(claim.root));
	if (args->shift)
		memcpy(&claim.shift, args->shift, sizeof(claim.shift));
	return evaluation_holds(&claim);
}

static const char *find_fault(struct transforms *transforms)
{
	const struct scalar *input = transforms->input, *output = transforms->output;
	const size_t last = transforms->length - 1;

	if (transforms_run(transforms))
		return gpusched_last_error();
	if (memcmp(input, output, transforms->args.first_value * sizeof(*input)) != 0 ||
	    memcmp(&input[last], &output[last], sizeof(*input)) != 0)
		return "it wrote outside its values";
	for (size_t i = 0; i < max_size(transforms->args.batch, 1); i++)
		if (!transform_is_right(transforms, i))
			return "wrong values";
	return NULL;
}

bool transforms_run_right(struct transforms *transforms)
{
	const struct gpusched_ntt_args *args = &transforms->args;
	const char *fault = find_fault(transforms);

	if (fault)
		fprintf(stderr, "# curve %d, %zu of 2^%u, flags %#x, on the %s: %s\n", args->curve,
			args->batch, args->log_size, (unsigned int)args->flags,
			args->buffer ? "device" : "host", fault);
	return !fault;
}

bool transforms_right(struct gpusched_stream *stream, struct gpusched_ntt_args args, bool on_device)
{
	struct transforms transforms;
	bool right;

	transforms_make(&transforms, stream, args, on_device);
	right = transforms_run_right(&transforms);
	transforms_free(&transforms);
	return right;
}
