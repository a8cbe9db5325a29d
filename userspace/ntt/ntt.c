// SPDX-License-Identifier: MIT
/* gpusched_ntt(): checks a request, reduces it to factors, and hands it to a back end. */
#include <inttypes.h>
#include "common/extent.h"
#include "common/sized.h"
#include "field/field.h"
#include "ntt/split.h"
#include "runtime/work.h"

#define KNOWN_FLAGS                                                                                \
	(GPUSCHED_NTT_INVERSE | GPUSCHED_NTT_COSET | GPUSCHED_NTT_UNSCALED |                       \
	 GPUSCHED_NTT_REVERSED_INPUT | GPUSCHED_NTT_REVERSED_OUTPUT)

static int check_args(const struct gpusched_ntt_args *theirs, struct gpusched_ntt_args *args)
{
	int error = copy_sized(args, sizeof(*args), theirs, "gpusched_ntt_args");

	if (error)
		return error;
	if (args->log_size > GPUSCHED_NTT_MAX_LOG_SIZE)
		return fail(EINVAL, "an NTT of 2^%u values is past the limit of 2^%u",
			    args->log_size, GPUSCHED_NTT_MAX_LOG_SIZE);
	if (!args->values == !args->buffer)
		return fail(EINVAL, "an NTT takes either values or a buffer, and has %s",
			    args->values ? "both" : "neither");
	if ((uintptr_t)args->values % sizeof(uint64_t))
		return fail(EINVAL, "the NTT's values are not aligned to 8 bytes");
	if (!args->batch)
		args->batch = 1;
	error = check_extent(0, args->batch, (size_t)GPUSCHED_SCALAR_SIZE << args->log_size,
			     "transforms");
	return error ? error
		     : check_extent(args->first_value, args->batch << args->log_size,
				    GPUSCHED_SCALAR_SIZE, "values");
}

static bool has_order(const struct field *field, const uint64_t *root, unsigned int log_order)
{
	uint64_t power[SCALAR_LIMBS];

	if (!log_order)
		return field_equal(field, root, field->one);
	field_pow(field, power, root, (uint64_t)1 << (log_order - 1));
	field_neg(field, power, power);
	return field_equal(field, power, field->one);
}

static int choose_root(const struct field *field, const struct gpusched_ntt_args *args,
		       uint64_t *root)
{
	if (!args->root) {
		field_root_of_unity(field, root, args->log_size);
		return 0;
	}
	memcpy(root, args->root, GPUSCHED_SCALAR_SIZE);
	if (!field_in_range(field, root))
		return fail(EINVAL, "the NTT's root is not under r");
	if (!has_order(field, root, args->log_size))
		return fail(EINVAL,
			    "the NTT's root, taken in Montgomery form, is not of order 2^%u",
			    args->log_size);
	return 0;
}

static int choose_shift(const struct field *field, const struct gpusched_ntt_args *args,
			uint64_t *shift)
{
	memcpy(shift, args->shift ? args->shift : field->generator, GPUSCHED_SCALAR_SIZE);
	if (!field_in_range(field, shift))
		return fail(EINVAL, "the NTT's shift is not under r");
	return field_is_zero(field, shift) ? fail(EINVAL, "the NTT's shift is zero") : 0;
}

static void invert_factors(const struct field *field, uint64_t flags, struct ntt_job *job)
{
	const uint64_t size = (uint64_t)1 << job->log_size;

	field_pow(field, job->root, job->root, size - 1);
	if (flags & GPUSCHED_NTT_COSET) {
		field_inverse(field, job->after, job->before);
		memcpy(job->before, field->one, GPUSCHED_SCALAR_SIZE);
	}
	if (!(flags & GPUSCHED_NTT_UNSCALED)) {
		field_from_integer(field, job->scale, size);
		field_inverse(field, job->scale, job->scale);
	}
}

int ntt_make_job(const struct gpusched_ntt_args *args, struct ntt_job *job)
{
	const struct field *field;
	int error = find_scalar_field(args->curve, &field);

	if (error)
		return error;
	if (args->flags & ~(uint64_t)KNOWN_FLAGS)
		return fail(EINVAL, "unknown NTT flags in %#" PRIx64, args->flags);
	if (args->shift && !(args->flags & GPUSCHED_NTT_COSET))
		return fail(EINVAL, "the NTT has a shift, but no GPUSCHED_NTT_COSET");
	*job = (struct ntt_job){
		.curve = args->curve,
		.log_size = args->log_size,
		.batch = args->batch,
		.reversed_input = args->flags & GPUSCHED_NTT_REVERSED_INPUT,
		.reversed_output = args->flags & GPUSCHED_NTT_REVERSED_OUTPUT,
	};
	memcpy(job->before, field->one, GPUSCHED_SCALAR_SIZE);
	memcpy(job->after, field->one, GPUSCHED_SCALAR_SIZE);
	memcpy(job->scale, field->one, GPUSCHED_SCALAR_SIZE);
	error = choose_root(field, args, job->root);
	if (!error && (args->flags & GPUSCHED_NTT_COSET))
		error = choose_shift(field, args, job->before);
	if (!error && (args->flags & GPUSCHED_NTT_INVERSE))
		invert_factors(field, args->flags, job);
	return error;
}

static int locate_values(struct gpusched_stream *stream, const struct gpusched_place *place,
			 struct ntt_job *job)
{
	int error;

	job->on_device = place->stream;
	if (!place->buffer) {
		job->values = (char *)place->address + place->offset;
		return 0;
	}
	error = buffer_address(stream, place->buffer, place->offset,
			       job->batch * GPUSCHED_SCALAR_SIZE << job->log_size, true,
			       &job->values);
	return error ? fail(-error, "the NTT's values: %s", gpusched_last_error()) : 0;
}

static int transform_until_pause(struct gpusched_stream *stream, const struct ntt_job *job,
				 size_t *done)
{
	int error;

	if (!job->log_size) {
		*done = job->batch; /* a transform of one value changes nothing */
		return 0;
	}
	if (stream_backend(stream) == GPUSCHED_BACKEND_CPU)
		return cpu_ntt(stream, job, done);
	/* It gets all of its memory before it changes a value. */
	error = cuda_ntt(stream, job, done);
	if (error != -ENOMEM || *done || !ntt_can_go_through_host(stream, job))
		return error;
	*done = 1;
	return ntt_through_host(stream, job);
}

int ntt_run(struct gpusched_stream *stream, const struct gpusched_place *place, struct ntt_job job)
{
	struct gpusched_place rest = *place;
	int error = runtime_enter(stream);

	if (error)
		return error;
	while (!error && job.batch) {
		size_t done = 0;

		error = locate_values(stream, &rest, &job);
		if (!error && !runtime_should_pause(stream))
			error = transform_until_pause(stream, &job, &done);
		job.batch -= done;
		rest.offset += done * GPUSCHED_SCALAR_SIZE << job.log_size;
		if (!error && job.batch)
			error = runtime_pause(stream);
	}
	runtime_leave(stream);
	return error;
}

int gpusched_ntt(struct gpusched_stream *stream, const struct gpusched_ntt_args *args)
{
	struct gpusched_ntt_args checked;
	struct ntt_job job;
	int error;

	if (!stream)
		return fail(EINVAL, "the NTT's stream is NULL");
	error = check_args(args, &checked);
	if (!error)
		error = ntt_make_job(&checked, &job);
	if (error)
		return error;
	return ntt_run(stream,
		       &(struct gpusched_place){
			       .stream = checked.buffer ? stream : NULL,
			       .buffer = checked.buffer,
			       .address = checked.values,
			       .offset = checked.first_value * GPUSCHED_SCALAR_SIZE,
		       },
		       job);
}
