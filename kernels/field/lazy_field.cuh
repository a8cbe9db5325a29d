// SPDX-License-Identifier: MIT
/*
 * A prime field whose values are only kept under 2p, which the curves' base
 * fields have the spare bits for. Multiplication is a full product and then a
 * reduction, so that squares are cheaper and sums of products share a reduction.
 */
#pragma once

#include "field/inverse.cuh"
#include "field/residue.cuh"

// Out of line, for code that is too rarely run to be worth its size and time to compile.
template <typename F>
__device__ __noinline__ F compact_product(F a, F b)
{
	return a * b;
}

template <typename Prime, typename Reduction>
struct LazyField : Residue<Prime, LazyField<Prime, Reduction>> {
	using Base = Residue<Prime, LazyField>;
	using Base::modulus;
	using Base::N;
	using Base::value;
	using Wide = Integer<2 * N>;

	static constexpr int lanes = 1; // threads that hold one element
	static constexpr int bytes = 4 * N;

	// A block calls this before it multiplies.
	static DEVICE void prepare()
	{
		Reduction::template prepare<Prime>();
	}

	// Under p.
	DEVICE LazyField canonical() const
	{
		return { reduce_once(value, modulus()) };
	}

	// For a value that is canonical, or is never p. A product with such a zero is one too.
	DEVICE bool is_zero() const
	{
		return ::is_zero(value);
	}

	// A quick test, for values whose canonical form is rarely zero.
	DEVICE bool may_be_zero() const
	{
		return (value[0] == 0) | (value[0] == modulus()[0]);
	}

	DEVICE void assign_if(bool condition, const LazyField &b)
	{
		value = select(condition, b.value, value);
	}

	// Zero gives 2p, which is only good as a factor.
	DEVICE LazyField negated() const
	{
		return { difference(twice_modulus(), value) };
	}

	// For a canonical value.
	DEVICE LazyField negated_if(bool condition) const
	{
		return { select(condition, difference(modulus(), value), value) };
	}

	DEVICE LazyField operator+(const LazyField &b) const
	{
		return { add_modulo(value, b.value, twice_modulus()) };
	}

	DEVICE LazyField operator-(const LazyField &b) const
	{
		return { subtract_modulo(value, b.value, twice_modulus()) };
	}

	DEVICE Wide times_wide(const LazyField &b) const
	{
		return product(value, b.value);
	}

	// A sum of that many products, over R.
	template <int PRODUCTS>
	static DEVICE LazyField reduce(const Wide &wide)
	{
		// In multiples of p. The hundredth is the tensor cores' excess.
		constexpr double bound = 4 * PRODUCTS * (Prime::modulus()[N - 1] / 0x1p32) + 1.01;
		Integer<N> result = Reduction::template reduce<Prime>(wide);

		static_assert(bound < 6 && bound * Prime::modulus()[N - 1] < 0x1p32);
		UNROLL
		for (int i = 2; i < bound; i += 2)
			result = reduce_once(result, twice_modulus());
		return { result };
	}

	DEVICE LazyField operator*(const LazyField &b) const
	{
		return reduce<1>(times_wide(b));
	}

	DEVICE LazyField squared() const
	{
		return reduce<1>(square(value));
	}

	// a b - c d
	static DEVICE LazyField cross(const LazyField &a, const LazyField &b, const LazyField &c,
				      const LazyField &d)
	{
		Wide sum = a.times_wide(b);

		add_to(sum, c.negated().times_wide(d));
		return reduce<2>(sum);
	}

	// It is slow, so share one among many values.
	DEVICE LazyField inverse() const
	{
		return { montgomery_inverse<Prime>(value) };
	}

	// This thread's share.
	DEVICE const Integer<N> &limbs() const
	{
		return value;
	}

private:
	static DEVICE Integer<N> twice_modulus()
	{
		return Base::template modulus<2>();
	}
};
