/* SPDX-License-Identifier: MIT */
/* The command line. One table holds every option, and says which commands take it. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "input/input.h"
#include "session.h"

enum command_bit {
	COMMAND_MSM = 1 << 0,
	COMMAND_NTT = 1 << 1,
	COMMAND_CONVERT = 1 << 2,
	COMMAND_BENCH = 1 << 3,
	COMMAND_PROVE = 1 << 4,
};

struct options {
	bool help;
	bool version;
	char **operands;
	int operand_count;
	uint64_t given; /* a bit for each entry of the table */
	struct session_request session;

	enum gpusched_curve curve; /* 0 if not given, as are group and only */
	enum gpusched_group group;
	bool hex;
	bool decimal;
	bool raw;
	bool raw_points;
	bool raw_scalars;
	bool montgomery;
	bool check;
	uint64_t stride;
	bool inverse;
	bool coset;
	const char *output;
	bool raw_output;
	bool progress;
	bool precompute;

	enum command_bit only;
	uint64_t log_sizes; /* bit N for 2^N */
	uint64_t repeat;
	bool json;
};

int options_parse(struct options *options, int argc, char **argv);
/* Refuses an option that was given and that @command doesn't take. */
int options_check(const struct options *options, enum command_bit command, const char *name);
void options_print_help(enum command_bit command);

struct input_format points_format(const struct options *options);
struct input_format scalars_format(const struct options *options);

#endif
