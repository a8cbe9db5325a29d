// SPDX-License-Identifier: MIT
#include <gpusched/msm.h>
#include <string.h>
#include "commands.h"
#include "common/error.h"
#include "common/util.h"
#include "output.h"
#include "parallel.h"

struct point {
	uint64_t limbs[GPUSCHED_MAX_POINT_SIZE / sizeof(uint64_t)];
};

/* An equal part of the terms for each device. */
struct split {
	struct gpusched_runtime *runtime;
	struct gpusched_msm_args whole;
	size_t parts;
	struct point sums[GPUSCHED_CARDS_MAX];
};

static int sum_part(void *context, size_t part)
{
	struct split *split = context;
	struct gpusched_msm_args args = split->whole;

	args.first_point = args.first_scalar = split->whole.count * part / split->parts;
	args.count = split->whole.count * (part + 1) / split->parts - args.first_point;
	return gpusched_msm(gpusched_runtime_stream(split->runtime, part), &args,
			    &split->sums[part]);
}

static int sum_on_devices(struct gpusched_runtime *runtime, const struct gpusched_msm_args *args,
			  struct point *sum)
{
	size_t parts = min_size(gpusched_runtime_devices(runtime), max_size(args->count, 1));
	struct split split = { .runtime = runtime, .whole = *args, .parts = parts };
	int error = parallel_run(&(struct parallel_loop){ .count = parts,
							  .grain = 1,
							  .threads = parts,
							  .task = sum_part,
							  .context = &split });

	*sum = split.sums[0];
	for (size_t part = 1; !error && part < parts; part++)
		error = gpusched_point_add(args->points->curve, args->points->group, sum,
					   &split.sums[part], sum);
	return error;
}

static int compute(const struct options *options, const struct input *points,
		   const struct input *scalars, struct point *sum)
{
	const struct gpusched_points bases = {
		.size = sizeof(bases),
		.curve = points->format.curve,
		.group = points->format.group,
		.data = points->values,
		.count = points->count,
		.stride = points->stride,
	};
	const struct gpusched_msm_args args = {
		.size = sizeof(args),
		.flags = options->montgomery ? GPUSCHED_MSM_MONTGOMERY : 0,
		.count = points->count,
		.points = &bases,
		.scalars = scalars->values,
	};
	struct session session;
	int error = session_open(&session, &options->session, "gpusched msm");

	if (error)
		return error;
	error = sum_on_devices(session.runtime, &args, sum);
	session_close(&session);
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

static int read_terms(const struct options *options, struct input *points, struct input *scalars)
{
	const struct input_format of_points = points_format(options);
	const struct input_format of_scalars = scalars_format(options);
	int error;

	if (!strcmp(options->operands[0], "-") && !strcmp(options->operands[1], "-"))
		return fail(EINVAL, "points and scalars can't both come from standard input");
	error = input_open(points, options->operands[0], &of_points);
	if (!error)
		error = input_open(scalars, options->operands[1], &of_scalars);
	if (!error && points->count != scalars->count)
		error = refuse_counts(points, scalars);
	if (!error && options->check)
		error = input_check(scalars);
	if (!error && (options->check || !of_points.raw))
		error = input_check(points);
	return error;
}

static int run_msm(const struct options *options)
{
	struct input points = { 0 }, scalars = { 0 };
	struct point sum;
	struct results result = {
		.curve = options->curve,
		.group = points_format(options).group,
		.raw = options->raw_output,
		.values = (const char *)&sum,
		.count = 1,
	};
	int error = output_check(options->output, options->raw_output);

	result.stride = gpusched_point_size(result.curve, result.group);
	if (!error)
		error = read_terms(options, &points, &scalars);
	if (!error)
		error = compute(options, &points, &scalars, &sum);
	if (!error)
		error = output_write(options->output, &result);
	input_close(&scalars);
	input_close(&points);
	return error;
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
