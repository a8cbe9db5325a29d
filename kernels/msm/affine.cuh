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
	    : params(params), totals(*params.totals), stride(gridDim.x * blockDim.x / F::lanes),
	      product(F::one())
	{
	}

	// Column 0 becomes the heads, and the others are added to them.
	template <bool FIRST>
	DEVICE void sweep(uint32_t column)
	{
		uint32_t first_in_warp = task_index<F>() - lane_index() / F::lanes;
		uint32_t rounds =
			(totals.column_length[column] + stride - 1 - first_in_warp) / stride;
		uint32_t step = column % 2 ? 0 - stride : stride;
		uint32_t task = task_index<F>() + (column % 2 ? (rounds - 1) * stride : 0);
		Entries entries = entries_of(task, column),
			following = entries_of(task + step, column);

		if (!FIRST)
			inverse = product.inverse();
		product = F::one();
		if (rounds)
			order<FIRST>(task, entries);

		NO_UNROLL
		for (; rounds > 0; rounds--, task += step) {
			inbox.wait();

			Affine<F> point = { inbox.take(POINT_X), inbox.take(POINT_Y) };
			Affine<F> head = { inbox.take(HEAD_X), inbox.take(HEAD_Y) };
			F prefix = inbox.take(PREFIX), next_x = inbox.take(NEXT_X);
			Entries mine = entries;

			entries = following;
			following = entries_of(task + 2 * step, column);
			if (rounds > 1)
				order<FIRST>(task + step, entries);

			// Infinity must stay all zero.
			point.y = point.y.negated_if(!point.is_infinity() &
						     bool(mine.now & MSM_NEGATE));
			if (FIRST)
				head = point;
			else
				add_to_head(head, point, prefix, task, column, mine);
			inbox.store_striped(params.head_x, task, head.x);
			inbox.store_striped(params.head_y, task, head.y);
			if (any_in_warp(task < totals.column_length[column + 1])) {
				bool usual;

				inbox.store_striped(params.prefixes, task, product);
				product = product * denominator(mine.next, head.x, next_x, usual);
			}
		}
	}

private:
	// A task's entries in this column and the next.
	struct Entries {
		uint32_t now, next;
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
	const msm_totals &totals;
	uint32_t stride;
	F product; // of the next column's denominators so far
	F inverse; // of the product of this column's that are left

	DEVICE uint32_t entry_of(uint32_t task, uint32_t column) const
	{
		return task < totals.column_length[column]
			       ? params.digits[totals.column_start[column] + task]
			       : MSM_NO_ENTRY;
	}

	DEVICE Entries entries_of(uint32_t task, uint32_t column) const
	{
		return { entry_of(task, column), entry_of(task, column + 1) };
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
		while (task < totals.column_length[++column])
			params.digits[totals.column_start[column] + task] = MSM_NO_ENTRY;
	}

	DEVICE void add_to_head(Affine<F> &head, const Affine<F> &point, const F &prefix,
				uint32_t task, uint32_t column, Entries &entries)
	{
		F over_dx = inverse * prefix;
		bool usual;

		inverse = inverse * denominator(entries.now, head.x, point.x, usual);

		if (rare_in_warp(!usual)) {
			bool skipped = (entries.now == MSM_NO_ENTRY) | point.is_infinity();
			bool empty = head.is_infinity();

			if (!usual && !skipped && empty) {
				head = point;
			} else if (!usual && !skipped) {
				end_head(task, column);
				entries.next = MSM_NO_ENTRY;
			}
		}

		F slope = (point.y - head.y) * over_dx;
		F x = slope.squared() - head.x - point.x;

		head.y.assign_if(usual, slope * (head.x - x) - head.y);
		head.x.assign_if(usual, x);
	}
};

template <typename F>
DEVICE void sum_heads(const msm_params &params)
{
	HeadSummer<F> summer(params);

	summer.template sweep<true>(0);
	NO_UNROLL
	for (uint32_t column = 1; params.totals->column_length[column]; column++)
		summer.template sweep<false>(column);
}
