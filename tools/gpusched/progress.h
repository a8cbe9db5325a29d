/* SPDX-License-Identifier: MIT */
/* A line on standard error that shows a step which has run for a while, and is then erased. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Shows steps from now on: at once if @always, else on a terminal and after a second. */
void progress_enable(bool always);

/*
 * Gives the count of what is done, for any thread to add to; or NULL if nothing is
 * shown. With a @total of 0, only the time is. Say nothing until the step has ended.
 */
atomic_size_t *progress_begin(const char *step, size_t total);
void progress_end(void);

#endif
