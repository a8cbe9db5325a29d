// SPDX-License-Identifier: MIT
// What the two representations of a prime field share. Both are in Montgomery form.
#pragma once

#include "field/moduli.cuh"

template <typename Prime, typename Field>
struct Residue {
	static constexpr int N = Prime::limbs;

	Integer<N> value;

	template <int FACTOR = 1>
	static DEVICE Integer<N> modulus()
	{
		constexpr Integer<N> m = multiple(Prime::modulus(), FACTOR);

		return m;
	}

	static DEVICE Field one()
	{
		constexpr Integer<N> r = power_of_two(32 * N, Prime::modulus());

		return { r };
	}

	static DEVICE Field load(const void *array, size_t index)
	{
		return { load_integer<N>(static_cast<const Integer<N> *>(array) + index) };
	}

	DEVICE void store(void *array, size_t index) const
	{
		store_integer(static_cast<Integer<N> *>(array) + index, value);
	}
};
