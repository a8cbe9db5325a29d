// SPDX-License-Identifier: MIT
#include "msm/buckets.h"

#include <string.h>
#include "common/util.h"

/* With fewer buckets, folding them costs more in inversions than it saves. */
#define LEAST_LOG_TO_FOLD 7

/* In affine additions: a step of a running sum, and the inversions of batches that end short. */
#define RUNNING_SUM_COST 4
#define DRAIN_COST 80

static bool folds(unsigned int log_count)
{
	return log_count >= LEAST_LOG_TO_FOLD;
}

/* Folding needs a further bucket for each row and each column. */
static size_t extra_buckets(unsigned int log_count)
{
	if (!folds(log_count))
		return 0;
	return ((size_t)1 << log_count / 2) + ((size_t)1 << (log_count + 1) / 2);
}

size_t buckets_size(const struct group *group, unsigned int log_count, size_t batch_size)
{
	size_t count = ((size_t)1 << log_count) + extra_buckets(log_count);
	size_t entry = 3 * group->affine_size + sizeof(struct affine_addition) + sizeof(uint32_t);

	return round_up(count * (group->affine_size + sizeof(bool)) + batch_size * entry, 64);
}

/* A bucket's first point costs no addition, which makes up for one in the sum. */
size_t buckets_overhead(unsigned int log_count)
{
	size_t count = (size_t)1 << log_count;

	if (!folds(log_count))
		return count * (RUNNING_SUM_COST - 1) + DRAIN_COST;
	return count + extra_buckets(log_count) * RUNNING_SUM_COST + 2 * DRAIN_COST;
}

static void *carve(char **memory, size_t size)
{
	*memory += size;
	return *memory - size;
}

void buckets_init(struct buckets *buckets, const struct group *group, unsigned int log_count,
		  size_t batch_size, void *memory)
{
	size_t count = (size_t)1 << log_count, total = count + extra_buckets(log_count);
	char *next = memory;

	*buckets = (struct buckets){ .group = group, .count = count, .batch_size = batch_size };
	buckets->points = carve(&next, total * group->affine_size);
	buckets->sums = carve(&next, batch_size * group->affine_size);
	buckets->previous_sums = carve(&next, batch_size * group->affine_size);
	buckets->scratch = carve(&next, batch_size * group->affine_size);
	buckets->additions = carve(&next, batch_size * sizeof(*buckets->additions));
	buckets->destinations = carve(&next, batch_size * sizeof(*buckets->destinations));
	buckets->full = memset(next, 0, total * sizeof(bool));
}

static void *bucket_point(const struct buckets *buckets, size_t index)
{
	return buckets->points + index * buckets->group->affine_size;
}

/* The batch has room. */
static inline void place(struct buckets *buckets, uint32_t index, const void *point, bool subtract)
{
	const size_t size = buckets->group->affine_size;
	void *held = bucket_point(buckets, index);
	bool was_full = buckets->full[index];

	buckets->full[index] = !was_full;
	if (was_full) {
		void *sum = memcpy(buckets->sums + buckets->waiting * size, held, size);

		buckets->destinations[buckets->waiting] = index;
		buckets->additions[buckets->waiting++] =
			(struct affine_addition){ sum, sum, point, subtract };
	} else if (subtract) {
		buckets->group->negate_affine(held, point);
	} else {
		memcpy(held, point, size);
	}
}

static void run_batch(struct buckets *buckets)
{
	const size_t count = buckets->waiting;
	char *sums = buckets->sums;

	buckets->group->add_batch(buckets->additions, count, buckets->scratch);
	buckets->sums = buckets->previous_sums;
	buckets->previous_sums = sums;
	buckets->waiting = 0;
	for (size_t i = 0; i < count; i++)
		place(buckets, buckets->destinations[i], sums + i * buckets->group->affine_size,
		      false);
}

void buckets_add(struct buckets *buckets, uint32_t index, const void *point, bool subtract)
{
	place(buckets, index, point, subtract);
	while (buckets->waiting == buckets->batch_size)
		run_batch(buckets);
}

static void drain(struct buckets *buckets)
{
	while (buckets->waiting)
		run_batch(buckets);
}

/* sum += bucket @first + 2 times the next + ... */
static void add_weighted(const struct buckets *buckets, size_t first, size_t count, void *sum)
{
	struct any_xyzz running = { 0 };

	for (size_t i = first + count; i-- > first;) {
		if (buckets->full[i])
			buckets->group->add_affine(&running, bucket_point(buckets, i));
		buckets->group->add(sum, &running);
	}
}

/*
 * Seen as a grid, a bucket weighs row * columns + (column + 1). So it is added
 * to its row's bucket and its column's, and only those need running sums.
 */
static void sum_by_folding(struct buckets *buckets, unsigned int log_count, void *sum)
{
	const unsigned int log_columns = log_count / 2;
	const size_t columns = (size_t)1 << log_columns, rows = buckets->count / columns;
	const size_t first_column = buckets->count, first_row = first_column + columns;

	for (size_t i = 0; i < buckets->count; i++) {
		if (!buckets->full[i])
			continue;
		buckets_add(buckets, first_column + (i & (columns - 1)), bucket_point(buckets, i),
			    false);
		if (i >= columns)
			buckets_add(buckets, first_row + (i >> log_columns),
				    bucket_point(buckets, i), false);
	}
	drain(buckets);
	add_weighted(buckets, first_row + 1, rows - 1, sum);
	for (unsigned int i = 0; i < log_columns; i++)
		buckets->group->twice(sum);
	add_weighted(buckets, first_column, columns, sum);
}

void buckets_sum(struct buckets *buckets, void *sum_xyzz)
{
	const unsigned int log_count = __builtin_ctzll(buckets->count);

	drain(buckets);
	memset(sum_xyzz, 0, buckets->group->xyzz_size);
	if (folds(log_count))
		sum_by_folding(buckets, log_count, sum_xyzz);
	else
		add_weighted(buckets, 0, buckets->count, sum_xyzz);
}
