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
		 (params.lengths[split.key] + params.task_length - 1) / params.task_length };
}

template <typename F>
DEVICE void accumulate(const msm_params &params)
{
	uint32_t task = task_index<F>();
	uint32_t parts = total_parts(params);

	if (task >= parts + params.totals->whole_buckets)
		return;

	Part part =
		task < parts ? find_part(params, task) : Part{ params.order[task - parts], 0, 1 };
	uint32_t end = params.ends[part.key];
	uint32_t next = end - params.lengths[part.key] + part.index;
	Xyzz<F> sum = {};

	if (!params.first_piece && part.index == 0)
		sum = Xyzz<F>::load(params.buckets, part.key);

	NO_UNROLL
	for (; next < end; next += part.count) {
		uint32_t entry = params.entries[next];
		Affine<F> point = Affine<F>::load(params.points, entry & ~MSM_NEGATE);

		if (point.is_infinity())
			continue;
		point.y = point.y.negated_if(entry & MSM_NEGATE);
		sum.add(point);
	}
	if (part.count > 1)
		sum.store(params.parts, task);
	else
		sum.store(params.buckets, part.key);
}

template <typename F>
DEVICE void merge_part(const msm_params &params, uint32_t task)
{
	Part part = find_part(params, task);
	uint32_t left = part.count;

	for (uint32_t level = 0; level < params.level; level++)
		left = (left + MSM_MERGE_WIDTH - 1) / MSM_MERGE_WIDTH;

	uint32_t kept = (left + MSM_MERGE_WIDTH - 1) / MSM_MERGE_WIDTH;

	if (left == 1 || part.index >= kept)
		return;

	Xyzz<F> sum = Xyzz<F>::load(params.parts, task);

	NO_UNROLL
	for (uint32_t distance = kept; part.index + distance < left; distance += kept)
		sum.add(Xyzz<F>::load(params.parts, task + distance));
	if (kept > 1)
		sum.store(params.parts, task);
	else
		sum.store(params.buckets, part.key);
}

// The host doesn't know how many parts there are, so a small grid strides over them.
template <typename F>
DEVICE void merge(const msm_params &params)
{
	uint32_t tasks_in_grid = gridDim.x * blockDim.x / F::lanes;

	NO_UNROLL
	for (uint32_t task = task_index<F>(); task < total_parts(params); task += tasks_in_grid)
		merge_part<F>(params, task);
}

template <typename F>
DEVICE void fold(const msm_params &params)
{
	uint32_t half_bits = params.bucket_bits - 1 - params.level;
	uint32_t half = 1u << half_bits;
	uint32_t segment = task_index<F>() >> half_bits;
	uint32_t set = segment / (params.level + 1);

	if (set >= params.sets)
		return;
	segment -= set * (params.level + 1);

	uint32_t start = segment ? 1u << (params.bucket_bits - segment) : 0;
	uint32_t key = (set << params.bucket_bits) + start + (task_index<F>() & (half - 1));
	Xyzz<F> sum = Xyzz<F>::load(params.buckets, key);

	sum.add(Xyzz<F>::load(params.buckets, key + half));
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
			.store(params.bit_sums, task);
}

// @blocks is how many the accumulation keeps on a multiprocessor, which caps its registers.
#define MSM_KERNELS(group, Field, blocks)                                                          \
	KERNEL(msm_accumulate_##group, msm_params, MSM_CURVE_THREADS, blocks)                      \
	{                                                                                          \
		accumulate<Field>(params);                                                         \
	}                                                                                          \
	KERNEL(msm_merge_##group, msm_params, MSM_CURVE_THREADS, 2)                                \
	{                                                                                          \
		merge<Field>(params);                                                              \
	}                                                                                          \
	KERNEL(msm_fold_##group, msm_params, MSM_CURVE_THREADS, blocks)                            \
	{                                                                                          \
		fold<Field>(params);                                                               \
	}                                                                                          \
	KERNEL(msm_gather_##group, msm_params, MSM_CURVE_THREADS, 2)                               \
	{                                                                                          \
		gather<Field>(params);                                                             \
	}
