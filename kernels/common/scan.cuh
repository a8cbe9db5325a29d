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

// Turns counts in shared memory into their starts, and returns their sum. It syncs before and
// after.
DEVICE uint32_t counts_to_starts(uint32_t *counts, uint32_t size)
{
	__shared__ uint32_t total;
	uint32_t share = (size + blockDim.x - 1) / blockDim.x;
	uint32_t first = threadIdx.x * share, end = min(first + share, size);
	uint32_t mine = 0;

	__syncthreads();
	for (uint32_t i = first; i < end; i++)
		mine += counts[i];

	uint32_t start = block_inclusive_sum(mine) - mine;

	for (uint32_t i = first; i < end; i++) {
		uint32_t count = counts[i];

		counts[i] = start;
		start += count;
	}
	if (threadIdx.x == blockDim.x - 1)
		total = start;
	__syncthreads();
	return total;
}
