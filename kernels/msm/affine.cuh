// SPDX-License-Identifier: MIT
/*
 * Sums the head of each task by affine additions: 5 products and a square, where
 * XYZZ needs 8 and 2, but with the sums in memory and not in registers.
 *
 * A thread owns every so-manyth task. For each column it adds one entry to each
 * of them, and they share one inversion by Montgomery's trick: going one way it
 * multiplies the denominators together, and coming back it peels their inverses
 * off. The way back for one column is the way out for the next.
 *
 * A task that would need a doubling, or would cancel, just ends its head there.
 */
#pragma once

#include "curve/point.cuh"
#include "msm/tasks.cuh"

template <typename F>
class HeadSummer
{
public:
	DEVICE explicit HeadSummer(const msm_params &params)
	    : params(params), stride(gridDim.x * blockDim.x / F::lanes), next(column_at(0))
	{
	}

	DEVICE bool has_column() const
	{
		return next.length;
	}

	// Column 0 becomes the heads, and the others are added to them.
	template <bool FIRST>
	DEVICE void sweep(uint32_t column)
	{
		now = next;
		next = column_at(column + 1);

		uint32_t first_in_warp = task_index<F>() - lane_index() / F::lanes;
		// The shuffle tells the compiler that the warp stays together.
		uint32_t rounds = __shfl_sync(
			WHOLE_WARP, (now.length + stride - 1 - first_in_warp) / stride, 0);
		uint32_t step = column % 2 ? 0 - stride : stride;
		uint32_t task = task_index<F>() + (column % 2 ? (rounds - 1) * stride : 0);
		Entries entries = entries_of(task), following = entries_of(task + step);

		if (!rounds)
			return;
		if (!FIRST)
			inverse = product.inverse();
		product = F::one();
		order<FIRST>(task, entries);

		NO_UNROLL
		for (; rounds > 0; rounds--, task += step) {
			inbox.wait();

			Affine<F> point = { inbox.take(POINT_X), inbox.take(POINT_Y) };
			Affine<F> head = { inbox.take(HEAD_X), inbox.take(HEAD_Y) };
			F prefix = inbox.take(PREFIX), next_x = inbox.take(NEXT_X);
			Entries mine = entries;

			entries = following;
			following = entries_of(task + 2 * step);
			if (rounds > 1)
				order<FIRST>(task + step, entries);

			// Infinity must stay all zero.
			point.y = point.y.negated_if(!point.is_infinity() &
						     bool(mine.now & MSM_NEGATE));
			if (FIRST)
				start_head(task, point, mine.next, next_x);
			else
				add_to_head(task, head, point, prefix, column, mine, next_x);
		}
	}

private:
	// A task's entries in this column and the next.
	struct Entries {
		uint32_t now, next;
	};

	struct Column {
		uint32_t start, length;
	};

	enum Slot {
		POINT_X,
		POINT_Y,
		NEXT_X,
		HEAD_X,
		HEAD_Y,
		PREFIX
	};
	static_assert(PREFIX + 1 == MSM_HEAD_SLOTS);

	TaskInbox<F> inbox;
	const msm_params &params;
	uint32_t stride;
	Column now, next;
	F product; // of the next column's denominators so far
	F inverse; // of the product of this column's that are left

	DEVICE Column column_at(uint32_t column) const
	{
		return { params.totals->column_start[column],
			 params.totals->column_length[column] };
	}

	DEVICE uint32_t entry_of(uint32_t task, Column column) const
	{
		return task < column.length ? params.digits[column.start + task] : MSM_NO_ENTRY;
	}

	DEVICE Entries entries_of(uint32_t task) const
	{
		return { entry_of(task, now), entry_of(task, next) };
	}

	template <bool FIRST>
	DEVICE void order(uint32_t task, Entries entries) const
	{
		inbox.order(POINT_X, params.points, 2 * (size_t)point_of(entries.now));
		inbox.order(POINT_Y, params.points, 2 * (size_t)point_of(entries.now) + 1);
		inbox.order(NEXT_X, params.points, 2 * (size_t)point_of(entries.next));
		if (!FIRST) {
			inbox.order_striped(HEAD_X, params.head_x, task);
			inbox.order_striped(HEAD_Y, params.head_y, task);
			inbox.order_striped(PREFIX, params.prefixes, task);
		}
	}

	// The denominator of the slope; or 1 unless @usual, when the formula doesn't apply.
	static DEVICE F denominator(uint32_t entry, const F &head_x, const F &x, bool &usual)
	{
		F dx = x - head_x;

		usual = entry != MSM_NO_ENTRY;
		if (rare_in_warp(!usual | x.may_be_zero() | head_x.may_be_zero() |
				 dx.may_be_zero())) {
			usual &= !(x.is_zero() | head_x.is_zero() | dx.canonical().is_zero());
			dx.assign_if(!usual, F::one());
		}
		return dx;
	}

	DEVICE void end_head(uint32_t task, uint32_t column) const
	{
		params.head_lengths[task] = column;
		while (task < column_at(++column).length)
			params.digits[column_at(column).start + task] = MSM_NO_ENTRY;
	}

	DEVICE void store_head(uint32_t task, const Affine<F> &head) const
	{
		inbox.store_striped(params.head_x, task, head.x);
		inbox.store_striped(params.head_y, task, head.y);
	}

	DEVICE void start_head(uint32_t task, const Affine<F> &point, uint32_t next_entry,
			       const F &next_x)
	{
		bool usual;

		store_head(task, point);
		if (any_in_warp(task < next.length)) {
			inbox.store_striped(params.prefixes, task, product);
			product = product * denominator(next_entry, point.x, next_x, usual);
		}
	}

	DEVICE void add_to_head(uint32_t task, Affine<F> head, const Affine<F> &point,
				const F &prefix, uint32_t column, Entries entries, const F &next_x)
	{
		bool usual, next_usual;
		F dx = denominator(entries.now, head.x, point.x, usual);

		if (rare_in_warp(!usual)) {
			bool skipped = (entries.now == MSM_NO_ENTRY) | point.is_infinity();
			bool empty = head.is_infinity();

			if (!usual && !skipped && empty) {
				head = point;
				store_head(task, head);
			} else if (!usual && !skipped) {
				end_head(task, column);
				entries.next = MSM_NO_ENTRY;
			}
		}

		Pair<F> peeled = F::products(inverse, prefix, inverse, dx);
		F slope = (point.y - head.y) * peeled.first;
		F x = slope.squared() - head.x - point.x;
		F run = head.x - x, rise;

		inverse = peeled.second;
		x.assign_if(!usual, head.x);
		if (__builtin_expect(any_in_warp(task < next.length), 1)) {
			inbox.store_striped(params.prefixes, task, product);

			Pair<F> both =
				F::products(slope, run, product,
					    denominator(entries.next, x, next_x, next_usual));

			rise = both.first;
			product = both.second;
		} else {
			rise = compact_product(slope, run);
		}
		if (usual)
			store_head(task, { x, rise - head.y });
	}
};

template <typename F>
DEVICE void sum_heads(const msm_params &params)
{
	HeadSummer<F> summer(params);

	summer.template sweep<true>(0);
	NO_UNROLL
	for (uint32_t column = 1; summer.has_column(); column++)
		summer.template sweep<false>(column);
}
