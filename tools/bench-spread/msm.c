// SPDX-License-Identifier: MIT
#include <gpusched/sample.h>
#include <stdlib.h>
#include "bench.h"

#define LOG_SIZE 24
#define TARGET 1.15

struct sum {
	struct gpusched_spread *spread;
	struct gpusched_spread_msm_args args;
	struct gpusched_sample sample;
	struct gpusched_points points;
	uint64_t expected[GPUSCHED_MAX_POINT_SIZE / 8];
};

static void run_sum(void *context)
{
	const struct sum *sum = context;
	uint64_t result[ARRAY_SIZE(sum->expected)] = { 0 };

	must(gpusched_spread_msm(sum->spread, &sum->args, result));
	must_equal(result, sum->expected, sizeof(result), "an MSM");
}

static double time_sum(struct gpusched_runtime *runtime, struct sum *sum, size_t count)
{
	sum->sample.count = sum->args.count = count;
	must(gpusched_sample_sum(gpusched_runtime_stream(runtime, 0), &sum->sample,
				 sum->args.scalars, 0, sum->expected));
	return milliseconds(run_sum, sum);
}

/* With resident bases, @resident[i] is the time for 1/2^i of the terms. */
static void time_devices(struct gpusched_runtime *runtime, struct sum *sum, double *host,
			 double *resident, size_t fractions)
{
	must(gpusched_spread_open(runtime, &sum->spread));
	sum->args.points = &sum->points;
	sum->args.bases = NULL;
	*host = time_sum(runtime, sum, sum->points.count);
	sum->args.points = NULL;
	must(gpusched_spread_bases_create(sum->spread, &sum->points, 0, &sum->args.bases));
	for (size_t i = 0; i < fractions; i++)
		resident[i] = time_sum(runtime, sum, sum->points.count >> i);
	gpusched_spread_bases_free(sum->args.bases);
	gpusched_spread_close(sum->spread);
	gpusched_runtime_close(runtime);
}

void bench_msm(const struct bench *bench, struct measures *measures)
{
	const unsigned int log_size = LOG_SIZE - bench->shrink;
	const size_t count = (size_t)1 << log_size;
	void *points = allocate(count * gpusched_point_size(CURVE, GPUSCHED_G1));
	void *scalars = allocate(count * GPUSCHED_SCALAR_SIZE);
	struct sum sum = {
		.args = { .size = sizeof(sum.args), .scalars = scalars },
		.sample = { sizeof(sum.sample), CURVE, GPUSCHED_G1, .count = count },
		.points = { sizeof(sum.points), CURVE, GPUSCHED_G1, points, count, 0 },
	};
	struct gpusched_runtime *runtime = open_runtime(bench, 1, 0);
	double host_one, host_many, resident_many;

	must(gpusched_sample_points(gpusched_runtime_stream(runtime, 0), &sum.sample, points));
	must(gpusched_sample_scalars(gpusched_runtime_stream(runtime, 0), &sum.sample, scalars));
	time_devices(runtime, &sum, &host_one, measures->msm_part, MODEL_ROWS);
	time_devices(open_runtime(bench, DEVICES, 0), &sum, &host_many, &resident_many, 1);
	print_row(bench, "G1 MSM over 4 devices, resident bases", log_size, measures->msm_part[0],
		  resident_many, TARGET);
	print_row(bench, "G1 MSM over 4 devices, all in host memory", log_size, host_one, host_many,
		  TARGET);
	measures->msm_log_size = log_size;
	free(scalars);
	free(points);
}
