/* SPDX-License-Identifier: MIT */
#ifndef BENCH_MEMORY_BENCH_H
#define BENCH_MEMORY_BENCH_H

#include <gpusched/claim.h>
#include <gpusched/memory.h>
#include <stdio.h>
#include "common/util.h"

struct bench {
	unsigned int shrink; /* large sizes are divided by 2^shrink */
	struct gpusched_claim *claim;
	struct gpusched_runtime *runtime;
	struct gpusched_stream *stream;
	bool on_gpu;
};

/* These exit when a call fails. */
void must(int err);
void must_cuda(int result);
void *must_have(void *pointer);

void bench_open(struct bench *bench, uint32_t claim_flags);
void bench_close(struct bench *bench);
/* A function of the driver that the library doesn't use, or NULL. */
void *driver_function(const char *symbol);

/* Sorts @values. */
double median(double *values, size_t count);
const char *verdict(bool met);

void bench_allocation(struct bench *bench);
void bench_trace(struct bench *bench);
void bench_copies(struct bench *bench);
void bench_sweep(struct bench *bench);
void bench_urgent(struct bench *bench);

#endif
