// SPDX-License-Identifier: MIT
/* gpusched_msm(): checks the terms, and hands them to a back end between pauses. */
#include <inttypes.h>
#include <stdlib.h>
#include "common/extent.h"
#include "common/sized.h"
#include "curve/group.h"
#include "msm/backend.h"
#include "msm/bases.h"
#include "runtime/work.h"

/* The terms that are left. For resident bases, @points has no data. */
struct terms {
	struct gpusched_msm_args args;
	struct gpusched_points points;
};

static int check_term_points(struct terms *terms)
{
	const struct gpusched_msm_args *args = &terms->args;
	const struct gpusched_bases *bases = args->bases;
	struct gpusched_points *points = &terms->points;
	int error = 0;

	if (!args->points == !bases)
		return fail(EINVAL, "an MSM takes either points or bases, and has %s",
			    bases ? "both" : "neither");
	if (bases)
		*points = (struct gpusched_points){
			.curve = bases->curve,
			.group = bases->group,
			.count = bases->count,
			.stride = gpusched_point_size(bases->curve, bases->group),
		};
	else
		error = check_points(args->points, points);
	if (error)
		return error;
	if (args->first_point > points->count || args->count > points->count - args->first_point)
		return fail(EINVAL, "%zu terms from point %zu run past the last of %zu points",
			    args->count, args->first_point, points->count);
	return 0;
}

static int check_terms(const struct gpusched_msm_args *theirs, struct terms *terms)
{
	const struct gpusched_msm_args *args = &terms->args;
	int error = copy_sized(&terms->args, sizeof(terms->args), theirs, "gpusched_msm_args");

	if (error)
		return error;
	if (args->flags & ~(uint64_t)GPUSCHED_MSM_MONTGOMERY)
		return fail(EINVAL, "unknown MSM flags in %#" PRIx64, args->flags);
	error = check_term_points(terms);
	if (error)
		return error;
	if (args->scalars ? !!args->scalar_buffer : args->count && !args->scalar_buffer)
		return fail(EINVAL, "an MSM takes either scalars or a scalar buffer, and has %s",
			    args->scalars ? "both" : "neither");
	if (!args->batch)
		terms->args.batch = 1;
	if (args->count > SIZE_MAX / args->batch)
		return fail(EINVAL, "%zu sums of %zu terms exceed the address space", args->batch,
			    args->count);
	return check_extent(args->first_scalar, args->count * args->batch, GPUSCHED_SCALAR_SIZE,
			    "scalars");
}

/* The address of the terms' items in @buffer, or if that is NULL in @host. */
static int locate(struct gpusched_stream *stream, struct gpusched_buffer *buffer, const char *host,
		  size_t offset, size_t size, const void **address)
{
	void *on_device = NULL;
	int error = buffer ? buffer_address(stream, buffer, offset, size, false, &on_device) : 0;

	*address = buffer ? on_device : host + offset;
	return error;
}

/* Leaves the job with the plain points if a yield has dropped their multiples. */
static int use_multiples(struct gpusched_stream *stream, const struct gpusched_msm_args *args,
			 struct msm_job *job)
{
	const struct gpusched_bases *bases = args->bases;
	void *tables;
	int error = buffer_address(stream, bases->multiples, args->first_point * job->point_stride,
				   0, false, &tables);

	if (error)
		return error == -ENODATA ? 0 : error;
	job->points = tables;
	job->tables = bases->tables;
	job->table_stride = bases->count;
	return 0;
}

static int make_job(struct gpusched_stream *stream, const struct terms *terms, struct msm_job *job)
{
	const struct gpusched_msm_args *args = &terms->args;
	const size_t stride = terms->points.stride;
	int error;

	*job = (struct msm_job){
		.curve = terms->points.curve,
		.group = terms->points.group,
		.count = args->count,
		.point_stride = stride,
		.points_on_device = args->bases,
		.scalars_on_device = args->scalar_buffer,
		.montgomery = args->flags & GPUSCHED_MSM_MONTGOMERY,
		.tables = 1,
	};
	error = locate(stream, args->bases ? args->bases->buffer : NULL, terms->points.data,
		       args->first_point * stride, args->count * stride, &job->points);
	if (!error && args->bases && args->bases->multiples)
		error = use_multiples(stream, args, job);
	if (error)
		return fail(-error, "the MSM's bases: %s", gpusched_last_error());
	error = locate(stream, args->scalar_buffer, args->scalars,
		       args->first_scalar * GPUSCHED_SCALAR_SIZE,
		       args->batch * args->count * GPUSCHED_SCALAR_SIZE, &job->scalars);
	return error ? fail(-error, "the MSM's scalars: %s", gpusched_last_error()) : 0;
}

/* Moves terms into @total until none is left or the runtime wants a pause. */
static int sum_until_pause(struct gpusched_stream *stream, struct terms *terms,
			   const struct group *group, struct any_xyzz *total)
{
	struct any_affine sum;
	struct msm_job job;
	size_t done;
	int error = make_job(stream, terms, &job);

	if (error || runtime_should_pause(stream))
		return error;
	if (stream_backend(stream) == GPUSCHED_BACKEND_CUDA)
		error = cuda_msm(stream, &job, &sum, &done);
	else
		error = cpu_msm(stream, &job, &sum, &done);
	if (error)
		return error;
	group->add_affine(total, &sum);
	terms->args.first_point += done;
	terms->args.first_scalar += done;
	terms->args.count -= done;
	return 0;
}

/* Makes the first sum of the batch. */
static int sum_one(struct gpusched_stream *stream, struct terms terms, const struct group *group,
		   void *sum)
{
	struct any_xyzz total = { 0 };
	int error = 0;

	terms.args.batch = 1;
	while (!error && terms.args.count) {
		error = sum_until_pause(stream, &terms, group, &total);
		if (!error && terms.args.count)
			error = runtime_pause(stream);
	}
	group->to_affine(sum, &total);
	return error;
}

/* Makes the first @done sums of the batch, at least one. */
static int sum_some(struct gpusched_stream *stream, const struct terms *terms,
		    const struct group *group, void *sums, size_t *done)
{
	const struct gpusched_msm_args *args = &terms->args;
	struct msm_job job;
	int error = runtime_should_pause(stream) ? runtime_pause(stream) : 0;

	*done = 0;
	if (!error && args->count)
		error = make_job(stream, terms, &job);
	if (!error && args->count && args->bases && stream_backend(stream) == GPUSCHED_BACKEND_CUDA)
		error = cuda_msm_batch(stream, &job, args->batch, sums, done);
	if (error || *done)
		return error;
	*done = 1;
	return sum_one(stream, *terms, group, sums);
}

static int sum_batch(struct gpusched_stream *stream, struct terms *terms, const struct group *group,
		     char *sums)
{
	int error = runtime_enter(stream);

	if (error)
		return error;
	while (!error && terms->args.batch) {
		size_t done;

		error = sum_some(stream, terms, group, sums, &done);
		sums += done * group->affine_size;
		terms->args.first_scalar += done * terms->args.count;
		terms->args.batch -= done;
	}
	runtime_leave(stream);
	return error;
}

int gpusched_msm(struct gpusched_stream *stream, const struct gpusched_msm_args *args, void *result)
{
	const struct group *group;
	struct any_affine single;
	struct terms terms;
	size_t batch;
	void *sums;
	int error;

	if (!stream || !result)
		return fail(EINVAL, "the MSM's %s is NULL", stream ? "result" : "stream");
	error = check_terms(args, &terms);
	if (error)
		return error;

	group = curve_group(terms.points.curve, terms.points.group);
	batch = terms.args.batch;
	sums = batch == 1 ? &single : calloc(batch, group->affine_size);
	if (!sums)
		return fail(ENOMEM, "no host memory for %zu sums", batch);
	error = sum_batch(stream, &terms, group, sums);
	if (!error)
		memcpy(result, sums, batch * group->affine_size);
	if (sums != &single)
		free(sums);
	return error;
}
