/* SPDX-License-Identifier: MIT */
/* What the host and the kernel for an NTT's columns share. */
#ifndef KERNELS_SPREAD_PARAMS_H
#define KERNELS_SPREAD_PARAMS_H

#include <stdint.h>

#define COLUMN_THREADS 128
/* More levels in a launch save passes over memory, and double a thread's registers each. */
#define COLUMN_MAX_LEVELS 3

struct column_params {
	/* Entry 2^level + block is the twiddle of that block of rows. */
	uint64_t twiddles[1 << COLUMN_MAX_LEVELS][4];
	void *values; /* 2^levels packed rows */
	uint64_t width;
	uint32_t levels;
	uint32_t transposed;
	uint32_t trivial; /* a bit for each twiddle that is 1 */
};

#endif
