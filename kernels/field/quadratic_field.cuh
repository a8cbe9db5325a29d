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

	// a0 b0 - a1 b1 in the even thread, and a0 b1 + a1 b0 in the odd one.
	DEVICE QuadraticField operator*(const QuadraticField &b) const
	{
		Base other = other_half();

		return { Base::template reduce<2>(Base::wide_sum(by_lane(half, other), b.half,
								 by_lane(other.negated(), half),
								 b.other_half())) };
	}

	/*
	 * a b and c d. Each thread makes one whole, by Karatsuba's three products instead of
	 * four. In line, an addition's code would outgrow the instruction cache.
	 */
	static __device__ __noinline__ Pair<QuadraticField>
	products(QuadraticField a, QuadraticField b, QuadraticField c, QuadraticField d)
	{
		auto [x0, x1] = transposed(a.half, c.half);
		auto [y0, y1] = transposed(b.half, d.half);
		Wide real = Base::wide_product(x0.value, y0.value);
		Wide highs = Base::wide_product(x1.value, y1.value);
		Wide both = real;

		add_to(both, highs);
		subtract_from(real, highs);
		add_to(x0.value, x1.value);
		add_to(y0.value, y1.value);

		Base c0 = Base::reduce_signed(real);
		Wide imaginary =
			difference(Base::template wide_product<4>(x0.value, y0.value), both);
		auto [first, second] = transposed(c0, Base::template reduce<2>(imaginary));

		return { { first }, { second } };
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
		auto [first, second] = products(a, b, c, d);

		return first - second;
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
		return half.of_lane(lane_index() ^ 1);
	}

	// The even thread gets both threads' @first, and the odd one both their @second.
	static DEVICE Pair<Base> transposed(const Base &first, const Base &second)
	{
		Base received = by_lane(second, first).of_lane(lane_index() ^ 1);

		return { by_lane(first, received), by_lane(received, second) };
	}
};
