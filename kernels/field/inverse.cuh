// SPDX-License-Identifier: MIT
/*
 * Modular inversion by Bernstein and Yang's division steps, for about the price
 * of 30 multiplications. A step halves g, after adding or subtracting f to make it
 * even, until g is 0 and f is 1 or -1. Thirty steps depend only on the low bits,
 * and give a matrix, which is then applied to the whole numbers. d and e follow
 * f and g modulo p. The whole warp must make the call.
 */
#pragma once

#include "field/moduli.cuh"

constexpr int STEP_BITS = 30;
constexpr int32_t STEP_MASK = (1 << STEP_BITS) - 1;

// Digits of 30 bits, so that sums of products fit 64. The last has the sign.
template <int N>
struct SignedDigits {
	static constexpr int count = 32 * N / STEP_BITS + 1;
	int32_t digit[count];
};

template <int N>
CONSTANT_FUNCTION SignedDigits<N> to_digits(const Integer<N> &a)
{
	SignedDigits<N> digits = {};

	for (int i = 0; i < digits.count; i++) {
		int limb = STEP_BITS * i / 32;
		uint64_t pair = a[limb] | (limb + 1 < N ? uint64_t(a[limb + 1]) << 32 : 0);

		digits.digit[i] = int32_t(pair >> STEP_BITS * i % 32) & STEP_MASK;
	}
	return digits;
}

// Modulo R.
template <int N>
DEVICE Integer<N> from_digits(const SignedDigits<N> &digits)
{
	Integer<N> a;

	UNROLL
	for (int i = 0; i < N; i++) {
		int low = 32 * i / STEP_BITS, shift = 32 * i % STEP_BITS;

		a[i] = uint32_t(digits.digit[low]) >> shift | uint32_t(digits.digit[low + 1])
								      << (STEP_BITS - shift);
	}
	return a;
}

// 2^30 times the new f, or g, is of_f f + of_g g.
struct StepRow {
	int32_t of_f, of_g;
};

// After 15 steps, each factor of a row is above -2^15 and at most 2^15.
DEVICE StepRow unpack(uint32_t row)
{
	row += 0x7fff7fff;
	return { int32_t(row & 0xffff) - 0x7fff, int32_t(row >> 16) - 0x7fff };
}

// The row that applies @outer after the two others.
DEVICE StepRow compose(StepRow outer, StepRow f_row, StepRow g_row)
{
	return { outer.of_f * f_row.of_f + outer.of_g * g_row.of_f,
		 outer.of_f * f_row.of_g + outer.of_g * g_row.of_g };
}

// In two halves, whose rows fit a register each. @delta is twice the paper's.
DEVICE void take_steps(int32_t &delta, uint32_t f, uint32_t g, StepRow &f_row, StepRow &g_row)
{
	f_row = { 1, 0 };
	g_row = { 0, 1 };
	NO_UNROLL
	for (int half = 0; half < 2; half++) {
		uint32_t f_packed = 1, g_packed = 1 << 16;

		UNROLL
		for (int i = 0; i < STEP_BITS / 2; i++) {
			bool swap = (g & 1) && delta > 0;
			uint32_t times_f = swap ? 0xffffffff : g & 1;
			uint32_t kept = swap ? g : f, kept_packed = swap ? g_packed : f_packed;

			g = (g + times_f * f) >> 1;
			g_packed += times_f * f_packed;
			f = kept;
			f_packed = 2 * kept_packed;
			delta = (swap ? -delta : delta) + 2;
		}

		StepRow new_f_row = compose(unpack(f_packed), f_row, g_row);

		g_row = compose(unpack(g_packed), f_row, g_row);
		f_row = new_f_row;
	}
}

// (of_f a + of_g b + multiple p) / 2^30, which is whole.
template <int N>
DEVICE SignedDigits<N> combine(StepRow row, const SignedDigits<N> &a, const SignedDigits<N> &b,
			       int32_t multiple = 0, const SignedDigits<N> &p = {})
{
	SignedDigits<N> result;
	int64_t column = 0;

	UNROLL
	for (int i = 0; i < result.count; i++) {
		column += int64_t(row.of_f) * a.digit[i] + int64_t(row.of_g) * b.digit[i] +
			  int64_t(multiple) * p.digit[i];
		if (i)
			result.digit[i - 1] = int32_t(column) & STEP_MASK;
		column >>= STEP_BITS;
	}
	result.digit[result.count - 1] = int32_t(column);
	return result;
}

// Takes and gives values between -2p and p: p is added to a negative input, and then taken away.
template <typename Prime, int N>
DEVICE SignedDigits<N> combine_modulo(StepRow row, const SignedDigits<N> &a,
				      const SignedDigits<N> &b)
{
	constexpr SignedDigits<N> p = to_digits(Prime::modulus());
	constexpr uint32_t inverse = 0 - montgomery_factor(Prime::modulus()[0]);
	constexpr int top = SignedDigits<N>::count - 1;
	int32_t multiple = (a.digit[top] < 0 ? row.of_f : 0) + (b.digit[top] < 0 ? row.of_g : 0);
	uint32_t low = uint32_t(row.of_f) * a.digit[0] + uint32_t(row.of_g) * b.digit[0];

	return combine(row, a, b, multiple - int32_t((low * inverse + multiple) & STEP_MASK), p);
}

// R^2 / a modulo p, under 2p; so it keeps Montgomery form. Zero gives zero.
template <typename Prime, int N = Prime::limbs>
__device__ __noinline__ Integer<N> montgomery_inverse(Integer<N> a)
{
	constexpr SignedDigits<N> p = to_digits(Prime::modulus());
	constexpr SignedDigits<N> r_squared = to_digits(power_of_two(64 * N, Prime::modulus()));
	constexpr Integer<N> twice_p = multiple(Prime::modulus(), 2);
	constexpr int top = SignedDigits<N>::count - 1;
	SignedDigits<N> f = p, g = to_digits(a), d = {}, e = r_squared;
	int32_t delta = 1; // the paper starts at 2, which takes more steps

	NO_UNROLL
	while (any_in_warp(g.digit[0]) || any_in_warp(!is_zero(from_digits(g)))) {
		StepRow f_row, g_row;

		take_steps(delta, f.digit[0], g.digit[0], f_row, g_row);

		SignedDigits<N> new_f = combine(f_row, f, g);
		SignedDigits<N> new_d = combine_modulo<Prime>(f_row, d, e);

		g = combine(g_row, f, g);
		e = combine_modulo<Prime>(g_row, d, e);
		f = new_f;
		d = new_d;
	}

	Integer<N> result = from_digits(d);

	if (d.digit[top] < 0)
		add_to(result, twice_p);
	return f.digit[top] < 0 ? difference(twice_p, result) : result;
}
