/* SPDX-License-Identifier: MIT */
/*
 * Sums of points by bucket, through batches of affine additions.
 *
 * A bucket holds one point or none. A point that finds its bucket full takes
 * the other out, and the two wait in a batch; their sum then comes back like a
 * new point. So additions in a batch never depend on each other, and a batch
 * fills just as well when every point goes to the same bucket.
 */
#ifndef MSM_BUCKETS_H
#define MSM_BUCKETS_H

#include "curve/group.h"

struct buckets {
	const struct group *group;
	size_t count;
	char *points;
	bool *full;

	size_t batch_size;
	size_t waiting;
	struct affine_addition *additions;
	uint32_t *destinations;
	char *sums;
	/* The last batch's sums, some of which the waiting additions read. */
	char *previous_sums;
	void *scratch;
};

/* Bytes for 2^@log_count buckets: a multiple of 64. */
size_t buckets_size(const struct group *group, unsigned int log_count, size_t batch_size);
/* What summing them costs, in affine additions, beyond one for each point. */
size_t buckets_overhead(unsigned int log_count);

void buckets_init(struct buckets *buckets, const struct group *group, unsigned int log_count,
		  size_t batch_size, void *memory);

static inline void buckets_prefetch(const struct buckets *buckets, uint32_t index)
{
	const size_t size = buckets->group->affine_size;

	for (size_t offset = 0; offset < size; offset += 64)
		__builtin_prefetch(buckets->points + index * size + offset, 1);
}

/* @point must last until buckets_sum(). */
void buckets_add(struct buckets *buckets, uint32_t index, const void *point, bool subtract);

/* The sum of each bucket times its index plus one. It uses the buckets up. */
void buckets_sum(struct buckets *buckets, void *sum_xyzz);

#endif
