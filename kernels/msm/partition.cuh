// SPDX-License-Identifier: MIT
// Reading a partition's entries out of the sorted tiles, and recording its buckets.
#pragma once

#include "msm/params.h"
#include "msm/reserve.cuh"

// Loads that a thread has in flight when it collects runs.
constexpr int LOADS = 8;

DEVICE uint32_t tiles_in_row(const msm_params &params)
{
	return (params.count + MSM_TILE - 1) / MSM_TILE;
}

DEVICE uint16_t *run_starts(const msm_params &params, uint32_t tile)
{
	return params.run_starts + (size_t)tile * ((1u << params.partition_bits) + 1);
}

DEVICE uint32_t tiles_in_set(const msm_params &params)
{
	return tiles_in_row(params) * params.tables;
}

DEVICE uint32_t bins_in_partition(const msm_params &params)
{
	return 1u << (params.bucket_bits - params.partition_bits);
}

// A partition's runs in some tiles. The whole block makes each call.
class Partition
{
public:
	DEVICE Partition(const msm_params &params, msm_slice slice)
	    : params(params), slice(slice), set(slice.partition >> params.partition_bits)
	{
	}

	DEVICE uint32_t count_entries() const
	{
		__shared__ uint32_t total;
		uint32_t mine = 0;

		for (uint32_t tile = slice.first_tile + threadIdx.x; tile < slice.end_tile;
		     tile += blockDim.x)
			mine += run(tile)[1] - run(tile)[0];
		mine = block_inclusive_sum(mine);
		if (threadIdx.x == blockDim.x - 1)
			total = mine;
		__syncthreads();
		return total;
	}

	// Counts each entry in its bin. With a @destination, also stores it at the bin's counter.
	template <bool CROWDED>
	DEVICE void sweep(uint32_t entries, uint32_t *counters, uint32_t *destination) const
	{
		uint32_t team_bits = choose_team_bits(entries);
		uint32_t row_tiles = tiles_in_row(params);

		for (uint32_t tile = slice.first_tile + (threadIdx.x >> team_bits);
		     any_in_warp(tile < slice.end_tile); tile += blockDim.x >> team_bits) {
			uint32_t table = tile / row_tiles, first_term = tile % row_tiles * MSM_TILE;
			const uint32_t *digits =
				params.digits + first_term +
				(size_t)(set * params.tables + table) * params.count;
			uint32_t first_point = table * params.table_stride + first_term;
			uint32_t end = tile < slice.end_tile ? run(tile)[1] : 0;
			uint32_t next = (tile < slice.end_tile ? run(tile)[0] : 0) +
					low_bits(threadIdx.x, team_bits);

			while (any_in_warp(next < end)) {
				Items<LOADS> items = {};
				uint32_t digit[LOADS];

				UNROLL
				for (int i = 0; i < LOADS; i++, next += 1u << team_bits) {
					digit[i] = next < end ? digits[next] : 0;
					items.bin[i] = (digit[i] & ~MSM_NEGATE) >> MSM_TILE_BITS;
					items.present |= uint32_t(next < end) << i;
				}
				reserve(items, counters, CROWDED);
				UNROLL
				for (int i = 0; i < LOADS; i++)
					if (destination && items.present >> i & 1)
						destination[items.place[i]] =
							first_point +
							(digit[i] & (MSM_NEGATE | (MSM_TILE - 1)));
			}
		}
		__syncthreads();
	}

private:
	const msm_params &params;
	msm_slice slice;
	uint32_t set;

	DEVICE const uint16_t *run(uint32_t tile) const
	{
		return run_starts(params, set * tiles_in_set(params) + tile) +
		       low_bits(slice.partition, params.partition_bits);
	}

	// Threads that share a run: enough for most runs in one round, and for none to be idle.
	DEVICE uint32_t choose_team_bits(uint32_t entries) const
	{
		uint32_t tiles = slice.end_tile - slice.first_tile;
		uint32_t wanted = min(entries / tiles * 3 / 2 / LOADS, WARP_SIZE);
		uint32_t bits = 0;

		while (1u << bits < wanted || tiles << (bits + 1) <= blockDim.x)
			bits++;
		return bits;
	}
};

DEVICE void record_split(const msm_params &params, uint32_t key, uint32_t length)
{
	uint32_t parts = (length + params.part_length - 1) / params.part_length;
	unsigned long long before = atomicAdd(&params.totals->splits_and_parts, 1ull << 32 | parts);

	params.splits[before >> 32] = { key, (uint32_t)before };
}

// Writes where a partition's buckets lie, and counts the whole ones by length.
DEVICE void record_buckets(const msm_params &params, uint32_t partition, const uint32_t *starts,
			   uint32_t first_entry, uint32_t entries)
{
	__shared__ uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	uint32_t bins = bins_in_partition(params);

	clear_counters(of_length, MSM_MAX_TASK_LENGTH + 1);
	for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x) {
		uint32_t key = partition * bins + bin;
		uint32_t length = (bin + 1 < bins ? starts[bin + 1] : entries) - starts[bin];

		params.starts[key] = first_entry + starts[bin];
		params.lengths[key] = length;
		if (length > params.task_length)
			record_split(params, key, length);
		else if (length)
			atomicAdd(&of_length[length], 1u);
	}
	__syncthreads();
	if (threadIdx.x <= MSM_MAX_TASK_LENGTH && of_length[threadIdx.x])
		atomicAdd(&params.totals->of_length[threadIdx.x], of_length[threadIdx.x]);
}
