// SPDX-License-Identifier: MIT
#include <gpusched/ntt.h>
#include "commands.h"
#include "common/error.h"
#include "output.h"

static int check_count(const struct input *values)
{
	size_t count = values->count;

	if (count > 1UL << GPUSCHED_NTT_MAX_LOG_SIZE)
		return fail(EFBIG, "%s: %zu values are over the limit of 2^%d", values->source.name,
			    count, GPUSCHED_NTT_MAX_LOG_SIZE);
	if (!count)
		return fail(EINVAL, "%s: no values; the count must be a power of two, from 1",
			    values->source.name);
	if (!(count & (count - 1)))
		return 0;
	gpusched_private_fail(
		"the last of %zu values; the count must be a power of two, such as %lu", count,
		1UL << (64 - __builtin_clzl(count)));
	return input_blame(values, count - 1);
}

static int transform(const struct options *options, struct input *values)
{
	const struct gpusched_ntt_args args = {
		.size = sizeof(args),
		.flags = (options->inverse ? GPUSCHED_NTT_INVERSE : 0) |
			 (options->coset ? GPUSCHED_NTT_COSET : 0),
		.curve = options->curve,
		.log_size = __builtin_ctzl(values->count),
		.values = values->values,
	};
	struct session session;
	int error = session_open(&session, &options->session, "gpusched ntt");

	if (error)
		return error;
	error = gpusched_ntt(gpusched_runtime_stream(session.runtime, 0), &args);
	session_close(&session);
	return error;
}

static int run_ntt(const struct options *options)
{
	const struct input_format format = scalars_format(options);
	struct input values = { 0 };
	int error = output_check(options->output, options->raw_output);

	if (!error)
		error = input_open(&values, options->operands[0], &format);
	if (!error)
		error = check_count(&values);
	if (!error)
		error = input_check(&values);
	if (!error)
		error = transform(options, &values);
	/* The transform is linear, so its output has the form of its input, whichever that is. */
	if (!error && format.raw != options->raw_output)
		error = input_change_form(&values, options->raw_output);
	if (!error)
		error = output_write_values(options->output, &values, options->raw_output);
	input_close(&values);
	return error;
}

const struct command ntt_command = {
	.name = "ntt",
	.bit = COMMAND_NTT,
	.operand_count = 1,
	.usage = "--curve CURVE [--inverse] [--coset] [options] VALUES",
	.summary = "Print the number-theoretic transform of values, in natural order.",
	.details =
		"The count n is a power of two, from 1 to 2^28. The root w is g^((r-1)/n),\n"
		"where g is 7 for BLS12-381 and 5 for BN254.\n"
		"A text file holds a value a line, or a JSON array; - is standard input.\n"
		"A value is hex after 0x, else decimal. Raw values are in Montgomery form.\n\n"
		"Examples:\n"
		" seq 8 | gpusched ntt --curve bn254 -\n"
		" gpusched ntt --curve bls12-381 --inverse --raw --raw-output -o out.bin in.bin\n",
	.run = run_ntt,
};
