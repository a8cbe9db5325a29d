// SPDX-License-Identifier: MIT
/*
 * A warp inverts one number, by Bernstein and Yang's division steps. A step halves g,
 * after adding or subtracting f to make it even, until g is 0 and f is 1 or -1.
 * Thirty steps depend only on the low bits, and give a matrix, which is then applied
 * to the whole numbers. d and e follow f and g modulo p.
 *
 * The lower half of the warp holds f and g, and the upper half d and e, a digit in each
 * lane. Digits are signed and about 2^30 at most, so no carry runs past a neighbour.
 */
#pragma once

#include "field/moduli.cuh"

constexpr int STEP_BITS = 30;
constexpr int32_t STEP_MASK = (1 << STEP_BITS) - 1;
constexpr uint32_t HALF_WARP = WARP_SIZE / 2;

template <int N>
constexpr int digit_count = 32 * N / STEP_BITS + 1;

template <int N>
DEVICE int32_t digit_of_lane(const Integer<N> &a)
{
	int32_t digit = 0;

	static_assert(digit_count<N> < HALF_WARP, "a zero must lie between two numbers");
	UNROLL
	for (int i = 0; i < digit_count<N>; i++) {
		int limb = STEP_BITS * i / 32;
		uint64_t pair = a[limb] | (limb + 1 < N ? uint64_t(a[limb + 1]) << 32 : 0);

		if (lane_index() % HALF_WARP == i)
			digit = int32_t(pair >> STEP_BITS * i % 32) & STEP_MASK;
	}
	return digit;
}

// The upper half's number, which is not negative.
template <int N>
DEVICE Integer<N> collect_digits(int32_t mine)
{
	uint32_t digits[digit_count<N>];
	int32_t carry = 0;
	Integer<N> a;

	UNROLL
	for (int i = 0; i < digit_count<N>; i++) {
		int32_t sum = __shfl_sync(WHOLE_WARP, mine, HALF_WARP + i) + carry;

		digits[i] = sum & STEP_MASK;
		carry = sum >> STEP_BITS;
	}
	UNROLL
	for (int i = 0; i < N; i++) {
		int low = 32 * i / STEP_BITS, shift = 32 * i % STEP_BITS;

		a[i] = digits[low] >> shift | digits[low + 1] << (STEP_BITS - shift);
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

// The low 30 bits, from -2^29 on.
DEVICE int32_t centred(uint32_t bits)
{
	return int32_t(bits << (32 - STEP_BITS)) >> (32 - STEP_BITS);
}

/*
 * This lane's digit of (of_f a + of_g b) / 2^30. In the upper half, which has p's digits,
 * a multiple of p makes that whole. So d and e grow by up to p / 2.
 */
template <typename Prime>
DEVICE int32_t combine(StepRow row, int32_t a, int32_t b, int32_t p_digit)
{
	constexpr uint32_t factor = montgomery_factor(Prime::modulus()[0]);
	constexpr int64_t half = 1 << (STEP_BITS - 1);
	int64_t column = int64_t(row.of_f) * a + int64_t(row.of_g) * b;
	uint32_t lowest = __shfl_sync(WHOLE_WARP, uint32_t(column), HALF_WARP);

	column += int64_t(centred(lowest * factor)) * p_digit;

	int64_t above = (column + half) >> STEP_BITS;
	int32_t top = int32_t((above + half) >> STEP_BITS);

	return __shfl_sync(WHOLE_WARP, centred(column), (lane_index() + 1) % WARP_SIZE) +
	       centred(above) + __shfl_sync(WHOLE_WARP, top, (lane_index() - 1) % WARP_SIZE);
}

// R^2 / a modulo p, under 2p; so it keeps Montgomery form. All lanes give the same @a.
template <typename Prime, int N = Prime::limbs>
DEVICE Integer<N> montgomery_inverse(const Integer<N> &a)
{
	constexpr Integer<N> p = Prime::modulus();
	constexpr Integer<N> scale = power_of_two(64 * N + STEP_BITS, p);
	bool upper = lane_index() >= HALF_WARP;
	int32_t p_digit = upper ? digit_of_lane(p) : 0;
	int32_t f_or_d = upper ? 0 : digit_of_lane(p);
	int32_t g_or_e = digit_of_lane(select(upper, scale, a));
	int32_t delta = 1; // the paper starts at 2, which takes more steps

	// Digits that only cancel each other become zeros in the next round.
	NO_UNROLL
	while (any_in_warp(!upper && g_or_e)) {
		StepRow f_row, g_row;

		take_steps(delta, __shfl_sync(WHOLE_WARP, f_or_d, 0),
			   __shfl_sync(WHOLE_WARP, g_or_e, 0), f_row, g_row);

		int32_t next = combine<Prime>(f_row, f_or_d, g_or_e, p_digit);

		g_or_e = combine<Prime>(g_row, f_or_d, g_or_e, p_digit);
		f_or_d = next;
	}

	// One more division takes the scale's last 2^30 away, and leaves little over p / 2.
	int32_t sign = __shfl_sync(WHOLE_WARP, f_or_d, 0) & 2 ? -1 : 1;

	return collect_digits<N>(combine<Prime>({ sign, 0 }, upper ? f_or_d : 0, 0, p_digit) +
				 p_digit);
}
