// SPDX-License-Identifier: MIT
/*
 * Sorts the digits by bucket, in two counting sorts that stay in shared memory,
 * since scattered accesses to L2 are several times slower.
 *
 * First a block sorts each tile of a row of digits by partition, in place. A
 * sorted digit holds its sign, its bin, and where it was in the tile. Then a block
 * for each partition collects its run from every tile, and sorts those by bin.
 * A partition too crowded for that is shared among blocks, which place it directly.
 */
#include "msm/partition.cuh"

constexpr int DIGITS_PER_THREAD = MSM_TILE / MSM_SORT_THREADS;

static DEVICE uint32_t *shared_words()
{
	DYNAMIC_SHARED(uint32_t, words);

	return words;
}

KERNEL(msm_sort_tiles, msm_params, MSM_SORT_THREADS, 2)
{
	uint32_t *staged = shared_words();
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
		uint32_t digit = first_term + term < params.count ? tile[term] : MSM_NO_ENTRY;
		uint32_t bin = (digit & ~MSM_NEGATE) >> params.partition_bits;

		items.bin[i] = digit & (partitions - 1);
		items.present |= uint32_t(digit != MSM_NO_ENTRY) << i;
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

// Leaves a crowded partition to the three kernels below.
static DEVICE void cut_into_slices(const msm_params &params, uint32_t entries)
{
	uint32_t tiles = tiles_in_set(params), bins = bins_in_partition(params);
	uint32_t slices = min(tiles, (entries + MSM_SLICE_ENTRIES - 1) / MSM_SLICE_ENTRIES);

	for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x)
		params.lengths[blockIdx.x * bins + bin] = 0;
	for (uint32_t i = threadIdx.x; i < slices; i += blockDim.x)
		params.slices[atomicAdd(&params.totals->slices, 1u)] = { blockIdx.x,
									 i * tiles / slices,
									 (i + 1) * tiles / slices };
}

// Partitions take their ranges of entries in any order.
static DEVICE uint32_t take_entries(const msm_params &params, uint32_t entries)
{
	__shared__ uint32_t first;

	if (threadIdx.x == 0)
		first = atomicAdd(&params.totals->entries, entries);
	__syncthreads();
	return first;
}

KERNEL(msm_sort_partitions, msm_params, MSM_SORT_THREADS, 2)
{
	uint32_t *staged = shared_words();
	uint32_t *counters = staged + params.staged_entries;
	Partition partition(params, { blockIdx.x, 0, tiles_in_set(params) });
	uint32_t entries = partition.count_entries();

	if (entries > params.staged_entries) {
		cut_into_slices(params, entries);
		return;
	}

	uint32_t first_entry = take_entries(params, entries);

	clear_counters(counters, bins_in_partition(params));
	partition.sweep<false>(entries, counters, nullptr);
	counts_to_starts(counters, bins_in_partition(params));
	record_buckets(params, blockIdx.x, counters, first_entry, entries);
	partition.sweep<false>(entries, counters, staged);
	for (uint32_t i = threadIdx.x; i < entries; i += blockDim.x)
		params.entries[first_entry + i] = staged[i];
}

// Adds each slice's counts to @totals. With a @destination, they are cursors into it.
static DEVICE void sweep_slices(const msm_params &params, uint32_t *totals, uint32_t *destination)
{
	uint32_t *counters = shared_words();
	uint32_t bins = bins_in_partition(params);

	for (uint32_t i = blockIdx.x; i < params.totals->slices; i += gridDim.x) {
		uint32_t *of_partition = totals + params.slices[i].partition * bins;
		Partition partition(params, params.slices[i]);
		uint32_t entries = partition.count_entries();

		clear_counters(counters, bins);
		partition.sweep<true>(entries, counters, nullptr);
		for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x)
			if (counters[bin])
				counters[bin] = atomicAdd(&of_partition[bin], counters[bin]);
		__syncthreads();
		if (destination)
			partition.sweep<true>(entries, counters, destination);
	}
}

KERNEL(msm_count_slices, msm_params, MSM_SORT_THREADS, 2)
{
	sweep_slices(params, params.lengths, nullptr);
}

// The array for the buckets' order is still free, and holds their cursors.
KERNEL(msm_allot_slices, msm_params, MSM_SORT_THREADS, 2)
{
	uint32_t *counters = shared_words();
	uint32_t bins = bins_in_partition(params);

	for (uint32_t i = blockIdx.x; i < params.totals->slices; i += gridDim.x) {
		msm_slice slice = params.slices[i];

		if (slice.first_tile)
			continue;
		for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x)
			counters[bin] = params.lengths[slice.partition * bins + bin];

		uint32_t entries = counts_to_starts(counters, bins);
		uint32_t first_entry = take_entries(params, entries);

		record_buckets(params, slice.partition, counters, first_entry, entries);
		for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x)
			params.order[slice.partition * bins + bin] = first_entry + counters[bin];
	}
}

KERNEL(msm_place_slices, msm_params, MSM_SORT_THREADS, 2)
{
	sweep_slices(params, params.order, params.entries);
}
