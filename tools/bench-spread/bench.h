/* SPDX-License-Identifier: MIT */
#ifndef BENCH_SPREAD_BENCH_H
#define BENCH_SPREAD_BENCH_H

#include <gpusched/claim.h>
#include <gpusched/spread.h>
#include <stdio.h>
#include "common/util.h"

#define CURVE GPUSCHED_BLS12_381
/* The count of logical devices that the targets are for. */
#define DEVICES 4
#define REPEATS 5

struct bench {
	struct gpusched_claim *claim;
	bool on_gpu;
	unsigned int shrink; /* sizes are divided by 2^shrink */
};

/* These exit when a call fails, or results differ. */
void must(int error);
void must_equal(const void *a, const void *b, size_t size, const char *what);
void *allocate(size_t size);

struct gpusched_runtime *open_runtime(const struct bench *bench, unsigned int devices,
				      size_t budget);

/* The median of REPEATS calls, after one that warms up. */
double milliseconds(void (*call)(void *context), void *context);

/* Prints a row of the table. A @target of 0 means none. */
void print_row(const struct bench *bench, const char *work, unsigned int log_size, double one,
	       double many, double target);

/* What the model needs: one card's times, by log2 of the count of cards. */
#define MODEL_ROWS 7
struct measures {
	double msm_part[MODEL_ROWS];
	double ntt_all_parts[MODEL_ROWS];
	unsigned int msm_log_size;
	unsigned int ntt_log_size;
};

void bench_msm(const struct bench *bench, struct measures *measures);
void bench_ntt(const struct bench *bench, struct measures *measures);
void bench_ntt_past_budget(const struct bench *bench);

#endif
