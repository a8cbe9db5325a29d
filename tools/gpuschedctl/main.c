// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "common/util.h"
#include "ctl.h"

static const struct command *const commands[] = {
	&status_command,  &run_command,	   &renew_command, &top_command,     &watch_command,
	&metrics_command, &scan_command,   &group_command, &reserve_command, &drain_command,
	&resume_command,  &remove_command, &evict_command, &doctor_command,  &cdi_command,
};

static void print_help(void)
{
	puts("Usage: gpuschedctl [COMMAND] [OPTION]...\n"
	     "Run commands on claimed GPUs, and see and change who has which card.\n\n"
	     "Commands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
	puts("\nExamples:\n"
	     "  gpuschedctl                            who has which card\n"
	     "  gpuschedctl run --gpus 2 -- ./prover   wait for two cards, and prove\n"
	     "  gpuschedctl run --help                 a command's options\n\n"
	     "$GPUSCHED_SOCKET names a broker to use in place of the host's arbiter.");
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	refuse("unknown command '%s'", name);
}

/* Output that didn't reach a full disk must not pass for written. */
static void check_output(void)
{
	if (fflush(stdout) || ferror(stdout)) {
		say("can't write the output: %s", strerror(errno));
		_exit(failure_status);
	}
}

/* Otherwise a claim's socket could get the number of a closed stream, and our messages with it. */
static void plug_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
}

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";

	plug_closed_streams();
	setlocale(LC_CTYPE, "");
	atexit(check_output);
	if (!strcmp(first, "--version") || !strcmp(first, "-V")) {
		printf("gpuschedctl %s\n", GPUSCHED_VERSION);
		return 0;
	}
	if (!strcmp(first, "help") && argc > 2) {
		current_command = find_command(argv[2]);
		return current_command->run(2, (char *[]){ argv[2], "--help", NULL });
	}
	if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help")) {
		print_help();
		return 0;
	}
	if (*first == '-') {
		current_command = &status_command;
		return current_command->run(argc, argv);
	}
	current_command = find_command(first);
	return current_command->run(argc - 1, argv + 1);
}
