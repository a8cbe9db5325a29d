// SPDX-License-Identifier: MIT
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "commands.h"
#include "common/error.h"
#include "common/util.h"
#include "output.h"
#include "ranks.h"

#define EXIT_USAGE 2

static const struct command *const commands[] = {
	&msm_command, &ntt_command, &prove_command, &convert_command, &bench_command,
};

static void print_overview(void)
{
	puts("Usage:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf(" gpusched %s %s\n", commands[i]->name, commands[i]->usage);
	puts("\nCompute for zero-knowledge proofs, under a claim on GPUs.\n\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf(" %-9s%s\n", commands[i]->name, commands[i]->summary);
	puts("\nCommands that compute take --gpus N and --backend auto|cuda|cpu.\n\n"
	     "Examples:\n"
	     " gpusched msm --curve bls12-381 points.txt scalars.txt\n"
	     " seq 8 | gpusched ntt --curve bn254 -\n"
	     " gpusched prove circuit.zkey witness.wtns proof.json public.json\n"
	     " gpusched bench --json\n\n"
	     "For a command's options, see 'gpusched COMMAND --help', or gpusched(1).");
}

static void print_help(const struct command *command)
{
	printf("Usage:\n gpusched %s %s\n\n%s\n\nOptions:\n", command->name, command->usage,
	       command->summary);
	options_print_help(command->bit);
	printf("\n%s\nFor more, see gpusched(1).\n", command->details);
}

/* Takes the first operand, if there is one, as the command. */
static int find_command(struct options *options, const struct command **command)
{
	if (options->operand_count && !strcmp(*options->operands, "help")) {
		options->help = true;
		options->operands++;
		options->operand_count--;
	}
	if (!options->operand_count)
		return options->help || options->version ? 0 : fail(EINVAL, "a command is missing");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(*options->operands, commands[i]->name)) {
			*command = commands[i];
			options->operands++;
			options->operand_count--;
			return 0;
		}
	}
	return fail(EINVAL, "unknown command '%s'", *options->operands);
}

static int check_usage(const struct options *options, const struct command *command)
{
	int extra = options->operand_count - command->operand_count;

	if (extra > 0 && command->repeated_operands)
		extra = -(extra % command->repeated_operands);
	if (extra)
		return fail(EINVAL, "too %s operands; usage: gpusched %s %s",
			    extra < 0 ? "few" : "many", command->name, command->usage);
	return options_check(options, command->bit, command->name);
}

static int usage_error(const struct command *command)
{
	say("%s", gpusched_last_error());
	fprintf(stderr, "Try 'gpusched %s%s--help' for more information.\n",
		command ? command->name : "", command ? " " : "");
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	struct options options;
	int error = 0;

	setlocale(LC_CTYPE, "");  /* for names in messages; numbers keep their point */
	signal(SIGXFSZ, SIG_IGN); /* a write error lets us remove the partial file */
	if (options_parse(&options, argc, argv) || find_command(&options, &command))
		return usage_error(command);

	if (options.version)
		printf("gpusched %s\n", gpusched_version());
	else if (!command)
		print_overview();
	else if (options.help)
		print_help(command);
	else if (check_usage(&options, command))
		return usage_error(command);
	else
		error = command->run(&options);

	if (error == FAILURE_IS_TOLD)
		return EXIT_FAILURE;
	if (error || close_stream(stdout, "standard output")) {
		say("%s", gpusched_last_error());
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
