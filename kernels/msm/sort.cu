// SPDX-License-Identifier: MIT
/*
 * Sorts the digits by bucket, in two counting sorts that stay in shared memory,
 * since scattered accesses to L2 are several times slower.
 *
 * First a block sorts each tile of a row of digits by partition, in place. A
 * sorted digit holds its sign, its bin, and where it was in the tile. Then a block
 * for each partition collects its run from every tile, and sorts those by bin.
 * Last, the buckets are ordered by length, so that a warp's threads get equal work.
 */
#include "msm/params.h"
#include "msm/reserve.cuh"

namespace
{

constexpr int DIGITS_PER_THREAD = MSM_TILE / MSM_SORT_THREADS;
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

// The runs of one partition of one set.
class Partition
{
public:
	DEVICE explicit Partition(const msm_params &params)
	    : params(params), row_tiles(tiles_in_row(params)), tiles(row_tiles * params.tables),
	      set(blockIdx.x >> params.partition_bits),
	      number(low_bits(blockIdx.x, params.partition_bits))
	{
	}

	DEVICE uint32_t count_entries() const
	{
		__shared__ uint32_t total;
		uint32_t mine = 0;

		for (uint32_t tile = threadIdx.x; tile < tiles; tile += blockDim.x)
			mine += run(tile)[1] - run(tile)[0];
		mine = block_inclusive_sum(mine);
		if (threadIdx.x == blockDim.x - 1)
			total = mine;
		__syncthreads();
		return total;
	}

	// Counts each entry in its bin. With a @destination, also stores it at the bin's counter.
	DEVICE void sweep(uint32_t entries, uint32_t *counters, uint32_t *destination) const
	{
		uint32_t team_bits = choose_team_bits(entries);
		bool crowded = entries > params.staged_entries;

		for (uint32_t tile = threadIdx.x >> team_bits; any_in_warp(tile < tiles);
		     tile += blockDim.x >> team_bits) {
			uint32_t table = tile / row_tiles, first_term = tile % row_tiles * MSM_TILE;
			const uint32_t *digits =
				params.digits + first_term +
				(size_t)(set * params.tables + table) * params.count;
			uint32_t first_point = table * params.table_stride + first_term;
			uint32_t end = tile < tiles ? run(tile)[1] : 0;
			uint32_t next = (tile < tiles ? run(tile)[0] : 0) +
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
				reserve(items, counters, crowded);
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
	uint32_t row_tiles, tiles, set, number;

	DEVICE const uint16_t *run(uint32_t tile) const
	{
		return run_starts(params, set * tiles + tile) + number;
	}

	// Threads that share a run: enough for most runs in one round, and for none to be idle.
	DEVICE uint32_t choose_team_bits(uint32_t entries) const
	{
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

// Writes where the block's buckets lie, and counts the whole ones by length.
DEVICE void record_buckets(const msm_params &params, const uint32_t *starts, uint32_t bins,
			   uint32_t first_entry, uint32_t entries)
{
	__shared__ uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];

	clear_counters(of_length, MSM_MAX_TASK_LENGTH + 1);
	for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x) {
		uint32_t key = blockIdx.x * bins + bin;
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

} // namespace

KERNEL(msm_sort_tiles, msm_params, MSM_SORT_THREADS, 2)
{
	DYNAMIC_SHARED(uint32_t, staged);
	uint32_t *counters = staged + MSM_TILE;
	uint32_t partitions = 1u << params.partition_bits;
	uint32_t first_term = blockIdx.x % tiles_in_row(params) * MSM_TILE;
	uint32_t *tile = params.digits + first_term +
			 (size_t)(blockIdx.x / tiles_in_row(params)) * params.count;
	uint32_t sorted[DIGITS_PER_THREAD];
	Items<DIGITS_PER_THREAD> items = {};

	UNROLL
	for (int i = 0; i < DIGITS_PER_THREAD; i++) {
		uint32_t term = i * MSM_SORT_THREADS + threadIdx.x;
		uint32_t digit = first_term + term < params.count ? tile[term] : MSM_NO_DIGIT;
		uint32_t bin = (digit & ~MSM_NEGATE) >> params.partition_bits;

		items.bin[i] = digit & (partitions - 1);
		items.present |= uint32_t(digit != MSM_NO_DIGIT) << i;
		sorted[i] = (digit & MSM_NEGATE) | bin << MSM_TILE_BITS | term;
	}
	clear_counters(counters, partitions + 1);
	reserve(items, counters, true);

	uint32_t total = counts_to_starts(counters, partitions + 1);

	UNROLL
	for (int i = 0; i < DIGITS_PER_THREAD; i++)
		if (items.present >> i & 1)
			staged[counters[items.bin[i]] + items.place[i]] = sorted[i];
	for (uint32_t i = threadIdx.x; i <= partitions; i += blockDim.x)
		run_starts(params, blockIdx.x)[i] = counters[i];
	__syncthreads();
	for (uint32_t i = threadIdx.x; i < total; i += blockDim.x)
		tile[i] = staged[i];
}

KERNEL(msm_sort_partitions, msm_params, MSM_SORT_THREADS, 2)
{
	DYNAMIC_SHARED(uint32_t, staged);
	__shared__ uint32_t first_entry;
	uint32_t *counters = staged + params.staged_entries;
	uint32_t bins = 1u << (params.bucket_bits - params.partition_bits);
	Partition partition(params);
	uint32_t entries = partition.count_entries();

	// Partitions take their ranges in any order.
	if (threadIdx.x == 0)
		first_entry = atomicAdd(&params.totals->entries, entries);
	clear_counters(counters, bins);
	partition.sweep(entries, counters, nullptr);
	counts_to_starts(counters, bins);
	record_buckets(params, counters, bins, first_entry, entries);

	if (entries > params.staged_entries) {
		partition.sweep(entries, counters, params.entries + first_entry);
		return;
	}
	partition.sweep(entries, counters, staged);
	for (uint32_t i = threadIdx.x; i < entries; i += blockDim.x)
		params.entries[first_entry + i] = staged[i];
}

KERNEL(msm_order, msm_params, MSM_SORT_THREADS, 2)
{
	__shared__ uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	msm_totals &totals = *params.totals;
	uint32_t key = thread_index();
	uint32_t length = key < params.sets << params.bucket_bits ? params.lengths[key] : 0;
	bool whole = length && length <= params.task_length;

	clear_counters(of_length, MSM_MAX_TASK_LENGTH + 1);

	uint32_t rank = whole ? atomicAdd(&of_length[length], 1u) : 0;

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
