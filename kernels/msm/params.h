/* SPDX-License-Identifier: MIT */
/*
 * What the host and the MSM's kernels share. docs/algorithms.md has the steps.
 *
 * Table t holds each point times 2^(t span); table 0 is the points themselves.
 * A scalar is cut into a span for each table, and a span into windows, each with
 * a signed digit. A digit d puts its table's point, negated if d < 0, in bucket
 * |d| - 1 of a set. There is a set for each window of each sum of a batch.
 * Halved scalars have two tables as well, but the second comes from endomorphism.cuh.
 * If many terms of a single sum have one common scalar, a last set only adds up
 * their points, and the host multiplies.
 *
 * A bucket's low bits are its partition, and the rest its bin. Its key, which is
 * its place in memory, is its set, partition and bin, from the top down.
 */
#ifndef KERNELS_MSM_PARAMS_H
#define KERNELS_MSM_PARAMS_H

#include <stdint.h>

#define MSM_NEGATE 0x80000000u /* in digits and entries */
#define MSM_NO_ENTRY 0xffffffffu

#define MSM_SCALAR_THREADS 256
#define MSM_SORT_THREADS 512
#define MSM_CURVE_THREADS 128
/* Blocks on a multiprocessor, by the base field's bytes. One more would spill registers. */
#define MSM_CURVE_BLOCKS(field_bytes) ((field_bytes) > 32 ? 2 : 3)
/* Coordinates that a task of each kernel waits for in shared memory. */
#define MSM_ACCUMULATE_SLOTS 2
#define MSM_HEAD_SLOTS 6
/* Longer tiles give longer runs to read, and need more registers and shared memory. */
#define MSM_TILE_BITS 13
#define MSM_TILE (1u << MSM_TILE_BITS)
/* About this many entries of a crowded partition go to each block. */
#define MSM_SLICE_ENTRIES 32768
#define MSM_MAX_TASK_LENGTH 255
/* Wider merges need fewer launches, and each takes longer. */
#define MSM_MERGE_WIDTH 4

/* A bucket with more entries than one task may take. Each part is a task. */
struct msm_split_bucket {
	uint32_t key;
	uint32_t first_part;
};

/* Part of a partition that is too long for one block's shared memory. */
struct msm_slice {
	uint32_t partition; /* counted through all sets */
	uint32_t first_tile;
	uint32_t end_tile;
};

/* Zero before each piece. */
struct msm_totals {
	/* Split buckets above their parts: one addition gives both, so first_part ascends. */
	unsigned long long splits_and_parts;
	uint32_t entries;
	uint32_t slices;
	uint32_t whole_buckets;
	uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	uint32_t placed_of_length[MSM_MAX_TASK_LENGTH + 1];
	/* Column j has entry j of the first tasks, for affine additions. An empty one ends them. */
	uint32_t column_length[MSM_MAX_TASK_LENGTH + 1];
	uint32_t column_start[MSM_MAX_TASK_LENGTH + 1];
};

struct msm_params {
	/* This piece's terms. */
	const void *points;
	const void *scalars; /* [sum][count] */
	uint32_t count;
	uint32_t sums;
	uint32_t montgomery;
	uint32_t has_common;
	uint32_t common[8]; /* as it lies among the scalars */
	uint32_t halved;
	uint32_t tables;
	uint32_t table_stride; /* in points */

	uint32_t span; /* window w starts at its bit w * span / windows */
	uint32_t windows;
	uint32_t sets;
	uint32_t bucket_bits;
	uint32_t partition_bits;
	uint32_t staged_entries; /* the most of a partition that fit in shared memory */
	uint32_t task_length;	 /* the longest bucket that stays whole */
	uint32_t part_length;
	uint32_t most_heads;   /* tasks that may start with affine additions; a multiple of 32 */
	uint32_t least_column; /* with fewer tasks, an inversion isn't shared enough */
	uint32_t bucket_words; /* of 16 bytes */
	uint32_t first_piece;  /* the buckets are still empty */
	uint32_t level;	       /* of a merge or a fold */

	uint32_t *digits; /* [set][table][count]: bucket and sign, until sorted; then the columns */
	uint16_t *run_starts; /* [tile][partition], and the tile's end */
	uint32_t *entries;    /* grouped by bucket: point and sign */
	uint32_t *lengths;    /* [key] */
	uint32_t *starts;     /* [key]: its first entry */
	uint32_t *order;      /* keys of the whole buckets, longest first */
	struct msm_split_bucket *splits;
	struct msm_slice *slices;
	struct msm_totals *totals;
	uint32_t *head_lengths; /* [task]: how many of its first entries are in its head */
	void *head_x, *head_y;	/* [task], striped: their affine sum */
	void *prefixes; /* [task], striped: the product of the denominators before its own */
	void *parts;	/* XYZZ */
	void *buckets;	/* XYZZ, [key] */
	void *bit_sums; /* XYZZ, [set][1 + bucket_bits]: all buckets, then those with each key bit
			 */
};

/* Collects a scalar for each thread, @step apart. */
struct msm_sample_params {
	const void *scalars;
	void *samples;
	uint32_t step;
};

struct msm_image_params {
	const void *points;
	void *tables; /* [2][count] */
	uint32_t count;
	uint32_t degree;
};

/* destination[i] = 2^doublings source[i], both affine. */
struct msm_multiply_params {
	const void *source;
	void *destination;
	void *scratch; /* XYZZ, [count] */
	uint32_t count;
	uint32_t doublings;
};

#endif
