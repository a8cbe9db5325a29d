/* SPDX-License-Identifier: MIT */
/*
 * The processes that run one command together: those of mpirun or of
 * $GPUSCHED_ADDRESSES, else this one alone. All make the same calls in the same order.
 */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include <gpusched/transfer.h>
#include "options.h"

/* From a command, in place of -errno: it failed, and has said why. */
#define FAILURE_IS_TOLD 1

struct verdict {
	int error;
	char message[1020];
};

struct ranks {
	struct gpusched_job *job;
	struct gpusched_channel *channel; /* NULL for a process alone */
	unsigned int rank;
	unsigned int count;
	struct verdict verdict; /* the first failure that all know of */
};

/* Joins the others and runs @work. If it fails anywhere, all fail and rank 0 says why. */
int ranks_run(const struct options *options, int (*work)(const struct options *, struct ranks *));

/* Waits for all, and gives each the same one of their errors, with its message. */
int ranks_agree(struct ranks *ranks, int error);

/* Agrees on @error, then refuses to go on unless all describe their work in the same words. */
int ranks_compare(struct ranks *ranks, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Gives each the @size bytes of every rank, in an array that the caller frees. */
int ranks_gather(struct ranks *ranks, const void *own, size_t size, void **all);

/* A rank may wait for cards, or compute, for any time. Its death is noticed all the same. */
void ranks_be_patient(struct gpusched_channel *channel);

/* Opens a file of which this rank will look at its own part alone. */
int ranks_open_input(const struct ranks *ranks, struct input *input, const char *path,
		     struct input_format format);
/* input_check(), with its progress shown. */
int check_with_progress(struct input *input);

#endif
