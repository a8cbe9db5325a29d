/* SPDX-License-Identifier: MIT */
/*
 * What the host and the MSM's kernels share. docs/algorithms.md has the steps.
 *
 * A scalar is cut into signed digits, one for each window. A digit d puts its
 * point, negated if d < 0, in bucket |d| - 1 of the window's set of buckets.
 * A bucket's key is set * 2^bucket_bits + bucket.
 */
#ifndef KERNELS_MSM_PARAMS_H
#define KERNELS_MSM_PARAMS_H

#include <stdint.h>

#define MSM_NEGATE 0x80000000u /* in digits and entries */
#define MSM_NO_DIGIT 0xffffffffu

#define MSM_SORT_THREADS 256
#define MSM_DIGITS_PER_THREAD 8
#define MSM_BUCKET_THREADS 512
#define MSM_CURVE_THREADS 128
#define MSM_MAX_TASK_LENGTH 255
/* Wider merges need fewer launches, and each takes longer. */
#define MSM_MERGE_WIDTH 4

/* A bucket with more entries than one task may take. Each part is a task. */
struct msm_split_bucket {
	uint32_t key;
	uint32_t first_part;
};

/* Zero before each piece. */
struct msm_totals {
	/* Split buckets above their parts: one addition gives both, so first_part ascends. */
	unsigned long long splits_and_parts;
	uint32_t entries;
	uint32_t whole_buckets;
	uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	uint32_t placed_of_length[MSM_MAX_TASK_LENGTH + 1];
};

struct msm_params {
	/* This piece's terms. */
	const void *points;
	const void *scalars;
	uint32_t count;
	uint32_t montgomery;

	uint32_t scalar_bits; /* window w starts at bit w * scalar_bits / sets */
	uint32_t sets;
	uint32_t bucket_bits;
	uint32_t row_length; /* count, rounded up to MSM_DIGITS_PER_THREAD */
	uint32_t slice_bits; /* a set's entries are placed in 2^slice_bits sweeps */
	uint32_t task_length;
	uint32_t first_piece; /* the buckets are still empty */
	uint32_t level;	      /* of a merge or a fold */

	uint32_t *digits;  /* [window][row_length]: bucket and sign */
	uint32_t *entries; /* grouped by bucket: point and sign */
	uint32_t *lengths; /* [key] */
	uint32_t *ends;	   /* [key]: where its next entry goes */
	uint32_t *order;   /* keys of the whole buckets, longest first */
	struct msm_split_bucket *splits;
	struct msm_totals *totals;
	void *parts;	/* XYZZ */
	void *buckets;	/* XYZZ, [key] */
	void *bit_sums; /* XYZZ, [set][1 + bucket_bits]: all buckets, then those with each bit */
};

/* Sums the bit lengths of @samples scalars, @step apart. One block runs it. */
struct msm_census_params {
	const void *scalars;
	uint32_t *bits;
	uint32_t samples;
	uint32_t step;
	uint32_t montgomery;
};

#endif
