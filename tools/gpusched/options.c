// SPDX-License-Identifier: MIT
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include "common/error.h"
#include "common/util.h"
#include "gpuschedctl/text.h"
#include "setters.h"

#define READERS (COMMAND_MSM | COMMAND_NTT | COMMAND_CONVERT)
#define POINT_READERS (COMMAND_MSM | COMMAND_CONVERT)
#define CLAIMANTS (COMMAND_MSM | COMMAND_NTT | COMMAND_PROVE | COMMAND_BENCH)
#define EVERY_COMMAND (READERS | CLAIMANTS)

/* What getopt_long() gives for the table's first entry, which no letter can be. */
#define FIRST_LONG 256

struct option_spec {
	const char *name;
	char letter;
	const char *argument;
	unsigned int commands;
	int (*set)(void *field, const char *word);
	size_t offset;
	const char *help;
};

#define AT(field) offsetof(struct options, field)

/* clang-format off */
static const struct option_spec specs[] = {
	{ "curve", 0, "CURVE", READERS | COMMAND_BENCH, set_curve, AT(curve), "bls12-381 or bn254" },
	{ "group", 0, "GROUP", POINT_READERS | COMMAND_BENCH, set_group, AT(group), "g1 or g2" },
	{ "inverse", 0, NULL, COMMAND_NTT, set_flag, AT(inverse),
	  "from evaluations to coefficients" },
	{ "coset", 0, NULL, COMMAND_NTT, set_flag, AT(coset),
	  "evaluate at g w^i in place of w^i" },
	{ "hex", 0, NULL, READERS, set_flag, AT(hex), "scalars without 0x are hex" },
	{ "decimal", 0, NULL, READERS, set_flag, AT(decimal), "scalars without 0x are decimal" },
	{ "raw", 0, NULL, READERS, set_flag, AT(raw), "input is binary, in the library's layout" },
	{ "raw-points", 0, NULL, COMMAND_MSM, set_flag, AT(raw_points), "just the points are" },
	{ "raw-scalars", 0, NULL, COMMAND_MSM, set_flag, AT(raw_scalars), "just the scalars are" },
	{ "montgomery", 0, NULL, POINT_READERS, set_flag, AT(montgomery),
	  "raw scalars are in Montgomery form" },
	{ "stride", 0, "BYTES", POINT_READERS, set_stride, AT(stride),
	  "from one raw point to the next" },
	{ "check", 0, NULL, COMMAND_MSM, set_flag, AT(check),
	  "check raw input as fully as text" },
	{ "output", 'o', "FILE", READERS, set_text, AT(output),
	  "write FILE, whole or not at all" },
	{ "raw-output", 0, NULL, COMMAND_MSM | COMMAND_NTT, set_flag, AT(raw_output),
	  "write binary, in the library's layout" },
	{ "precompute", 0, NULL, COMMAND_PROVE, set_flag, AT(precompute),
	  "spend memory on tables that speed up many proofs" },
	{ "progress", 0, NULL, COMMAND_MSM | COMMAND_NTT, set_flag, AT(progress),
	  "show progress even without a terminal" },
	{ "only", 0, "WORK", COMMAND_BENCH, set_only, AT(only), "msm or ntt" },
	{ "sizes", 0, "LIST", COMMAND_BENCH, set_log_sizes, AT(log_sizes),
	  "powers of two, such as 12,16-20" },
	{ "repeat", 0, "N", COMMAND_BENCH, set_repeat, AT(repeat),
	  "timed calls for each row (default 3)" },
	{ "json", 0, NULL, COMMAND_BENCH, set_flag, AT(json), "print JSON" },
	{ "backend", 0, "NAME", CLAIMANTS, set_backend, AT(session.backend),
	  "auto (default), cuda or cpu" },
	{ "gpus", 0, "N|all", CLAIMANTS, set_gpus, AT(session.gpus), "how many cards to claim" },
	{ "gpu", 0, "ID", CLAIMANTS, add_card, AT(session.cards),
	  "claim this card; may be repeated" },
	{ "devices", 0, "N", COMMAND_MSM | COMMAND_NTT, set_devices, AT(session.devices),
	  "logical devices on the cards (default: one each)" },
	{ "memory", 0, "SIZE", CLAIMANTS, set_size, AT(session.memory),
	  "share the cards, and use this much of each" },
	{ "priority", 0, "LEVEL", CLAIMANTS, set_priority, AT(session.priority),
	  "background, normal (default), high or urgent" },
	{ "name", 0, "TEXT", CLAIMANTS, set_text, AT(session.name),
	  "what the status calls the claim" },
	{ "nonblock", 'n', NULL, CLAIMANTS, set_wait, AT(session.wait_ns),
	  "fail if the cards are not free" },
	{ "wait", 'w', "SECONDS", CLAIMANTS, set_wait, AT(session.wait_ns),
	  "fail if they are not granted in this time" },
	{ "threads", 0, "N", EVERY_COMMAND, set_threads, AT(session.threads),
	  "CPU threads (default: one a core)" },
	{ "help", 'h', NULL, EVERY_COMMAND, set_flag, AT(help), "print this help" },
	{ "version", 'V', NULL, EVERY_COMMAND, set_flag, AT(version), "print the version" },
};
/* clang-format on */

static int apply(struct options *options, int code, const char *word)
{
	size_t index = 0;

	while (code != specs[index].letter && code != FIRST_LONG + (int)index)
		index++;
	options->given |= 1ULL << index;
	if (specs[index].set((char *)options + specs[index].offset, word))
		return fail(EINVAL, "--%s: %s", specs[index].name, gpusched_last_error());
	return 0;
}

int options_parse(struct options *options, int argc, char **argv)
{
	struct option longs[ARRAY_SIZE(specs) + 1] = { 0 };
	struct text letters = { ":" };
	int code, error = 0;

	*options = (struct options){ .session = SESSION_DEFAULTS, .repeat = 3 };
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		longs[i] = (struct option){ specs[i].name, !!specs[i].argument, NULL,
					    FIRST_LONG + (int)i };
		if (specs[i].letter)
			text_append(&letters, "%c%s", specs[i].letter,
				    specs[i].argument ? ":" : "");
	}
	while (!error && (code = getopt_long(argc, argv, letters.s, longs, NULL)) != -1) {
		if (code == ':')
			return fail(EINVAL, "%s needs an argument", argv[optind - 1]);
		if (code == '?' && optopt && optopt < FIRST_LONG)
			return fail(EINVAL, "unknown option -%c", optopt);
		if (code == '?')
			return fail(EINVAL, "unknown or ambiguous option %s", argv[optind - 1]);
		error = apply(options, code, optarg);
	}
	options->operands = argv + optind;
	options->operand_count = argc - optind;
	options->raw_points |= options->raw;
	options->raw_scalars |= options->raw;
	return error;
}

int options_check(const struct options *options, enum command_bit command, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		if (options->given >> i & 1 && !(specs[i].commands & command))
			return fail(EINVAL, "%s takes no --%s", name, specs[i].name);
	if (command & READERS && !options->curve)
		return fail(EINVAL, "%s needs --curve bls12-381 or --curve bn254", name);
	if (options->hex && options->decimal)
		return fail(EINVAL, "--hex and --decimal exclude each other");
	if (command == COMMAND_MSM && options->montgomery && !options->raw_scalars)
		return fail(EINVAL, "--montgomery is for raw scalars");
	if (options->stride && !options->raw_points)
		return fail(EINVAL, "--stride is for raw points");
	return 0;
}

void options_print_help(enum command_bit command)
{
	for (const struct option_spec *spec = specs; spec < specs + ARRAY_SIZE(specs); spec++) {
		struct text usage = { "" };

		if (!(spec->commands & command))
			continue;
		if (spec->letter)
			text_append(&usage, "-%c, ", spec->letter);
		text_append(&usage, "%s--%s %s", spec->letter ? "" : "    ", spec->name,
			    spec->argument ? spec->argument : "");
		printf(" %-23s%s\n", usage.s, spec->help);
	}
}

struct input_format points_format(const struct options *options)
{
	return (struct input_format){
		.curve = options->curve,
		.group = options->group ? options->group : GPUSCHED_G1,
		.raw = options->raw_points,
		.stride = options->stride,
		.threads = options->session.threads,
	};
}

struct input_format scalars_format(const struct options *options)
{
	enum radix given = options->hex ? RADIX_HEX : RADIX_DECIMAL;

	return (struct input_format){
		.curve = options->curve,
		.raw = options->raw_scalars,
		.radix = options->hex || options->decimal ? given : RADIX_UNKNOWN,
		.threads = options->session.threads,
	};
}
