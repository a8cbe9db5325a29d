// SPDX-License-Identifier: MIT
/*
 * A prime field whose values are only kept under 2p, which the curves' base
 * fields have the spare bits for. Multiplication is a full product and then a
 * reduction, so that squares are cheaper and sums of products share a reduction.
 */
#pragma once

#include "field/inverse.cuh"
#include "field/product.cuh"
#include "field/residue.cuh"

// Out of line, for code that is too rarely run to be worth its size and time to compile.
template <typename F>
__device__ __noinline__ F compact_product(F a, F b)
{
	return a * b;
}

template <typename F>
struct Pair {
	F first, second;
};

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

	// For factors of at most BOUND p.
	template <int BOUND = 2>
	static DEVICE Wide wide_product(const Integer<N> &a, const Integer<N> &b)
	{
		return sum_of_products<top_limb<BOUND>>({ a }, { b });
	}

	// a b + c d
	static DEVICE Wide wide_sum(const LazyField &a, const LazyField &b, const LazyField &c,
				    const LazyField &d)
	{
		return sum_of_products<top_limb<2>>({ a.value, c.value }, { b.value, d.value });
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
		return reduce<1>(wide_product(value, b.value));
	}

	// a b and c d
	static DEVICE Pair<LazyField> products(const LazyField &a, const LazyField &b,
					       const LazyField &c, const LazyField &d)
	{
		return { a * b, c * d };
	}

	DEVICE LazyField squared() const
	{
		return reduce<1>(square(value));
	}

	// For a difference of two products, which may be negative.
	static DEVICE LazyField reduce_signed(const Wide &wide)
	{
		Integer<N> result = Reduction::template reduce<Prime>(wide);

		static_assert(Prime::modulus()[N - 1] < 1u << 30,
			      "it is then above -p, and under R / 2");
		if (int32_t(result[N - 1]) < 0)
			add_to(result, modulus());
		return { result };
	}

	// a b - c d
	static DEVICE LazyField cross(const LazyField &a, const LazyField &b, const LazyField &c,
				      const LazyField &d)
	{
		return reduce<2>(wide_sum(a, b, c.negated(), d));
	}

	// No lane's value may be zero. It costs some 15 products, so share one among many values.
	DEVICE LazyField inverse() const
	{
		return shared_inverse(*this);
	}

	DEVICE LazyField of_lane(uint32_t lane) const
	{
		LazyField theirs;

		UNROLL
		for (int i = 0; i < N; i++)
			theirs.value[i] = __shfl_sync(WHOLE_WARP, value[i], lane);
		return theirs;
	}

	// This thread's share.
	DEVICE const Integer<N> &limbs() const
	{
		return value;
	}

private:
	template <int FACTOR>
	static constexpr uint32_t top_limb = multiple(Prime::modulus(), FACTOR)[N - 1];

	static DEVICE Integer<N> twice_modulus()
	{
		return Base::template modulus<2>();
	}

	/*
	 * The warp inverts the product of all its values. While a pair's even lane gathers
	 * that, the odd one gathers the product of all outside the pair.
	 */
	static __device__ __noinline__ LazyField shared_inverse(LazyField own)
	{
		uint32_t lane = lane_index();
		LazyField product = compact_product(own, own.of_lane(lane ^ 1));

		product.assign_if(lane & 1, Base::one());
		NO_UNROLL
		for (uint32_t distance = 2; distance < WARP_SIZE; distance *= 2)
			product =
				compact_product(product, product.of_lane((lane ^ distance) & ~1u));

		LazyField of_all = { montgomery_inverse<Prime>(product.of_lane(0).value) };
		LazyField of_pair = compact_product(product, of_all).of_lane(lane | 1);

		return compact_product(of_pair, own.of_lane(lane ^ 1));
	}
};
