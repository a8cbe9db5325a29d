/* SPDX-License-Identifier: MIT */
/* What the two benchmarks of rounds share. */
#ifndef BENCH_ROUNDS_BENCH_H
#define BENCH_ROUNDS_BENCH_H

#include <gpusched/transfer.h>
#include <stdio.h>
#include <stdlib.h>
#include "common/util.h"

static inline void check(int error)
{
	if (!error)
		return;
	fprintf(stderr, "bench-rounds: %s\n", gpusched_last_error());
	exit(1);
}

static inline void require(bool condition, const char *complaint)
{
	if (condition)
		return;
	fprintf(stderr, "bench-rounds: %s\n", complaint);
	exit(1);
}

static inline int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

static inline void fill(uint64_t *words, size_t bytes, uint64_t seed)
{
	for (size_t i = 0; i < bytes / sizeof(*words); i++)
		words[i] = seed * 0x9e3779b97f4a7c15 + i;
}

static inline void require_filled(const uint64_t *words, size_t bytes, uint64_t seed)
{
	for (size_t i = 0; i < bytes / sizeof(*words); i++)
		require(words[i] == seed * 0x9e3779b97f4a7c15 + i, "wrong bytes arrived");
}

static inline const char *verdict(bool met)
{
	return met ? "met" : "MISSED";
}

#endif
