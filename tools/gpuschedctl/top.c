// SPDX-License-Identifier: MIT
/* The status, live, on the terminal's alternate screen. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>
#include "common/util.h"
#include "ctl.h"
#include "parse.h"
#include "timeline.h"

#define ENTER_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_SCREEN "\033[?25h\033[?1049l"
#define SHORTEST_STEP_NS 50000000

struct top {
	struct gpusched_arbiter *arbiter;
	struct survey *survey;
	struct text trouble; /* why the survey is out of date */
	struct timeline timeline;
	uint64_t frames; /* how many to print; 0 to go on */
	size_t first_line, page;
};

static struct termios saved_modes;
static bool on_screen, has_keyboard;

static void leave_screen(void)
{
	if (!on_screen)
		return;
	on_screen = false;
	fputs(LEAVE_SCREEN, stdout);
	fflush(stdout);
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_modes);
}

static void enter_screen(void)
{
	has_keyboard = !tcgetattr(STDIN_FILENO, &saved_modes);
	if (has_keyboard) {
		struct termios modes = saved_modes;

		modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
		modes.c_cc[VMIN] = 1;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
	fputs(ENTER_SCREEN, stdout);
	on_screen = true;
}

/* A broker may be restarting, so after the first look a failure only leaves the view stale. */
static void look(struct top *top)
{
	struct survey *survey = top->survey ? survey_read(top->arbiter) : survey_take(top->arbiter);

	top->trouble.s[0] = '\0';
	if (!survey) {
		text_append(&top->trouble, "%s", gpusched_last_error());
		return;
	}
	if (top->survey)
		survey_free(top->survey);
	top->survey = survey;
	timeline_record(&top->timeline, survey);
}

static void show_frame(const struct top *top, const struct screen *screen)
{
	if (top->trouble.s[0])
		screen_line(screen, RED, "Out of date: %s", top->trouble.s);
	show_summary(top->survey, screen);
	timeline_show(&top->timeline, screen);
	show_claims(top->survey, screen);
	show_cards(top->survey, screen);
}

static void draw(struct top *top)
{
	struct screen screen = standard_screen();
	size_t size, count = 0, row = 1;
	struct winsize window = { 0 };
	char *frame, *rest;

	screen.out = check_allocation(open_memstream(&frame, &size));
	show_frame(top, &screen);
	fclose(screen.out);
	for (size_t i = 0; i < size; i++)
		count += frame[i] == '\n';
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	top->page = (window.ws_row > 1 ? window.ws_row : 24) - 1;
	top->first_line = min_size(top->first_line, max_size(count, top->page) - top->page);
	rest = frame;
	for (size_t i = 0; row <= top->page; i++) {
		const char *line = rest ? strsep(&rest, "\n") : "";

		if (i >= top->first_line)
			printf("\033[%zuH\033[2K%s", row++, line);
	}
	printf("\033[%zuH\033[2K", row);
	if (count > top->page)
		printf("%zu-%zu of %zu lines; arrows scroll; ", top->first_line + 1,
		       top->first_line + top->page, count);
	printf("q quits");
	fflush(stdout);
	free(frame);
}

/* These two give false to quit. */
static bool take_keys(struct top *top)
{
	char keys[32] = "";

	if (read(STDIN_FILENO, keys, sizeof(keys) - 1) <= 0 || strchr(keys, 'q'))
		return false;
	if (strchr(keys, 'j') || strstr(keys, "[B"))
		top->first_line++;
	else if (strchr(keys, 'k') || strstr(keys, "[A"))
		top->first_line -= min_size(top->first_line, 1);
	else if (strchr(keys, ' ') || strstr(keys, "[6~"))
		top->first_line += top->page;
	else if (strstr(keys, "[5~"))
		top->first_line -= min_size(top->first_line, top->page);
	return true;
}

static bool take_signal(int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo == SIGTSTP) {
		leave_screen();
		raise(SIGSTOP);
		enter_screen();
	}
	return info.ssi_signo == SIGTSTP || info.ssi_signo == SIGWINCH;
}

/* Before NVML starts threads, which would otherwise take these signals. */
static int catch_signals(void)
{
	static const int caught[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static void run_live(struct top *top)
{
	struct pollfd ready[] = { { catch_signals(), POLLIN, 0 }, { -1, POLLIN, 0 } };
	uint64_t next = monotonic_ns() + top->timeline.step_ns;

	look(top);
	atexit(leave_screen);
	enter_screen();
	ready[1].fd = has_keyboard ? STDIN_FILENO : -1;
	do {
		uint64_t now = monotonic_ns();

		if (now >= next) {
			look(top);
			next = now + top->timeline.step_ns;
		}
		draw(top);
		poll(ready, ARRAY_SIZE(ready), (int)div_round_up(next - now, 1000000));
	} while ((!ready[0].revents || take_signal(ready[0].fd)) &&
		 (!ready[1].revents || take_keys(top)));
}

static void run_batch(struct top *top)
{
	struct screen screen = standard_screen();

	for (uint64_t frame = 0; (!top->frames || frame < top->frames) && !fflush(stdout);
	     frame++) {
		if (frame) {
			poll(NULL, 0, (int)(top->timeline.step_ns / 1000000));
			putchar('\n');
		}
		look(top);
		show_frame(top, &screen);
	}
}

static int top_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "delay", required_argument, NULL, 'd' },
		{ "iterations", required_argument, NULL, 'n' },
		HELP_OPTION,
		{},
	};
	static struct top top;
	uint64_t *step = &top.timeline.step_ns;

	*step = 1000000000;
	for (int option; (option = next_option(argc, argv, ":hd:n:", options)) != -1;) {
		if (option == 'd')
			check_value("--delay", parse_duration(optarg, step));
		else
			check_value("--iterations",
				    parse_number(optarg, 1, UINT64_MAX, &top.frames));
	}
	take_no_arguments(argc, argv);
	if (*step < SHORTEST_STEP_NS || *step > 3600 * 1000000000ULL)
		refuse("--delay: it must be between 50ms and 1h");
	top.arbiter = open_arbiter();
	if (!top.frames && isatty(STDOUT_FILENO))
		run_live(&top);
	else
		run_batch(&top);
	return 0;
}

const struct command top_command = {
	"top",
	"a live view, with a timeline for each card",
	"[OPTION]...\n"
	"Show the status live, below a timeline for each card. q quits.\n\n"
	"  -d, --delay SECONDS   the time between looks, and for a column (default: 1)\n"
	"  -n, --iterations N    print N views one after another, and end\n\n"
	"Example:\n"
	"  gpuschedctl top -d 10\n",
	top_main,
};
