// SPDX-License-Identifier: MIT
#include "progress.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>
#include "common/util.h"

#define SECOND_NS 1000000000
#define REDRAW_NS (SECOND_NS / 4)
#define LINE_WIDTH 50

static struct {
	bool enabled;
	bool running;
	uint64_t patience_ns;
	const char *step;
	size_t total;
	atomic_size_t done;
	sem_t ended;
	pthread_t thread;
} progress;

void progress_enable(bool always)
{
	/* A job in the background must not write over the shell's prompt. */
	progress.enabled = always || tcgetpgrp(STDERR_FILENO) == getpgrp();
	progress.patience_ns = always ? 0 : SECOND_NS;
}

static void draw(uint64_t elapsed_ns)
{
	char line[LINE_WIDTH + 1], percent[32] = "";

	if (progress.total)
		snprintf(percent, sizeof(percent), " %zu%%,", progress.done * 100 / progress.total);
	snprintf(line, sizeof(line), "%s:%s %u s", progress.step, percent,
		 (unsigned int)(elapsed_ns / SECOND_NS));
	fprintf(stderr, "\r%-*s", LINE_WIDTH, line);
}

static void *keep_drawing(void *unused)
{
	const uint64_t start = monotonic_ns();
	struct timespec next;
	bool drawn = false;

	do {
		const uint64_t now = monotonic_ns();

		if (now - start >= progress.patience_ns) {
			draw(now - start);
			drawn = true;
		}
		next.tv_sec = (time_t)((now + REDRAW_NS) / SECOND_NS);
		next.tv_nsec = (long)((now + REDRAW_NS) % SECOND_NS);
	} while (sem_clockwait(&progress.ended, CLOCK_MONOTONIC, &next));
	if (drawn)
		fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
	return unused;
}

atomic_size_t *progress_begin(const char *step, size_t total)
{
	if (!progress.enabled)
		return NULL;
	progress.step = step;
	progress.total = total;
	progress.done = 0;
	progress.running = !sem_init(&progress.ended, 0, 0) &&
			   !pthread_create(&progress.thread, NULL, keep_drawing, NULL);
	return &progress.done;
}

void progress_end(void)
{
	if (!progress.running)
		return;
	sem_post(&progress.ended);
	pthread_join(progress.thread, NULL);
	sem_destroy(&progress.ended);
	progress.running = false;
}
