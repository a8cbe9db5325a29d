/* SPDX-License-Identifier: MIT */
/* Running kernels on the calling thread, one launch at a time. */
#ifndef CUDASIM_BLOCK_H
#define CUDASIM_BLOCK_H

#include <stdbool.h>

#include "kernel_abi.h"

#define MAX_BLOCK_THREADS 1024
#define MAX_SHARED_BYTES 232448
#define POISON 0xa5

struct grid {
	const struct cudasim_kernel *kernel;
	const void *params;
	struct cudasim_index size, block_size;
	unsigned int shared_bytes;
	bool reversed; /* run the last block and the last thread first */
};

/* Runs the block that cudasim_position names. Gives NULL, or the reason why it stopped. */
const char *block_run(const struct grid *grid);

/* Runs every block. A failure is described on stderr. */
bool grid_run(const struct grid *grid);

/* Gives @size bytes that end at a page which faults, and are never freed; or NULL. */
void *guarded_alloc(size_t size);

#endif
