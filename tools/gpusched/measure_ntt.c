// SPDX-License-Identifier: MIT
/*
 * One identity checks every output without a second transform. For any z,
 *
 *	sum over k of out[k] z^k = (z^n - 1) * sum over j of in[j] / (z w^j - 1)
 *
 * and a wrong output satisfies it for at most n values of z among the field's r.
 */
#include <gpusched/ntt.h>
#include <gpusched/sample.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "measure.h"

struct scalar {
	uint64_t limbs[4];
};

struct ntt_run {
	struct gpusched_stream *stream;
	struct gpusched_sample sample;
	struct gpusched_ntt_args args;
	struct scalar *values;
	size_t bytes;
};

static struct scalar add(enum gpusched_curve curve, struct scalar a, struct scalar b)
{
	gpusched_scalar_add(curve, &a, &b, &a);
	return a;
}

static struct scalar multiply(enum gpusched_curve curve, struct scalar a, struct scalar b)
{
	gpusched_scalar_multiply(curve, &a, &b, &a);
	return a;
}

static struct scalar left_side(const struct ntt_run *run, struct scalar z)
{
	enum gpusched_curve curve = run->args.curve;
	struct scalar sum = { 0 };

	for (size_t k = run->sample.count; k--;)
		sum = add(curve, multiply(curve, sum, z), run->values[k]);
	return sum;
}

/* The sum is kept as a fraction, so that it takes one inversion. */
static struct scalar right_side(const struct ntt_run *run, struct scalar z)
{
	enum gpusched_curve curve = run->args.curve;
	struct scalar top = { 0 }, bottom = { { 1 } }, minus_one, root, z_to_n, z_root = z;

	gpusched_scalars_to_montgomery(curve, &bottom, 1, &bottom);
	gpusched_scalar_subtract(curve, &top, &bottom, &minus_one);
	gpusched_scalar_root_of_unity(curve, run->args.log_size, &root);
	for (size_t j = 0; j < run->sample.count; j++) {
		struct scalar divisor = add(curve, z_root, minus_one);

		top = add(curve, multiply(curve, top, divisor),
			  multiply(curve, run->values[j], bottom));
		bottom = multiply(curve, bottom, divisor);
		z_root = multiply(curve, z_root, root);
	}
	gpusched_scalar_invert(curve, &bottom, &bottom);
	gpusched_scalar_power(curve, &z, run->sample.count, &z_to_n);
	return multiply(curve, multiply(curve, top, bottom), add(curve, z_to_n, minus_one));
}

static int make_values(void *context)
{
	struct ntt_run *run = context;
	int error = gpusched_sample_scalars(run->stream, &run->sample, run->values);

	if (error || run->args.values)
		return error;
	return measure_upload(run->stream, run->values, run->bytes, &run->args.buffer);
}

static int transform(void *context)
{
	struct ntt_run *run = context;
	int error = gpusched_ntt(run->stream, &run->args);

	return error ? error : gpusched_stream_wait(run->stream);
}

static int check_output(struct ntt_run *run, struct measurement *measurement)
{
	struct gpusched_sample challenge = run->sample;
	struct scalar z, left, right;
	int error = 0;

	challenge.seed++;
	challenge.count = 1;
	if (run->args.buffer)
		error = gpusched_buffer_read(run->stream, run->args.buffer, 0, run->values,
					     run->bytes);
	if (!error)
		error = gpusched_sample_scalars(NULL, &challenge, &z);
	if (error)
		return error;
	gpusched_scalars_from_montgomery(run->args.curve, run->values, 1, measurement->result);
	left = left_side(run, z);

	error = gpusched_sample_scalars(run->stream, &run->sample, run->values);
	if (error)
		return error;
	right = right_side(run, z);
	if (memcmp(&left, &right, sizeof(left)) != 0)
		return fail(EILSEQ, "an NTT of 2^%u gave WRONG values", run->args.log_size);
	return 0;
}

int measure_ntt(struct gpusched_stream *stream, struct measurement *measurement)
{
	size_t count = (size_t)1 << measurement->log_size;
	struct ntt_run run = {
		.stream = stream,
		.sample = { .size = sizeof(run.sample),
			    .curve = measurement->curve,
			    .count = count },
		.args = { .size = sizeof(run.args),
			  .curve = measurement->curve,
			  .log_size = measurement->log_size },
		.bytes = count * sizeof(*run.values),
	};
	int error = measure_allocate(run.bytes, (void **)&run.values);

	if (measurement->placement == ON_HOST)
		run.args.values = run.values;
	if (!error)
		error = measure_calls(measurement, make_values, transform, &run);
	if (!error)
		error = check_output(&run, measurement);
	if (run.args.buffer)
		gpusched_buffer_free(stream, run.args.buffer);
	free(run.values);
	return error;
}
