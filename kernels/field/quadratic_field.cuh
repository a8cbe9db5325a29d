// SPDX-License-Identifier: MIT
/*
 * Fp[u] / (u^2 + 1), with each element spread over two neighbouring threads:
 * the even one holds c0 and the odd one c1. One thread could not keep a G2
 * addition in registers. The whole warp must make every call.
 */
#pragma once

#include "field/lazy_field.cuh"

template <typename Base>
struct QuadraticField {
	using Wide = typename Base::Wide;
	static constexpr int lanes = 2;
	static constexpr int bytes = 2 * Base::bytes;

	Base half;

	static DEVICE void prepare()
	{
		Base::prepare();
	}

	static DEVICE QuadraticField one()
	{
		return { by_lane(Base::one(), Base{}) };
	}

	static DEVICE QuadraticField load(const void *array, size_t index)
	{
		return { Base::load(array, 2 * index + is_odd()) };
	}

	DEVICE void store(void *array, size_t index) const
	{
		half.store(array, 2 * index + is_odd());
	}

	DEVICE const Integer<Base::N> &limbs() const
	{
		return half.value;
	}

	DEVICE QuadraticField canonical() const
	{
		return { half.canonical() };
	}

	DEVICE bool may_be_zero() const
	{
		return half.may_be_zero();
	}

	DEVICE bool is_zero() const
	{
		uint32_t mine = half.is_zero();

		return mine & __shfl_xor_sync(WHOLE_WARP, mine, 1);
	}

	DEVICE void assign_if(bool condition, const QuadraticField &b)
	{
		half.assign_if(condition, b.half);
	}

	DEVICE QuadraticField negated_if(bool condition) const
	{
		return { half.negated_if(condition) };
	}

	DEVICE QuadraticField operator+(const QuadraticField &b) const
	{
		return { half + b.half };
	}

	DEVICE QuadraticField operator-(const QuadraticField &b) const
	{
		return { half - b.half };
	}

	DEVICE QuadraticField operator*(const QuadraticField &b) const
	{
		return { Base::template reduce<2>(times_wide(b)) };
	}

	// (c0 + c1)(c0 - c1) + 2 c0 c1 u
	DEVICE QuadraticField squared() const
	{
		Base other = other_half();

		return { (other + by_lane(half, other)) * by_lane(half - other, half) };
	}

	// a b - c d
	static DEVICE QuadraticField cross(const QuadraticField &a, const QuadraticField &b,
					   const QuadraticField &c, const QuadraticField &d)
	{
		Wide sum = a.times_wide(b);

		add_to(sum, QuadraticField{ c.half.negated() }.times_wide(d));
		return { Base::template reduce<4>(sum) };
	}

	// (c0 - c1 u) / (c0^2 + c1^2)
	DEVICE QuadraticField inverse() const
	{
		QuadraticField squares = { compact_product(half, half) };
		Base norm = squares.half + squares.other_half();

		return { compact_product(by_lane(half, half.negated()), norm.inverse()) };
	}

private:
	static DEVICE bool is_odd()
	{
		return threadIdx.x & 1;
	}

	static DEVICE Base by_lane(const Base &even, const Base &odd)
	{
		return { select(is_odd(), odd.value, even.value) };
	}

	DEVICE Base other_half() const
	{
		Base other;

		UNROLL
		for (int i = 0; i < Base::N; i++)
			other.value[i] = __shfl_xor_sync(WHOLE_WARP, half.value[i], 1);
		return other;
	}

	// a0 b0 - a1 b1 in the even thread, and a0 b1 + a1 b0 in the odd one.
	DEVICE Wide times_wide(const QuadraticField &b) const
	{
		Base other = other_half();
		Wide sum = by_lane(half, other).times_wide(b.half);

		add_to(sum, by_lane(other.negated(), half).times_wide(b.other_half()));
		return sum;
	}
};
