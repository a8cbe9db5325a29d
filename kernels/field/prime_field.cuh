// SPDX-License-Identifier: MIT
/*
 * A prime field in Montgomery form, with R = 2^(32 N) and values always under p.
 * Multiplication is a full product and then a reduction, so that squares are
 * cheaper and sums of products share one reduction.
 */
#pragma once

#include "field/moduli.cuh"

// -1 / p modulo 2^32. Each step of Newton's doubles the number of right bits.
CONSTANT_FUNCTION uint32_t montgomery_factor(uint32_t lowest_limb)
{
	uint32_t inverse = 1;

	for (int i = 0; i < 5; i++)
		inverse *= 2 - lowest_limb * inverse;
	return 0 - inverse;
}

// R modulo p, by subtracting p from R until that would borrow.
template <int N>
CONSTANT_FUNCTION Integer<N> montgomery_one(const Integer<N> &p)
{
	Integer<N> rest = {};

	for (bool first = true;; first = false) {
		Integer<N> less = {};
		uint64_t borrow = 0;

		for (int i = 0; i < N; i++) {
			uint64_t difference = uint64_t(rest[i]) - p[i] - borrow;

			less[i] = uint32_t(difference);
			borrow = difference >> 63;
		}
		if (borrow && !first)
			return rest;
		rest = less;
	}
}

template <typename Prime>
struct PrimeField {
	static constexpr int N = Prime::limbs;
	static constexpr int lanes = 1; // threads that hold one element
	static constexpr int bytes = 4 * N;
	using Wide = Integer<2 * N>;

	Integer<N> value;

	static DEVICE Integer<N> modulus()
	{
		constexpr Integer<N> p = Prime::modulus();

		return p;
	}

	static DEVICE PrimeField one()
	{
		constexpr Integer<N> r = montgomery_one(Prime::modulus());

		return { r };
	}

	static DEVICE PrimeField load(const void *array, size_t index)
	{
		return { load_integer<N>(static_cast<const char *>(array) + index * bytes) };
	}

	DEVICE void store(void *array, size_t index) const
	{
		store_integer(static_cast<char *>(array) + index * bytes, value);
	}

	DEVICE bool is_zero() const
	{
		return ::is_zero(value);
	}

	// For a < 2p.
	static DEVICE PrimeField reduce_once(const Integer<N> &a)
	{
		Integer<N> less = a;

		subtract_from(less, modulus());
		return { select(last_borrow(), a, less) };
	}

	// wide / R, for wide < p R.
	static DEVICE PrimeField reduce(const Wide &wide)
	{
		Wide sums[2] = { slice<0, 2 * N>(slice<0, N>(wide)), {} };

		UNROLL
		for (int i = 0; i < N; i++)
			cancel_limb(sums[i % 2], sums[(i + 1) % 2], i);

		Integer<N> result = slice<N, N>(sums[0]);

		add_to(result, slice<N, N>(sums[1]));
		add_to(result, slice<N, N>(wide));
		return reduce_once(result);
	}

	DEVICE Wide times_wide(const PrimeField &b) const
	{
		return product<Prime::karatsuba_levels>(value, b.value);
	}

	// p - value. Zero gives p, which is only good as a factor.
	DEVICE PrimeField negated() const
	{
		Integer<N> difference = modulus();

		subtract_from(difference, value);
		return { difference };
	}

	// For a value other than zero.
	DEVICE PrimeField negated_if(bool condition) const
	{
		return { select(condition, negated().value, value) };
	}

	DEVICE PrimeField operator+(const PrimeField &b) const
	{
		Integer<N> sum = value;

		add_to(sum, b.value);
		return reduce_once(sum);
	}

	DEVICE PrimeField operator-(const PrimeField &b) const
	{
		Integer<N> difference = value;

		subtract_from(difference, b.value);
		add_to(difference, select(last_borrow(), modulus(), Integer<N>{}));
		return { difference };
	}

	DEVICE PrimeField operator*(const PrimeField &b) const
	{
		return reduce(times_wide(b));
	}

	DEVICE PrimeField squared() const
	{
		return reduce(square(value));
	}

	// a b - c d
	static DEVICE PrimeField cross(const PrimeField &a, const PrimeField &b,
				       const PrimeField &c, const PrimeField &d)
	{
		Wide sum = a.times_wide(b);

		add_to(sum, c.negated().times_wide(d));
		return reduce(sum);
	}

private:
	/*
	 * Adds the multiple of p that makes limb i zero. A pair of @aligned starts
	 * at that limb, and a pair of @offset ends there.
	 */
	static DEVICE void cancel_limb(Wide &aligned, Wide &offset, int i)
	{
		constexpr Integer<N> p = Prime::modulus();
		constexpr uint32_t factor = montgomery_factor(p[0]);
		// BLS12-381's r ends so, and products with those two limbs need no multiplier.
		constexpr bool cheap_limbs = p[0] == 1 && p[1] == 0xffffffff;

		uint32_t m;

		if (cheap_limbs) {
			// As a plain negation, ptxas would fold it into products and unfuse them.
			m = sub_cc(0, aligned[i] + offset[i]);

			uint32_t high = subc(m, 0);

			aligned[i] = add_cc(aligned[i], offset[i]);
			offset[i + 1] = addc_cc(offset[i + 1], aligned[i]);
			offset[i + 2] = addc_cc(offset[i + 2], high);
		} else {
			aligned[i] = add_cc(aligned[i], offset[i]);
			m = aligned[i] * factor;
			madc_wide_cc(offset[i + 1], offset[i + 2], m, p[1]);
		}
		UNROLL
		for (int j = 3; j < N; j += 2)
			madc_wide_cc(offset[i + j], offset[i + j + 1], m, p[j]);

		if (cheap_limbs) {
			add_cc(aligned[i], 0xffffffff);
			aligned[i + 1] = addc_cc(aligned[i + 1], 0);
		} else {
			mad_wide_cc(aligned[i], aligned[i + 1], m, p[0]);
		}
		UNROLL
		for (int j = 2; j < N; j += 2)
			madc_wide_cc(aligned[i + j], aligned[i + j + 1], m, p[j]);
		offset[i + N] = addc(offset[i + N], 0);
	}
};
