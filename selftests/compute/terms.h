/* SPDX-License-Identifier: GPL-2.0 */
/* Terms of an MSM in awkward patterns, with the sum that their logarithms give. */
#ifndef SELFTESTS_COMPUTE_TERMS_H
#define SELFTESTS_COMPUTE_TERMS_H

#include "compute/rig.h"

#define GROUPS 4

enum point_pattern {
	DISTINCT_POINTS,
	ONE_POINT,
	OPPOSITE_PAIRS,
	/* A few points, their negatives and infinity, at random. */
	MIXED_POINTS,
	ONLY_INFINITY,
	POINT_PATTERNS,
};

enum scalar_pattern {
	UNIFORM,
	ALL_EQUAL,
	EQUAL_PAIRS,
	/* 60% of them. */
	MOSTLY_EQUAL,
	/* Eight, so that buckets are crowded though no value is common. */
	FEW_VALUES,
	/* 45% zeros and 45% ones. */
	WITNESS,
	/* Powers of two and their neighbours, and values around 0, r / 2 and r. */
	BOUNDARIES,
	R_AND_MORE,
	ZEROS,
	ONES,
	R_MINUS_ONES,
	SCALAR_PATTERNS,
};

/* Bits that say how the operands are handed over. */
enum placement {
	ON_HOST = 0,
	RESIDENT_BASES = 1 << 0,
	DEVICE_SCALARS = 1 << 1,
	ON_DEVICE = RESIDENT_BASES | DEVICE_SCALARS,
	MONTGOMERY_SCALARS = 1 << 2,
	/* Points have padding, and other items come before the first term's. */
	STRIDED = 1 << 3,
	PLACEMENTS = 1 << 4,
};

struct recipe {
	unsigned int group; /* under GROUPS */
	size_t count;
	enum point_pattern points;
	enum scalar_pattern scalars;
	unsigned int placement;
	size_t batch;
	bool tables; /* for resident bases */
};

struct terms {
	struct recipe recipe;
	struct gpusched_stream *stream;
	struct gpusched_msm_args args;
	struct gpusched_points points;
	size_t point_size;
	/* The host's copies, whatever the placement. */
	char *point_bytes;
	struct scalar *scalars;
	/* One for each of the batch, and then poison that the MSM must leave alone. */
	char *sums;
	size_t sums_size;
	size_t table_bytes;
};

/* Near 2^bounded_log(@log_size), and no multiple of a warp. */
size_t odd_count(unsigned int log_size);

void terms_make(struct terms *terms, struct gpusched_stream *stream, struct recipe recipe);
void terms_free(struct terms *terms);

/* Whether gpusched_msm() gives the sums. If not, it says so with the recipe. */
bool terms_sum_right(const struct terms *terms);
/* All three steps. */
bool sums_right(struct gpusched_stream *stream, struct recipe recipe);

#endif
