/* SPDX-License-Identifier: MIT */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

struct command {
	const char *name;
	enum command_bit bit;
	int operand_count;
	int repeated_operands; /* the last so many may come again, any number of times */
	const char *usage;
	const char *summary;
	const char *details; /* ends --help */
	/* Gives 0, or -errno with the message in gpusched_last_error(). */
	int (*run)(const struct options *options);
};

extern const struct command msm_command, ntt_command, prove_command, convert_command, bench_command;

#endif
