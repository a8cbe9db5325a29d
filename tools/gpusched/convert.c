// SPDX-License-Identifier: MIT
#include <string.h>
#include "commands.h"
#include "common/error.h"
#include "output.h"

static int run_convert(const struct options *options)
{
	const char *kind = options->operands[0];
	bool of_points = !strcmp(kind, "points"), to_raw = !options->raw;
	struct input_format format = of_points ? points_format(options) : scalars_format(options);
	struct input input = { 0 };
	int error;

	if (!of_points && strcmp(kind, "scalars") != 0)
		return fail(EINVAL, "'%s' is neither 'points' nor 'scalars'", kind);
	error = output_check(options->output, to_raw);
	if (!error)
		error = input_open(&input, options->operands[1], &format);
	if (!error)
		error = input_check(&input);
	if (!error && !of_points && options->montgomery)
		error = input_change_form(&input, to_raw);
	if (!error)
		error = output_write_values(options->output, &input, to_raw);
	input_close(&input);
	return error;
}

const struct command convert_command = {
	.name = "convert",
	.bit = COMMAND_CONVERT,
	.operand_count = 2,
	.usage = "--curve CURVE [options] points|scalars FILE",
	.summary = "Check values, and turn text into raw binary or, with --raw, back.",
	.details = "Checking points takes far longer than an MSM, so convert them once.\n\n"
		   "Examples:\n"
		   " gpusched convert --curve bls12-381 -o points.bin points points.txt\n"
		   " gpusched msm --curve bls12-381 --raw-points points.bin scalars.txt\n",
	.run = run_convert,
};
