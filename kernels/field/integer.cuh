// SPDX-License-Identifier: MIT
/*
 * Unsigned integers of N 32-bit limbs, in registers.
 *
 * IMAD.WIDE accumulates into an aligned pair of registers. So a product is built
 * in two arrays, one for pairs that start at even limbs and one for those that
 * start at odd limbs, and they are added at the end.
 *
 * IMAD.WIDE keeps a scheduler from issuing for four cycles, and anything else for
 * one. At these sizes Karatsuba's additions therefore cost more than it saves.
 */
#pragma once

#include "field/carry.cuh"

template <int N>
struct Integer {
	uint32_t limb[N];

	CONSTANT_FUNCTION uint32_t &operator[](int i)
	{
		return limb[i];
	}

	CONSTANT_FUNCTION const uint32_t &operator[](int i) const
	{
		return limb[i];
	}
};

// COUNT limbs from FIRST on, with zeros past the end.
template <int FIRST, int COUNT, int N>
DEVICE Integer<COUNT> slice(const Integer<N> &a)
{
	Integer<COUNT> part = {};

	UNROLL
	for (int i = 0; i < COUNT && FIRST + i < N; i++)
		part[i] = a[FIRST + i];
	return part;
}

// a += b << (32 * SHIFT). The carry flag is left for the caller.
template <int SHIFT = 0, int N, int M>
DEVICE void add_to(Integer<N> &a, const Integer<M> &b)
{
	a[SHIFT] = add_cc(a[SHIFT], b[0]);
	UNROLL
	for (int i = 1; SHIFT + i < N; i++)
		a[SHIFT + i] = addc_cc(a[SHIFT + i], i < M ? b[i] : 0);
}

template <int N, int M>
DEVICE void subtract_from(Integer<N> &a, const Integer<M> &b)
{
	a[0] = sub_cc(a[0], b[0]);
	UNROLL
	for (int i = 1; i < N; i++)
		a[i] = subc_cc(a[i], i < M ? b[i] : 0);
}

DEVICE void clear_carry()
{
	add_cc(0, 0);
}

DEVICE uint32_t last_carry()
{
	return addc(0, 0);
}

DEVICE bool last_borrow()
{
	return subc(0, 0) != 0;
}

template <int N>
DEVICE Integer<N> select(bool condition, const Integer<N> &if_true, const Integer<N> &if_false)
{
	Integer<N> chosen;

	UNROLL
	for (int i = 0; i < N; i++)
		chosen[i] = condition ? if_true[i] : if_false[i];
	return chosen;
}

template <int N>
DEVICE bool is_zero(const Integer<N> &a)
{
	uint32_t bits = 0;

	UNROLL
	for (int i = 0; i < N; i++)
		bits |= a[i];
	return bits == 0;
}

template <int N>
DEVICE bool is_less(Integer<N> a, const Integer<N> &b)
{
	subtract_from(a, b);
	return last_borrow();
}

template <int N>
DEVICE Integer<N> difference(Integer<N> a, const Integer<N> &b)
{
	subtract_from(a, b);
	return a;
}

// a modulo m, for a < 2m.
template <int N>
DEVICE Integer<N> reduce_once(const Integer<N> &a, const Integer<N> &m)
{
	Integer<N> less = difference(a, m);

	return select(last_borrow(), a, less);
}

// a + b modulo m, for a + b < 2m.
template <int N>
DEVICE Integer<N> add_modulo(Integer<N> a, const Integer<N> &b, const Integer<N> &m)
{
	add_to(a, b);
	return reduce_once(a, m);
}

// a - b modulo m, for a difference within m of zero.
template <int N>
DEVICE Integer<N> subtract_modulo(Integer<N> a, const Integer<N> &b, const Integer<N> &m)
{
	subtract_from(a, b);
	if (last_borrow())
		add_to(a, m);
	return a;
}

// For shifts of under 32 bits.
template <int N>
DEVICE void shift_right(Integer<N> &a, uint32_t bits)
{
	UNROLL
	for (int i = 0; i < N; i++)
		a[i] = __funnelshift_r(a[i], i + 1 < N ? a[i + 1] : 0, bits);
}

// sums += factor * (a[first], a[first + 2], ...) + the carry flag, with a[j]'s product at row + j.
template <int M, int N>
DEVICE void continue_row(Integer<M> &sums, int row, uint32_t factor, const Integer<N> &a, int first,
			 int end = N)
{
	UNROLL
	for (int j = 0; j < N; j += 2)
		if (first + j < end)
			madc_wide_cc(sums[row + first + j], sums[row + first + j + 1], a[first + j],
				     factor);
}

// The same with no carry in.
template <int M, int N>
DEVICE void start_row(Integer<M> &sums, int row, uint32_t factor, const Integer<N> &a, int first,
		      int end = N)
{
	mad_wide_cc(sums[row + first], sums[row + first + 1], a[first], factor);
	continue_row(sums, row, factor, a, first + 2, end);
}

// The address is aligned to 16 bytes. @step is the distance between its 16-byte words.
template <int N>
DEVICE Integer<N> load_integer(const void *address, uint32_t step = 1)
{
	Integer<N> a;

	UNROLL
	for (int i = 0; i < N; i += 4) {
		uint4 word = static_cast<const uint4 *>(address)[i / 4 * step];

		a[i] = word.x;
		a[i + 1] = word.y;
		a[i + 2] = word.z;
		a[i + 3] = word.w;
	}
	return a;
}

template <int N>
DEVICE void store_integer(void *address, const Integer<N> &a, uint32_t step = 1)
{
	UNROLL
	for (int i = 0; i < N; i += 4)
		static_cast<uint4 *>(address)[i / 4 * step] =
			make_uint4(a[i], a[i + 1], a[i + 2], a[i + 3]);
}
