/* SPDX-License-Identifier: MIT */
/* What all of gpuschedctl's commands share. A command's failure ends the program. */
#ifndef CTL_CTL_H
#define CTL_CTL_H

#include <getopt.h>
#include <gpusched/arbiter.h>
#include <jansson.h>
#include <stdnoreturn.h>

struct command {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(int argc, char **argv);
};

extern const struct command run_command, renew_command, status_command, top_command, watch_command,
	metrics_command, scan_command, group_command, reserve_command, drain_command,
	resume_command, remove_command, evict_command, doctor_command, cdi_command;

extern const struct command *current_command;

/* The exit status of die() and refuse(), which `run` sets apart from its command's. */
extern int failure_status, usage_status;

/* These escape the whole message, and write it to standard error as one line. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Dies with the library's message if @result is negative, and otherwise gives it back. */
int check(int result);
/* The same, for the value of an option or argument. */
void check_value(const char *name, int result);
void *check_allocation(void *memory);

#define HELP_OPTION                                                                                \
	{                                                                                          \
		"help", no_argument, NULL, 'h'                                                     \
	}

/* getopt_long(), but it deals with --help and with mistakes. Start @letters with ":h" or "+:h". */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
void take_no_options(int argc, char **argv);
/* Reads the options of a command that has only --json, and no arguments. */
bool take_json_option(int argc, char **argv);
void take_no_arguments(int argc, char **argv);

/* Opens the host's arbiter, and starts a broker if there is none. */
struct gpusched_arbiter *open_arbiter(void);
/* "module" or "broker". */
const char *arbiter_kind(const struct gpusched_arbiter *arbiter);

/* A `run` serves the cards that it was granted from a folder whose name starts so. */
#define RUN_FOLDER_PREFIX "gpusched-run."
bool is_private_broker(const struct gpusched_arbiter *arbiter);

json_t *json_text(const char *raw);
json_t *json_cards(const struct gpusched_card_set *set);
/* Prints and frees @value. */
void print_json(json_t *value, bool one_line);

#endif
