// SPDX-License-Identifier: MIT
// Prefix sums. Every thread of the warp, or of the block, must make the call.
#pragma once

#include "common/kernel.cuh"

DEVICE uint32_t warp_inclusive_sum(uint32_t value)
{
	UNROLL
	for (uint32_t distance = 1; distance < WARP_SIZE; distance *= 2) {
		uint32_t lower = __shfl_up_sync(WHOLE_WARP, value, distance);

		if (lane_index() >= distance)
			value += lower;
	}
	return value;
}

DEVICE uint32_t block_inclusive_sum(uint32_t value)
{
	__shared__ uint32_t warp_totals[WARP_SIZE];
	uint32_t warp = threadIdx.x / WARP_SIZE;

	value = warp_inclusive_sum(value);
	if (lane_index() == WARP_SIZE - 1)
		warp_totals[warp] = value;
	__syncthreads();
	for (uint32_t lower = 0; lower < warp; lower++)
		value += warp_totals[lower];
	__syncthreads();
	return value;
}
