// SPDX-License-Identifier: MIT
/*
 * A counting sort of the digits by bucket, and one of the buckets by length, so
 * that the threads of a warp get equal work. The order is: count, allot, place,
 * order. Counting and placing use atomics in L2, and take one row of blocks for
 * each set (or slice of one), so that what they touch at a time fits there.
 */
#include "common/scan.cuh"
#include "msm/params.h"

namespace
{

constexpr int ITEMS = MSM_DIGITS_PER_THREAD;

struct Digits {
	uint32_t bucket[ITEMS];
	uint32_t negated; // a bit for each item, as is the next
	uint32_t pending;
};

// This thread's digits of a set, of which those in the given slice of buckets are pending.
DEVICE Digits load_digits(const msm_params &params, uint32_t set, uint32_t slice,
			  uint32_t slice_shift)
{
	uint32_t first = thread_index() * ITEMS;
	Digits digits = {};

	if (first >= params.row_length)
		return digits;

	const uint4 *words = reinterpret_cast<const uint4 *>(
		params.digits + (size_t)set * params.row_length + first);
	uint4 low = words[0], high = words[1];
	uint32_t raw[ITEMS] = { low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w };

	UNROLL
	for (int i = 0; i < ITEMS; i++) {
		digits.bucket[i] = raw[i] & ~MSM_NEGATE;
		digits.negated |= (raw[i] >> 31) << i;
		digits.pending |= uint32_t(digits.bucket[i] >> slice_shift == slice) << i;
	}
	return digits;
}

/*
 * Atomics on one address run one at a time, and in a witness most digits share a
 * bucket. So the warp tries one lane's bucket, and if it is common, reserves
 * places for all its items at once. Returns the items served.
 */
DEVICE uint32_t reserve_together(const Digits &digits, uint32_t *counters, bool from_last_lane,
				 uint32_t (&places)[ITEMS])
{
	uint32_t lanes = __ballot_sync(WHOLE_WARP, digits.pending != 0);
	uint32_t bucket = 0, same = 0;

	if (!lanes)
		return 0;
	UNROLL
	for (int i = 0; i < ITEMS; i++)
		if (digits.pending >> i & 1)
			bucket = digits.bucket[i];
	bucket = __shfl_sync(WHOLE_WARP, bucket,
			     from_last_lane ? 31 - __clz(lanes) : __ffs(lanes) - 1);
	UNROLL
	for (int i = 0; i < ITEMS; i++)
		same |= uint32_t(digits.bucket[i] == bucket) << i;
	same &= digits.pending;
	if (__popc(__ballot_sync(WHOLE_WARP, same != 0)) < 4)
		return 0;

	uint32_t through_mine = warp_inclusive_sum(__popc(same));
	uint32_t place = 0;

	if (lane_index() == WARP_SIZE - 1)
		place = atomicAdd(&counters[bucket], through_mine);
	place = __shfl_sync(WHOLE_WARP, place, WARP_SIZE - 1) + through_mine - __popc(same);
	UNROLL
	for (int i = 0; i < ITEMS; i++)
		if (same >> i & 1)
			places[i] = place++;
	return same;
}

// Adds one to the counter of each pending digit, and gives the values from before.
DEVICE void reserve(Digits digits, uint32_t *counters, uint32_t (&places)[ITEMS])
{
	digits.pending &= ~reserve_together(digits, counters, false, places);
	digits.pending &= ~reserve_together(digits, counters, true, places);
	UNROLL
	for (int i = 0; i < ITEMS; i++)
		if (digits.pending >> i & 1)
			places[i] = atomicAdd(&counters[digits.bucket[i]], 1u);
}

DEVICE uint32_t bucket_length(const msm_params &params, uint32_t key)
{
	return key < params.sets << params.bucket_bits ? params.lengths[key] : 0;
}

// Counts the block's whole buckets by length. Returns this one's rank among its equals.
DEVICE uint32_t rank_by_length(uint32_t *of_length, uint32_t length, bool whole)
{
	if (threadIdx.x <= MSM_MAX_TASK_LENGTH)
		of_length[threadIdx.x] = 0;
	__syncthreads();

	uint32_t rank = whole ? atomicAdd(&of_length[length], 1u) : 0;

	__syncthreads();
	return rank;
}

DEVICE void record_split(const msm_params &params, uint32_t key, uint32_t length)
{
	uint32_t parts = (length + params.task_length - 1) / params.task_length;
	unsigned long long before = atomicAdd(&params.totals->splits_and_parts, 1ull << 32 | parts);

	params.splits[before >> 32] = { key, (uint32_t)before };
}

} // namespace

KERNEL(msm_count, msm_params, MSM_SORT_THREADS, 4)
{
	uint32_t set = blockIdx.y;
	uint32_t unused[ITEMS] = {};

	reserve(load_digits(params, set, 0, params.bucket_bits),
		params.lengths + (set << params.bucket_bits), unused);
}

// Gives each bucket its range of entries. Blocks take theirs in any order.
KERNEL(msm_allot, msm_params, MSM_BUCKET_THREADS, 2)
{
	__shared__ uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	__shared__ uint32_t block_start;
	uint32_t key = thread_index();
	uint32_t length = bucket_length(params, key);
	uint32_t through_mine = block_inclusive_sum(length);

	if (threadIdx.x == blockDim.x - 1)
		block_start = atomicAdd(&params.totals->entries, through_mine);
	rank_by_length(of_length, length, length && length <= params.task_length);
	if (length)
		params.ends[key] = block_start + through_mine - length;
	if (length > params.task_length)
		record_split(params, key, length);
	if (threadIdx.x <= MSM_MAX_TASK_LENGTH && of_length[threadIdx.x])
		atomicAdd(&params.totals->of_length[threadIdx.x], of_length[threadIdx.x]);
}

KERNEL(msm_place, msm_params, MSM_SORT_THREADS, 4)
{
	uint32_t set = blockIdx.y >> params.slice_bits;
	uint32_t slice = blockIdx.y - (set << params.slice_bits);
	Digits digits = load_digits(params, set, slice, params.bucket_bits - params.slice_bits);
	uint32_t places[ITEMS] = {};

	reserve(digits, params.ends + (set << params.bucket_bits), places);
	UNROLL
	for (int i = 0; i < ITEMS; i++)
		if (digits.pending >> i & 1)
			params.entries[places[i]] =
				(thread_index() * ITEMS + i) | (digits.negated >> i) << 31;
}

KERNEL(msm_order, msm_params, MSM_BUCKET_THREADS, 2)
{
	__shared__ uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	msm_totals &totals = *params.totals;
	uint32_t key = thread_index();
	uint32_t length = bucket_length(params, key);
	bool whole = length && length <= params.task_length;
	uint32_t rank = rank_by_length(of_length, length, whole);

	// Each of the first threads turns the count of one length into the block's first place.
	bool has_length = threadIdx.x <= MSM_MAX_TASK_LENGTH;
	uint32_t my_length = MSM_MAX_TASK_LENGTH - threadIdx.x;
	uint32_t equal = has_length ? totals.of_length[my_length] : 0;
	uint32_t longer = block_inclusive_sum(equal) - equal;

	if (has_length && of_length[my_length])
		of_length[my_length] = longer + atomicAdd(&totals.placed_of_length[my_length],
							  of_length[my_length]);
	if (key == MSM_MAX_TASK_LENGTH + 1)
		totals.whole_buckets = longer;
	__syncthreads();
	if (whole)
		params.order[of_length[length] + rank] = key;
}
