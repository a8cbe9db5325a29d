// SPDX-License-Identifier: MIT
/*
 * The MSM's buckets, in XYZZ coordinates.
 *
 * Accumulating gives each thread a task: a whole bucket, or one part of a long
 * one, less what affine.cuh has summed. Merging sums the parts by a tree. Folding then halves each
 * set of buckets again and again, in place. The upper half that a step leaves behind is the buckets
 * whose number has that bit, and later steps halve it too. So with two additions for each bucket
 * and one step for each bit, bucket 0 ends up as the sum of all, and bucket 2^k as the sum of those
 * with bit k.
 */
#pragma once

#include "curve/point.cuh"
#include "msm/tasks.cuh"

template <typename F>
DEVICE void accumulate(const msm_params &params)
{
	uint32_t task = task_index<F>();
	Part part = find_task(params, task);
	EntryList list(params, part);
	// What affine additions have summed stands in for the last entry that they took.
	bool has_head = task < params.totals->column_length[0];
	Xyzz<F> sum = {};

	if (has_head)
		list.next += (params.head_lengths[task] - 1) * list.step;
	if (part.count && part.index == 0 && !params.first_piece)
		sum = Xyzz<F>::load(params.buckets, part.key);

	// Entries are read two steps ahead, so that points can be ordered one ahead.
	uint32_t entry = list.take(params), following = list.take(params);
	TaskInbox<F> inbox;
	auto order_point = [&] {
		inbox.order(0, params.points, 2 * (size_t)point_of(entry));
		inbox.order(1, params.points, 2 * (size_t)point_of(entry) + 1);
	};

	if (has_head) {
		entry &= ~MSM_NEGATE;
		inbox.order_striped(0, params.head_x, task);
		inbox.order_striped(1, params.head_y, task);
	} else {
		order_point();
	}

	NO_UNROLL
	for (uint32_t step = 0; any_in_warp(entry != MSM_NO_ENTRY); step++) {
		inbox.wait();

		Affine<F> point = { inbox.take(0), inbox.take(1) };
		bool wanted = (entry != MSM_NO_ENTRY) & !point.is_infinity();

		point.y = point.y.negated_if(entry & MSM_NEGATE);
		entry = following;
		following = list.take(params);
		order_point();
		sum.add_if(wanted, point, params.first_piece && step < 2);
	}
	inbox.wait();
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
