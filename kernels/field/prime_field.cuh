// SPDX-License-Identifier: MIT
/*
 * A prime field whose values are always under p, and whose threads work alone.
 * It suits the scalar fields, which leave no spare bits and see few sums of
 * products. Each row of a product is reduced as soon as it is made.
 */
#pragma once

#include "field/residue.cuh"

template <typename Prime>
struct PrimeField : Residue<Prime, PrimeField<Prime>> {
	using Base = Residue<Prime, PrimeField>;
	using Base::modulus;
	using Base::N;
	using Base::value;

	/*
	 * BLS12-381's r ends in the limbs 0xffffffff, 1. Subtracting t r, as t (R - r)
	 * now and t R at the end, then needs no multiplier for those two, or for t.
	 */
	static constexpr bool ends_cheaply =
		Prime::modulus()[0] == 1 && Prime::modulus()[1] == 0xffffffff;

	DEVICE PrimeField operator+(const PrimeField &b) const
	{
		return { add_modulo(value, b.value, modulus()) };
	}

	DEVICE PrimeField operator-(const PrimeField &b) const
	{
		return { subtract_modulo(value, b.value, modulus()) };
	}

	// Only this value need be under p: @b may be any limbs.
	DEVICE PrimeField operator*(const PrimeField &b) const
	{
		Integer<2 * N> sums[2] = {};
		Integer<N> multiples;

		UNROLL
		for (int i = 0; i < N; i++) {
			add_product_row(sums[i % 2], sums[(i + 1) % 2], i, b.value[i]);
			multiples[i] = cancel(sums[i % 2], sums[(i + 1) % 2], i);
		}

		Integer<N> result = slice<N, N>(sums[0]);

		add_to(result, slice<N, N>(sums[1]));
		if (ends_cheaply)
			return { subtract_modulo(result, multiples, modulus()) };
		return { reduce_once(result, modulus()) };
	}

private:
	// A pair of @aligned starts at limb i, and a pair of @offset ends there.
	DEVICE void add_product_row(Integer<2 * N> &aligned, Integer<2 * N> &offset, int i,
				    uint32_t factor) const
	{
		if (i == 0) {
			start_row(offset, i, factor, value, 1);
			start_row(aligned, i, factor, value, 0);
			return;
		}
		aligned[i] = add_cc(aligned[i], offset[i]);
		continue_row(offset, i, factor, value, 1);
		start_row(aligned, i, factor, value, 0);
		offset[i + N] = addc(offset[i + N], 0);
	}

	// Makes limb i zero with a multiple of p, and returns the factor.
	static DEVICE uint32_t cancel(Integer<2 * N> &aligned, Integer<2 * N> &offset, int i)
	{
		constexpr uint32_t factor = montgomery_factor(Prime::modulus()[0]);
		uint32_t m = ends_cheaply ? aligned[i] : aligned[i] * factor;

		if (ends_cheaply) {
			start_row(offset, i, m, Base::template modulus<-1>(), 3);
			aligned[i + 1] = add_cc(aligned[i + 1], m);
			continue_row(aligned, i, m, Base::template modulus<-1>(), 2);
		} else {
			start_row(offset, i, m, modulus(), 1);
			start_row(aligned, i, m, modulus(), 0);
		}
		offset[i + N] = addc(offset[i + N], 0);
		return m;
	}
};
