// SPDX-License-Identifier: MIT
/*
 * The MSM's point arithmetic, for one group.
 *
 * Accumulating gives each thread a task: a whole bucket, or one part of a long
 * one. Merging sums the parts by a tree. Folding then halves each set of
 * buckets again and again, in place. The upper half that a step leaves behind is
 * the buckets whose number has that bit, and later steps halve it too. So with
 * two additions for each bucket and one step for each bit, bucket 0 ends up as
 * the sum of all, and bucket 2^k as the sum of those with bit k.
 */
#pragma once

#include "curve/point.cuh"
#include "msm/params.h"

template <typename F>
DEVICE uint32_t task_index()
{
	return thread_index() / F::lanes;
}

struct Part {
	uint32_t key;
	uint32_t index; // among its bucket's parts
	uint32_t count; // of those
};

DEVICE uint32_t total_parts(const msm_params &params)
{
	return (uint32_t)params.totals->splits_and_parts;
}

DEVICE Part find_part(const msm_params &params, uint32_t part)
{
	uint32_t low = 0, high = params.totals->splits_and_parts >> 32;

	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		if (params.splits[middle].first_part <= part)
			low = middle;
		else
			high = middle;
	}

	msm_split_bucket split = params.splits[low];

	return { split.key, part - split.first_part,
		 (params.lengths[split.key] + params.part_length - 1) / params.part_length };
}

// A thread without a task gets a part of no bucket.
DEVICE Part find_task(const msm_params &params, uint32_t task)
{
	uint32_t parts = total_parts(params);

	if (task < parts)
		return find_part(params, task);
	if (task - parts < params.totals->whole_buckets)
		return { params.order[task - parts], 0, 1 };
	return {};
}

template <typename F>
DEVICE void accumulate(const msm_params &params)
{
	uint32_t task = task_index<F>();
	Part part = find_task(params, task);
	uint32_t start = part.count ? params.starts[part.key] : 0;
	uint32_t end = part.count ? start + params.lengths[part.key] : 0;
	uint32_t next = start + part.index;
	Xyzz<F> sum = {};

	if (part.count && part.index == 0 && !params.first_piece)
		sum = Xyzz<F>::load(params.buckets, part.key);

	// Entries are read two steps ahead, so that points can be fetched one ahead.
	auto entry_at = [&](uint32_t place) { return place < end ? params.entries[place] : 0; };
	uint32_t entry = entry_at(next), following = entry_at(next + part.count);

	NO_UNROLL
	for (uint32_t step = 0; any_in_warp(next < end); step++, next += part.count) {
		Affine<F> point = Affine<F>::load(params.points, entry & ~MSM_NEGATE);
		bool wanted = (next < end) & !point.is_infinity();

		point.y = point.y.negated_if(entry & MSM_NEGATE);
		entry = following;
		following = entry_at(next + 2 * part.count);
#ifndef NO_PREFETCH
		Affine<F>::prefetch(params.points, entry & ~MSM_NEGATE);
#endif
#ifdef NO_AFFINE
		sum.add_if(wanted, point, false);
#else
		sum.add_if(wanted, point, params.first_piece && step < 2);
#endif
	}
	if (part.count > 1)
		sum.store(params.parts, task);
	else if (part.count)
		sum.store(params.buckets, part.key);
}

template <typename F>
DEVICE void merge_part(const msm_params &params, uint32_t task)
{
	Part part = task < total_parts(params) ? find_part(params, task) : Part{};
	uint32_t left = part.count;

	for (uint32_t level = 0; level < params.level; level++)
		left = (left + MSM_MERGE_WIDTH - 1) / MSM_MERGE_WIDTH;

	uint32_t kept = (left + MSM_MERGE_WIDTH - 1) / MSM_MERGE_WIDTH;
	bool busy = left > 1 && part.index < kept;
	uint32_t to_end = busy ? left - part.index : 0;
	Xyzz<F> sum = {};

	NO_UNROLL
	for (uint32_t distance = 0; any_in_warp(distance < to_end); distance += kept)
		sum.add(Xyzz<F>::load_if(distance < to_end, params.parts, task + distance));
	if (busy && kept > 1)
		sum.store(params.parts, task);
	else if (busy)
		sum.store(params.buckets, part.key);
}

// The host doesn't know how many parts there are, so a small grid strides over them.
template <typename F>
DEVICE void merge(const msm_params &params)
{
	uint32_t tasks_in_grid = gridDim.x * blockDim.x / F::lanes;

	NO_UNROLL
	for (uint32_t task = task_index<F>(); any_in_warp(task < total_parts(params));
	     task += tasks_in_grid)
		merge_part<F>(params, task);
}

template <typename F>
DEVICE void fold(const msm_params &params)
{
	uint32_t half_bits = params.bucket_bits - 1 - params.level;
	uint32_t half = 1u << half_bits;
	uint32_t set = (task_index<F>() >> half_bits) / (params.level + 1);
	uint32_t segment = (task_index<F>() >> half_bits) % (params.level + 1);
	uint32_t start = segment ? 1u << (params.bucket_bits - segment) : 0;
	uint32_t key = (set << params.bucket_bits) + start + (task_index<F>() & (half - 1));
	bool busy = set < params.sets;
	Xyzz<F> upper = Xyzz<F>::load_if(busy, params.buckets, key + half);

	busy = !upper.is_infinity();

	Xyzz<F> sum = Xyzz<F>::load_if(busy, params.buckets, key);

	sum.add(upper);
	if (busy)
		sum.store(params.buckets, key);
}

template <typename F>
DEVICE void gather(const msm_params &params)
{
	uint32_t task = task_index<F>();
	uint32_t set = task / (params.bucket_bits + 1);
	uint32_t bucket = 1u << task % (params.bucket_bits + 1) >> 1;

	if (set < params.sets)
		Xyzz<F>::load(params.buckets, (set << params.bucket_bits) + bucket)
			.canonical()
			.store(params.bit_sums, task);
}
