/* SPDX-License-Identifier: MIT */
/* Threads for work that comes before a claim, and so before any runtime. */
#ifndef CLI_PARALLEL_H
#define CLI_PARALLEL_H

#include <stdatomic.h>
#include <stddef.h>

struct parallel_loop {
	size_t first;
	size_t count;
	size_t grain;	      /* indices that a thread takes at a time */
	unsigned int threads; /* 0 for one a core */
	int (*task)(void *context, size_t index);
	void *context;
	atomic_size_t *done; /* counts the indices that are done, unless it is NULL */
};

/* Gives 0, or the error and message of the lowest index that failed, whatever the timing. */
int parallel_run(const struct parallel_loop *loop);

unsigned int core_count(void);

#endif
