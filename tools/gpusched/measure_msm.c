// SPDX-License-Identifier: MIT
/* The points have known logarithms, which give the sum without any bucket arithmetic. */
#include <gpusched/sample.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "measure.h"

struct msm_run {
	struct gpusched_stream *stream;
	struct measurement *measurement;
	struct gpusched_points points;
	struct gpusched_msm_args args;
	void *point_memory;
	void *scalar_memory;
	uint64_t expected[GPUSCHED_MAX_POINT_SIZE / 8];
};

static int make_terms(struct msm_run *run)
{
	const struct gpusched_sample sample = {
		.size = sizeof(sample),
		.curve = run->measurement->curve,
		.group = run->measurement->group,
		.seed = 1,
		.count = (size_t)1 << run->measurement->log_size,
	};
	size_t point_size = gpusched_point_size(sample.curve, sample.group);
	int error = measure_allocate(sample.count * point_size, &run->point_memory);

	if (!error)
		error = measure_allocate(sample.count * GPUSCHED_SCALAR_SIZE, &run->scalar_memory);
	if (!error)
		error = gpusched_sample_points(run->stream, &sample, run->point_memory);
	if (!error)
		error = gpusched_sample_scalars(run->stream, &sample, run->scalar_memory);
	if (!error)
		error = gpusched_sample_sum(run->stream, &sample, run->scalar_memory, 0,
					    run->expected);
	run->points = (struct gpusched_points){ .size = sizeof(run->points),
						.curve = sample.curve,
						.group = sample.group,
						.data = run->point_memory,
						.count = sample.count };
	run->args = (struct gpusched_msm_args){ .size = sizeof(run->args),
						.count = sample.count,
						.points = &run->points,
						.scalars = run->scalar_memory };
	return error;
}

static int place_terms(struct msm_run *run)
{
	int error;

	if (run->measurement->placement == ON_HOST)
		return 0;
	run->args.points = NULL;
	error = gpusched_bases_create(run->stream, &run->points, GPUSCHED_BASES_BORROW,
				      &run->args.bases);
	if (error || run->measurement->placement == BASES_RESIDENT)
		return error;
	run->args.scalars = NULL;
	return measure_upload(run->stream, run->scalar_memory,
			      run->args.count * GPUSCHED_SCALAR_SIZE, &run->args.scalar_buffer);
}

static int poison_sum(void *context)
{
	struct msm_run *run = context;

	memset(run->measurement->result, 0xa5, sizeof(run->measurement->result));
	return 0;
}

static int sum_and_compare(void *context)
{
	struct msm_run *run = context;
	size_t size = gpusched_point_size(run->points.curve, run->points.group);
	int error = gpusched_msm(run->stream, &run->args, run->measurement->result);

	if (!error && memcmp(run->measurement->result, run->expected, size) != 0)
		return fail(EILSEQ, "an MSM of 2^%u gave a WRONG sum", run->measurement->log_size);
	return error;
}

int measure_msm(struct gpusched_stream *stream, struct measurement *measurement)
{
	struct msm_run run = { .stream = stream, .measurement = measurement };
	int error = make_terms(&run);

	if (!error)
		error = place_terms(&run);
	if (!error)
		error = measure_calls(measurement, poison_sum, sum_and_compare, &run);
	if (run.args.scalar_buffer)
		gpusched_buffer_free(stream, run.args.scalar_buffer);
	gpusched_bases_free(run.args.bases);
	free(run.scalar_memory);
	free(run.point_memory);
	return error;
}
