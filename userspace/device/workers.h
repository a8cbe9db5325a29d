/* SPDX-License-Identifier: MIT */
/* A pool of threads for parallel loops, which may nest and come from several threads. */
#ifndef DEVICE_WORKERS_H
#define DEVICE_WORKERS_H

#include <stddef.h>

#define MAX_WORKERS 1024

struct workers;

/* @count includes the caller of a loop; 0 means one for each core that the process may use. */
int workers_start(unsigned int count, struct workers **workers);
void workers_stop(struct workers *workers);
unsigned int workers_count(const struct workers *workers);

/* Runs task(context, 0 .. count - 1) on at most @width threads, the caller's among them. */
void workers_run(struct workers *workers, unsigned int width, size_t count,
		 void (*task)(void *context, size_t index), void *context);

#endif
