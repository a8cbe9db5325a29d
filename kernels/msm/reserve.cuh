// SPDX-License-Identifier: MIT
// Counting a thread's items into bins in shared memory. Whole warps make these calls.
#pragma once

#include "common/scan.cuh"

template <int COUNT>
struct Items {
	uint32_t bin[COUNT];
	uint32_t place[COUNT]; // the bin's counter before the item was added
	uint32_t present;      // a bit for each
};

/*
 * Atomics on one address run one at a time, and in a witness most digits share a
 * bucket. So the warp tries one lane's bin, and if it is common, counts all its
 * items at once. Returns the items served.
 */
template <int COUNT>
DEVICE uint32_t reserve_together(Items<COUNT> &items, uint32_t *counters)
{
	uint32_t lanes = __ballot_sync(WHOLE_WARP, items.present != 0);
	uint32_t bin = 0, same = 0;

	if (!lanes)
		return 0;
	UNROLL
	for (int i = 0; i < COUNT; i++)
		if (items.present >> i & 1)
			bin = items.bin[i];
	bin = __shfl_sync(WHOLE_WARP, bin, __ffs(lanes) - 1);
	UNROLL
	for (int i = 0; i < COUNT; i++)
		same |= uint32_t(items.bin[i] == bin) << i;
	same &= items.present;
	if (__popc(__ballot_sync(WHOLE_WARP, same != 0)) < WARP_SIZE / 2)
		return 0;

	uint32_t through_mine = warp_inclusive_sum(__popc(same));
	uint32_t place = 0;

	if (lane_index() == WARP_SIZE - 1)
		place = atomicAdd(&counters[bin], through_mine);
	place = __shfl_sync(WHOLE_WARP, place, WARP_SIZE - 1) + through_mine - __popc(same);
	UNROLL
	for (int i = 0; i < COUNT; i++)
		if (same >> i & 1)
			items.place[i] = place++;
	return same;
}

// @crowded, the same for the whole warp, says that one bin may have most of the items.
template <int COUNT>
DEVICE void reserve(Items<COUNT> &items, uint32_t *counters, bool crowded)
{
	uint32_t left = items.present & ~(crowded ? reserve_together(items, counters) : 0);

	UNROLL
	for (int i = 0; i < COUNT; i++)
		if (left >> i & 1)
			items.place[i] = atomicAdd(&counters[items.bin[i]], 1u);
}

DEVICE void clear_counters(uint32_t *counters, uint32_t count)
{
	for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
		counters[i] = 0;
	__syncthreads();
}
