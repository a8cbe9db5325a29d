// SPDX-License-Identifier: MIT
#include <gpusched/spread.h>
#include <stdlib.h>
#include <string.h>
#include "commands.h"
#include "common/error.h"
#include "common/util.h"
#include "host_claim.h"
#include "names.h"
#include "output.h"
#include "progress.h"

/* A device's terms between two steps of the progress line: long enough to cost little speed. */
#define CUDA_STEP_TERMS ((size_t)1 << 25)
#define CPU_STEP_TERMS ((size_t)1 << 20)

struct point {
	uint64_t limbs[GPUSCHED_MAX_POINT_SIZE / sizeof(uint64_t)];
};

struct sum {
	struct input points;
	struct input scalars;
	uint64_t flags;
	struct point total;
};

static int add_to_total(struct sum *sum, const struct point *point)
{
	return gpusched_point_add(sum->points.format.curve, sum->points.format.group, &sum->total,
				  point, &sum->total);
}

static int add_terms(struct gpusched_spread *spread, struct sum *sum, size_t first, size_t count)
{
	const struct gpusched_points points = {
		.size = sizeof(points),
		.curve = sum->points.format.curve,
		.group = sum->points.format.group,
		.data = sum->points.values,
		.count = sum->points.count,
		.stride = sum->points.stride,
	};
	const struct gpusched_spread_msm_args args = {
		.size = sizeof(args),
		.flags = sum->flags,
		.count = count,
		.points = &points,
		.first_point = first,
		.scalars = sum->scalars.values + first * GPUSCHED_SCALAR_SIZE,
	};
	struct point point;

	return gpusched_spread_msm(spread, &args, &point) ?: add_to_total(sum, &point);
}

static int sum_own_part(struct gpusched_runtime *runtime, void *context)
{
	struct sum *sum = context;
	const struct input_part part = input_part(&sum->points);
	const bool on_cpu = gpusched_runtime_backend(runtime) == GPUSCHED_BACKEND_CPU;
	atomic_size_t *shown = progress_begin("summing", part.count);
	size_t step = part.count;
	struct gpusched_spread *spread;
	int error = gpusched_spread_open(runtime, &spread);

	if (shown)
		step = gpusched_runtime_devices(runtime) *
		       (on_cpu ? CPU_STEP_TERMS : CUDA_STEP_TERMS);
	for (size_t done = 0; !error && done < part.count; done += step) {
		step = min_size(step, part.count - done);
		error = add_terms(spread, sum, part.first + done, step);
		if (shown)
			*shown += step;
	}
	gpusched_spread_close(spread);
	progress_end();
	return error;
}

static int add_other_ranks(struct ranks *ranks, struct sum *sum)
{
	void *all;
	int error = ranks_gather(ranks, &sum->total, sizeof(sum->total), &all);

	for (unsigned int rank = 0; !error && rank < ranks->count; rank++)
		if (rank != ranks->rank)
			error = add_to_total(sum, (struct point *)all + rank);
	free(all);
	return error;
}

static int refuse_counts(const struct input *points, const struct input *scalars)
{
	bool extra_point = points->count > scalars->count;

	gpusched_private_fail(
		"this %s: the counts differ, with %zu points in %s and %zu scalars in %s",
		extra_point ? "point has no scalar" : "scalar has no point", points->count,
		points->source.name, scalars->count, scalars->source.name);
	return input_blame(extra_point ? points : scalars, min_size(points->count, scalars->count));
}

static int read_terms(const struct options *options, const struct ranks *ranks,
		      struct input *points, struct input *scalars)
{
	int error;

	if (!strcmp(options->operands[0], "-") && !strcmp(options->operands[1], "-"))
		return fail(EINVAL, "points and scalars can't both come from standard input");
	error = ranks_open_input(ranks, points, options->operands[0], points_format(options));
	if (!error)
		error = ranks_open_input(ranks, scalars, options->operands[1],
					 scalars_format(options));
	if (!error && points->count != scalars->count)
		error = refuse_counts(points, scalars);
	if (!error && options->check)
		error = check_with_progress(scalars);
	if (!error && (options->check || !points->format.raw))
		error = check_with_progress(points);
	return error;
}

static int run_rank(const struct options *options, struct ranks *ranks)
{
	struct sum sum = { .flags = options->montgomery ? GPUSCHED_MSM_MONTGOMERY : 0 };
	struct results result = {
		.curve = options->curve,
		.group = points_format(options).group,
		.raw = options->raw_output,
		.values = (const char *)&sum.total,
		.count = 1,
	};
	int error = ranks->rank ? 0 : output_check(options->output, options->raw_output);

	result.stride = gpusched_point_size(result.curve, result.group);
	if (!error)
		error = read_terms(options, ranks, &sum.points, &sum.scalars);
	error = ranks_compare(ranks, error, "an MSM of %zu terms on %s %s", sum.points.count,
			      name_of(curve_names, result.curve),
			      name_of(group_names, result.group));
	if (!error)
		error = run_under_claim(ranks, &options->session, "gpusched msm", sum_own_part,
					&sum);
	if (!error)
		error = add_other_ranks(ranks, &sum);
	if (!error && !ranks->rank)
		error = output_write(options->output, &result);
	input_close(&sum.scalars);
	input_close(&sum.points);
	return error;
}

static int run_msm(const struct options *options)
{
	return ranks_run(options, run_rank);
}

const struct command msm_command = {
	.name = "msm",
	.bit = COMMAND_MSM,
	.operand_count = 2,
	.usage = "--curve CURVE [--group g1|g2] [options] POINTS SCALARS",
	.summary = "Print the sum of each scalar times its point.",
	.details = "A text file holds a value a line, or a JSON array; - is standard input.\n"
		   "Points are hex: Zcash's encoding for BLS12-381, the EVM's for BN254.\n"
		   "A scalar is hex after 0x, else decimal. The group is g1 by default.\n\n"
		   "Examples:\n"
		   " gpusched msm --curve bls12-381 points.txt scalars.txt\n"
		   " gpusched msm --curve bn254 --group g2 --raw points.bin scalars.bin\n",
	.run = run_msm,
};
