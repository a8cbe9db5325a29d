// SPDX-License-Identifier: MIT
#include "parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include "common/error.h"
#include "common/util.h"

#define MAX_THREADS 256

struct progress {
	const struct parallel_loop *loop;
	atomic_size_t next;
	/* The lock covers writes to the rest. */
	pthread_mutex_t lock;
	atomic_size_t end; /* the lowest index that failed, else the count */
	int error;
	char message[1024];
};

static void record_failure(struct progress *progress, size_t index, int error)
{
	pthread_mutex_lock(&progress->lock);
	if (index < progress->end) {
		progress->end = index;
		progress->error = error;
		snprintf(progress->message, sizeof(progress->message), "%s", gpusched_last_error());
	}
	pthread_mutex_unlock(&progress->lock);
}

static void *work(void *argument)
{
	struct progress *progress = argument;
	const struct parallel_loop *loop = progress->loop;
	size_t first;

	while ((first = atomic_fetch_add(&progress->next, loop->grain)) < progress->end) {
		size_t end = min_size(first + loop->grain, loop->count);

		for (size_t index = first; index < end; index++) {
			int error = loop->task(loop->context, loop->first + index);

			if (error) {
				record_failure(progress, index, error);
				return NULL;
			}
		}
		if (loop->done)
			*loop->done += end - first;
	}
	return NULL;
}

unsigned int core_count(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : CPU_COUNT(&cores);
}

int parallel_run(const struct parallel_loop *loop)
{
	struct progress progress = {
		.loop = loop,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.end = loop->count,
	};
	size_t wanted = min_size(loop->threads ? loop->threads : core_count(), MAX_THREADS);
	pthread_t helpers[MAX_THREADS];
	size_t started = 0;

	/* If a thread can't be had, the others do its share. */
	wanted = min_size(wanted, div_round_up(loop->count, loop->grain));
	while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, work, &progress))
		started++;
	work(&progress);
	while (started)
		pthread_join(helpers[--started], NULL);
	return progress.error ? fail(-progress.error, "%s", progress.message) : 0;
}
