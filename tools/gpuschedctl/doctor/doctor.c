// SPDX-License-Identifier: MIT
/* Runs the checks, which change nothing, and prints what they find. */
#include "doctor.h"

#include <stdarg.h>
#include <string.h>
#include "../table.h"

#define INDENT 9

static const struct {
	const char *name;
	enum colour colour;
} verdicts[] = {
	[FINE] = { "ok", GREEN }, [NOTE] = { "note", YELLOW }, [PROBLEM] = { "problem", RED }
};

struct text in_sysroot(const struct doctor *doctor, const char *path)
{
	struct text full = { "" };

	text_append(&full, "%s%s", doctor->sysroot, path);
	return full;
}

/* Breaks only at spaces, so that paths stay whole. */
static void print_wrapped(char *text, size_t columns)
{
	size_t used = INDENT;

	for (char *word; (word = strsep(&text, " "));) {
		if (used > INDENT && used + 1 + text_width(word) > columns) {
			printf("\n%*s", INDENT, "");
			used = INDENT;
		}
		printf("%s%s", used > INDENT ? " " : "", word);
		used += (used > INDENT) + text_width(word);
	}
	putchar('\n');
}

static void print_finding(enum verdict verdict, const char *message, const char *fix)
{
	struct screen screen = standard_screen();
	struct text safe = text_safe(message), steps = { "" };
	char *rest = steps.s;

	screen_put(&screen, verdicts[verdict].colour, verdicts[verdict].name);
	printf("%*s", INDENT - (int)strlen(verdicts[verdict].name), "");
	print_wrapped(safe.s, screen.columns);
	if (!fix)
		return;
	text_append(&steps, "%s", fix);
	for (char *step; (step = strsep(&rest, "\n"));)
		printf("%*s%s\n", INDENT, step == steps.s ? "fix: " : "", text_safe(step).s);
}

void report(struct doctor *doctor, enum verdict verdict, const char *fix, const char *format, ...)
{
	struct text message;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message.s, sizeof(message.s), format, arguments);
	va_end(arguments);
	doctor->problems += verdict == PROBLEM;
	if (doctor->findings)
		json_array_append_new(doctor->findings,
				      json_pack("{ss ss so so}", "topic", doctor->topic, "verdict",
						verdicts[verdict].name, "message",
						json_text(message.s), "fix",
						fix ? json_text(fix) : json_null()));
	else
		print_finding(verdict, message.s, fix);
}

static int doctor_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'J' },
		{ "sysroot", required_argument, NULL, 's' },
		HELP_OPTION,
		{},
	};
	struct doctor doctor = { .sysroot = "" };
	struct gpusched_arbiter *arbiter;

	for (int option; (option = next_option(argc, argv, ":hJs:", options)) != -1;) {
		if (option == 's')
			doctor.sysroot = optarg;
		else if (!doctor.findings)
			doctor.findings = json_array();
	}
	take_no_arguments(argc, argv);
	check_module(&doctor);
	arbiter = check_arbiter(&doctor);
	check_cards(&doctor, arbiter);
	gpusched_arbiter_close(arbiter);
	if (doctor.findings)
		print_json(doctor.findings, false);
	return doctor.problems ? 1 : 0;
}

const struct command doctor_command = {
	"doctor",
	"find what is wrong with the install, and print the fix",
	"[OPTION]...\n"
	"Check the module, the arbiter, your access, the driver, the cards, the\n"
	"configuration and the lock files. It changes nothing, and exits with 1 if it\n"
	"finds a problem.\n\n"
	"  -J, --json          the findings, for programs\n"
	"  -s, --sysroot DIR   look for the kernel's and the module's files below DIR\n\n"
	"Example:\n"
	"  sudo -u prover gpuschedctl doctor\n",
	doctor_main,
};
