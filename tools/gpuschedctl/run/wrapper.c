// SPDX-License-Identifier: MIT
/* The process that the caller started. Killing it costs the command nothing. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "../ctl.h"
#include "../process.h"
#include "common/util.h"
#include "run.h"

void relayed_signals(sigset_t *set)
{
	static const int signals[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM,   SIGALRM,
				       SIGUSR1, SIGUSR2, SIGPWR,  SIGVTALRM, SIGCHLD };

	sigemptyset(set);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(set, signals[i]);
	for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
		sigaddset(set, signal);
}

void exit_like(int status)
{
	sigset_t fatal;

	if (WIFEXITED(status))
		exit(WEXITSTATUS(status));
	prctl(PR_SET_DUMPABLE, 0); /* our core would overwrite the command's */
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(WTERMSIG(status));
	exit(128 + WTERMSIG(status)); /* a container's first process can't signal itself */
}

/* The terminal sends these to its whole foreground group, and one Ctrl-C must count once. */
static bool came_from_keyboard(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL &&
	       (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

/* Orphans are ours to reap too, as a container's first process or as a subreaper. */
static bool reap(pid_t supervisor, int *status)
{
	for (pid_t child; (child = waitpid(-1, status, WNOHANG)) > 0;)
		if (child == supervisor)
			return true;
	return false;
}

/* If the supervisor was killed, its claim has ended, so nothing may go on using the cards. */
static void end_orphans(void)
{
	while (signal_descendants(SIGKILL)) {
		usleep(10000);
		while (waitpid(-1, NULL, WNOHANG) > 0)
			;
	}
}

static noreturn void relay(pid_t supervisor, const sigset_t *signals)
{
	bool granted = false;
	siginfo_t info;
	int status;

	while (!reap(supervisor, &status)) {
		if (sigwaitinfo(signals, &info) < 0 || info.si_signo == SIGCHLD)
			continue;
		/* Any sooner, we would adopt a broker that the supervisor started on demand. */
		if (info.si_signo == SIGNAL_GRANTED && info.si_pid == supervisor)
			granted = !prctl(PR_SET_CHILD_SUBREAPER, 1);
		else if (!came_from_keyboard(&info))
			kill(supervisor, info.si_signo);
	}
	if (granted && WIFSIGNALED(status))
		end_orphans();
	exit_like(status);
}

void wrap(struct run *run)
{
	pid_t wrapper = getpid(), supervisor;
	sigset_t signals;

	signal(SIGCHLD, SIG_DFL); /* if the caller ignores it, exit statuses are thrown away */
	spare_present_children();
	relayed_signals(&signals);
	sigaddset(&signals, SIGNAL_GRANTED);
	sigprocmask(SIG_BLOCK, &signals, &run->callers_mask);
	supervisor = fork();
	if (supervisor < 0)
		die("can't start the supervisor: %m");
	if (!supervisor)
		supervise(run, wrapper);
	relay(supervisor, &signals);
}
