// SPDX-License-Identifier: MIT
#include "ctl.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "text.h"

const struct command *current_command;
int failure_status = 1, usage_status = 2;

static void say_list(const char *format, va_list arguments)
{
	struct text message;

	vsnprintf(message.s, sizeof(message.s), format, arguments);
	fflush(stdout);
	fprintf(stderr, "gpuschedctl: %s\n", text_safe(message.s).s);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
	exit(failure_status);
}

void refuse(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
	if (current_command)
		fprintf(stderr, "Try 'gpuschedctl %s --help'.\n", current_command->name);
	else
		fprintf(stderr, "Try 'gpuschedctl --help'.\n");
	exit(usage_status);
}

int check(int result)
{
	if (result < 0)
		die("%s", gpusched_last_error());
	return result;
}

void check_value(const char *name, int result)
{
	if (result < 0)
		refuse("%s: %s", name, gpusched_last_error());
}

void *check_allocation(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int before = optind;
	int option = getopt_long(argc, argv, letters, options, NULL);

	if (option == 'h') {
		printf("Usage: gpuschedctl %s %s", current_command->name, current_command->help);
		exit(0);
	}
	if (option == ':')
		refuse("%s needs a value", argv[optind - 1]);
	if (option == '?' && optind > before && !strncmp(argv[optind - 1], "--", 2))
		refuse("unknown option %s", argv[optind - 1]);
	if (option == '?')
		refuse("unknown option -%c", optopt);
	return option;
}

void take_no_options(int argc, char **argv)
{
	static const struct option options[] = { HELP_OPTION, {} };

	next_option(argc, argv, ":h", options);
}

bool take_json_option(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'J' },
						 HELP_OPTION,
						 {} };
	bool json = false;

	while (next_option(argc, argv, ":hJ", options) != -1)
		json = true;
	take_no_arguments(argc, argv);
	return json;
}

void take_no_arguments(int argc, char **argv)
{
	if (optind < argc)
		refuse("unexpected argument '%s'", argv[optind]);
}

struct gpusched_arbiter *open_arbiter(void)
{
	struct gpusched_arbiter *arbiter;

	check(gpusched_arbiter_open(NULL, GPUSCHED_START_BROKER, &arbiter));
	if (gpusched_arbiter_is_on_demand(arbiter))
		say("this host has no arbiter, so this is a broker for your user alone");
	return arbiter;
}

const char *arbiter_kind(const struct gpusched_arbiter *arbiter)
{
	return gpusched_arbiter_is_module(arbiter) ? "module" : "broker";
}

bool is_private_broker(const struct gpusched_arbiter *arbiter)
{
	return strstr(gpusched_arbiter_path(arbiter), "/" RUN_FOLDER_PREFIX);
}

json_t *json_text(const char *raw)
{
	return json_string(text_utf8(raw).s);
}

json_t *json_cards(const struct gpusched_card_set *set)
{
	json_t *list = json_array();

	for (uint32_t i = 0; i < set->count; i++)
		json_array_append_new(list, json_integer(set->ids[i]));
	return list;
}

void print_json(json_t *value, bool one_line)
{
	/* In ASCII, the output is also safe on a terminal. */
	json_dumpf(check_allocation(value), stdout,
		   JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) | JSON_INDENT(one_line ? 0 : 2));
	putchar('\n');
	json_decref(value);
}
