// SPDX-License-Identifier: MIT
/*
 * Full products of integers, in the two arrays of integer.cuh.
 *
 * A carry chain runs along a diagonal of the table of limb products, and the shortest
 * go first. Each then ends in a pair that holds only products with a top limb. Where
 * top limbs are small, no carry comes out that would have to be caught, as rows' do.
 *
 * That zero still goes on to the array's next diagonal. Left free, ptxas interleaves so
 * many chains that it spills their predicates.
 */
#pragma once

#include "field/integer.cuh"

// sums += a[i] b[i + gap] for each i, and the carry flag, which is left for the next.
template <int N>
DEVICE void add_diagonal(Integer<2 * N> &sums, int gap, const Integer<N> &a, const Integer<N> &b)
{
	UNROLL
	for (int i = 0; i < N; i++)
		if (i + gap < N)
			madc_wide_cc(sums[2 * i + gap], sums[2 * i + gap + 1], a[i], b[i + gap]);
}

template <int N>
DEVICE Integer<N> join_parities(const Integer<N> (&sums)[2])
{
	Integer<N> whole = sums[0];

	add_to<1>(whole, slice<1, N - 1>(sums[1]));
	return whole;
}

// The sum of a[i] b[i], which must fit. No top limb is above TOP.
template <uint32_t TOP, int COUNT, int N>
DEVICE Integer<2 * N> sum_of_products(const Integer<N> (&a)[COUNT], const Integer<N> (&b)[COUNT])
{
	constexpr int without_carry = UINT32_MAX / TOP;
	Integer<2 * N> sums[2] = {};

	UNROLL
	for (int parity = 1; parity >= 0; parity--) {
		Integer<2 *N> &array = sums[parity];

		clear_carry();
		UNROLL
		for (int gap = N - 2 + parity; gap >= 0; gap -= 2) {
			UNROLL
			for (int i = 0; i < 2 * COUNT; i++) {
				if (i % 2 == 0)
					add_diagonal(array, gap, a[i / 2], b[i / 2]);
				else if (gap)
					add_diagonal(array, gap, b[i / 2], a[i / 2]);
				if (gap && i >= without_carry)
					array[2 * N - gap] = addc_cc(array[2 * N - gap], 0);
			}
		}
	}
	return join_parities(sums);
}

// Each product of two different limbs is made once and doubled.
template <int N>
DEVICE Integer<2 * N> square(const Integer<N> &a)
{
	Integer<2 * N> sums[2] = {};

	UNROLL
	for (int parity = 1; parity >= 0; parity--) {
		clear_carry();
		UNROLL
		for (int gap = N - 2 + parity; gap > 0; gap -= 2)
			add_diagonal(sums[parity], gap, a, a);
	}

	Integer<2 *N> whole = join_parities(sums);

	UNROLL
	for (int i = 2 * N - 1; i > 0; i--)
		whole[i] = __funnelshift_l(whole[i - 1], whole[i], 1);
	clear_carry();
	add_diagonal(whole, 0, a, a);
	return whole;
}
