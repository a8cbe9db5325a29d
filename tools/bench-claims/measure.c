// SPDX-License-Identifier: MIT
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "bench.h"

/* Long enough for a hand-over, and short enough not to queue behind a real proof. */
#define PATIENCE_SECONDS 10

static const cpu_set_t *allowed_cpus(void)
{
	static cpu_set_t allowed;

	if (!CPU_COUNT(&allowed))
		sched_getaffinity(0, sizeof(allowed), &allowed);
	return &allowed;
}

int cpu_count(void)
{
	return CPU_COUNT(allowed_cpus());
}

void pin(pid_t pid, int cpu_index)
{
	int skip = cpu_index % cpu_count();
	cpu_set_t one;

	CPU_ZERO(&one);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, allowed_cpus()) && skip-- == 0)
			CPU_SET(cpu, &one);
	if (sched_setaffinity(pid, sizeof(one), &one) != 0)
		err(1, "sched_setaffinity");
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

double percentile(double *samples, size_t count, double fraction)
{
	qsort(samples, count, sizeof(*samples), compare);
	return samples[(size_t)(fraction * (double)(count - 1))];
}

void check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, gpusched_last_error());
}

pid_t fork_helper(void)
{
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid == 0)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

void end_helper(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

/* Always the same one, so that claims contend however many the arbiter has. */
static uint32_t card;

uint32_t card_in_use(void)
{
	return card;
}

void use_card(uint32_t id)
{
	card = id;
}

struct gpusched_claim *claim_card(uint32_t flags, bool wait)
{
	struct gpusched_claim_options options = {
		.size = sizeof(options), .flags = flags, .candidates = &card, .candidate_count = 1
	};
	struct gpusched_claim *claim;

	if (!wait) {
		check(gpusched_claim_submit(&options, &claim), "submit");
		return claim;
	}
	check(gpusched_claim_acquire(&options, gpusched_deadline_after(PATIENCE_SECONDS), &claim),
	      "claim");
	return claim;
}

int lock_baseline_file(void)
{
	static char path[4096];
	int fd;

	if (!path[0])
		snprintf(path, sizeof(path), "%s/baseline.lock", getenv("TMPDIR"));
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || flock(fd, LOCK_EX) != 0)
		err(1, "%s", path);
	return fd;
}

void print_row(const char *work, const struct setting *setting, double ours, const char *peer,
	       double theirs, double target)
{
	printf("| %s | %s | %.2f | %s | %.2f | %.2f | ", work, setting->name, ours / 1e3, peer,
	       theirs / 1e3, ours / theirs);
	if (target > 0)
		printf("%g: %s |\n", target, ours <= target * theirs ? "met" : "MISSED");
	else
		puts("|");
}

void ignore_event(struct gs_core *core __attribute__((unused)),
		  const struct gs_event *event __attribute__((unused)))
{
}
