// SPDX-License-Identifier: MIT
// The four primes, and how other constants come from them at compile time. R is 2^(32 N).
#pragma once

#include "field/integer.cuh"

template <int N>
CONSTANT_FUNCTION Integer<N> from_hex(const char (&digits)[8 * N + 1])
{
	Integer<N> value = {};

	for (int i = 0; i < 8 * N; i++) {
		char digit = digits[8 * N - 1 - i];

		value[i / 8] |= uint32_t(digit <= '9' ? digit - '0' : digit - 'a' + 10)
				<< i % 8 * 4;
	}
	return value;
}

// r = z^4 - z^2 + 1, with z = -0xd201000000010000
struct Bls12381Scalar {
	static constexpr int limbs = 8;

	static CONSTANT_FUNCTION Integer<limbs> modulus()
	{
		return from_hex<limbs>(
			"73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001");
	}
};

// p = (z - 1)^2 r / 3 + z
struct Bls12381Base {
	static constexpr int limbs = 12;

	static CONSTANT_FUNCTION Integer<limbs> modulus()
	{
		return from_hex<limbs>("1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf"
				       "6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab");
	}
};

// p = 36u^4 + 36u^3 + 24u^2 + 6u + 1, with u = 4965661367192848881
struct Bn254Base {
	static constexpr int limbs = 8;

	static CONSTANT_FUNCTION Integer<limbs> modulus()
	{
		return from_hex<limbs>(
			"30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47");
	}
};

// r = p - 6u^2
struct Bn254Scalar {
	static constexpr int limbs = 8;

	static CONSTANT_FUNCTION Integer<limbs> modulus()
	{
		return from_hex<limbs>(
			"30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001");
	}
};

// -1 / p modulo 2^32. Each step of Newton's doubles the number of right bits.
CONSTANT_FUNCTION uint32_t montgomery_factor(uint32_t lowest_limb)
{
	uint32_t inverse = 1;

	for (int i = 0; i < 5; i++)
		inverse *= 2 - lowest_limb * inverse;
	return 0 - inverse;
}

// factor * a modulo R
template <int N>
CONSTANT_FUNCTION Integer<N> multiple(const Integer<N> &a, int64_t factor)
{
	Integer<N> result = {};
	int64_t column = 0;

	for (int i = 0; i < N; i++) {
		column = (column >> 32) + factor * a[i];
		result[i] = uint32_t(column);
	}
	return result;
}

// 2^times a modulo p, for a < p < R / 2.
template <int N>
CONSTANT_FUNCTION Integer<N> doubled_modulo(Integer<N> a, int times, const Integer<N> &p)
{
	for (; times > 0; times--) {
		Integer<N> twice = multiple(a, 2), less = {};
		int64_t column = 0;

		for (int i = 0; i < N; i++) {
			column = (column >> 32) + twice[i] - p[i];
			less[i] = uint32_t(column);
		}
		a = column < 0 ? twice : less;
	}
	return a;
}

template <int N>
CONSTANT_FUNCTION Integer<N> power_of_two(int exponent, const Integer<N> &p)
{
	return doubled_modulo(Integer<N>{ 1 }, exponent, p);
}
