// SPDX-License-Identifier: MIT
/*
 * Shoup's multiplication by a factor that is known beforehand. With w R / p at
 * hand, the top half of one product gives the quotient, and the low halves of two
 * more give the remainder. That takes about a fifth less than Montgomery's.
 */
#pragma once

#include "field/prime_field.cuh"

// -1 / p modulo R: the multiple of p that, added to 1, clears one limb after another.
template <int N>
CONSTANT_FUNCTION Integer<N> wide_montgomery_factor(const Integer<N> &p)
{
	Integer<N> factor = {}, sum = { 1 };

	for (int i = 0; i < N; i++) {
		uint64_t column = 0;

		factor[i] = sum[i] * montgomery_factor(p[0]);
		for (int j = i; j < N; j++) {
			column = (column >> 32) + uint64_t(factor[i]) * p[j - i] + sum[j];
			sum[j] = uint32_t(column);
		}
	}
	return factor;
}

// A sum of products modulo R, in the two arrays of integer.cuh.
template <int N>
struct LowProducts {
	Integer<N + 1> sums[2];

	// Leaves out the limbs of @a below FIRST, which is even.
	template <int FIRST = 0>
	DEVICE void add(const Integer<N> &a, const Integer<N> &b)
	{
		UNROLL
		for (int row = 0; row + FIRST < N; row++) {
			start_row(sums[row % 2], row, b[row], a, FIRST, N - row);
			if (row + FIRST + 1 < N)
				start_row(sums[(row + 1) % 2], row, b[row], a, FIRST + 1, N - row);
		}
	}

	DEVICE Integer<N> total() const
	{
		Integer<N> sum = slice<0, N>(sums[0]);

		add_to<1>(sum, slice<1, N - 1>(sums[1]));
		return sum;
	}
};

// A row of a product, whose rows come in order.
template <int N>
DEVICE void add_row(Integer<2 * N> &sums, int row, uint32_t factor, const Integer<N> &a, int first)
{
	if (first >= N)
		return;
	start_row(sums, row, factor, a, first);

	// Only a chain that ends where the last row's did can overflow.
	int end = row + first + (N - first + 1) / 2 * 2;

	if (row > 0 && end == row + N)
		sums[end] = last_carry();
}

// a b / R, less up to 1 + N / 2^32: products of limbs that matter less than that are left out.
template <int N>
DEVICE Integer<N> high_product(const Integer<N> &a, const Integer<N> &b)
{
	Integer<2 * N> sums[2] = {};

	UNROLL
	for (int row = 0; row < N; row++) {
		int first = row < N - 2 ? N - 2 - row : 0;

		add_row(sums[(row + first) % 2], row, b[row], a, first);
		add_row(sums[(row + first + 1) % 2], row, b[row], a, first + 1);
	}
	add_to<N - 1>(sums[0], slice<N - 1, N + 1>(sums[1]));
	return slice<N, N>(sums[0]);
}

template <typename Prime>
struct FixedFactor {
	using Field = PrimeField<Prime>;
	static constexpr int N = Prime::limbs;

	Integer<N> plain; // w, not in Montgomery form
	Integer<N> ratio; // w R / p, rounded down

	// w R = ratio p + (w R mod p), and that remainder is w's Montgomery form.
	static DEVICE FixedFactor of(const Field &w)
	{
		constexpr Integer<N> factor = wide_montgomery_factor(Prime::modulus());
		LowProducts<N> ratio = {};

		ratio.add(factor, w.value);
		return { (w * Field{ Integer<N>{ 1 } }).value, ratio.total() };
	}

	static DEVICE FixedFactor load(const void *array, size_t index)
	{
		return { Field::load(array, 2 * index).value,
			 Field::load(array, 2 * index + 1).value };
	}

	DEVICE void store(void *array, size_t index) const
	{
		Field{ plain }.store(array, 2 * index);
		Field{ ratio }.store(array, 2 * index + 1);
	}

	// Since a < R / 2, the quotient is short by under 1.51, and the remainder is under 2p.
	DEVICE Field times(const Field &a) const
	{
		Integer<N> quotient = high_product(a.value, ratio);
		LowProducts<N> products = {};

		products.add(a.value, plain);
		products.template add<Field::ends_cheaply ? 2 : 0>(Field::template modulus<-1>(),
								   quotient);

		Integer<N> remainder = products.total();

		// The two low limbs of -p are then 2^32 - 1.
		if (Field::ends_cheaply) {
			add_to<1>(remainder, quotient);
			subtract_from(remainder, quotient);
		}
		return { reduce_once(remainder, Field::modulus()) };
	}
};
