// SPDX-License-Identifier: MIT
// Montgomery reduction a limb at a time, by one thread alone.
#pragma once

#include "field/moduli.cuh"

/*
 * Adds to aligned + offset the multiple of p that makes limb i zero. A pair of
 * @aligned starts at that limb, and a pair of @offset ends there.
 */
template <typename Prime, int M>
DEVICE void cancel_limb(Integer<M> &aligned, Integer<M> &offset, int i)
{
	constexpr int N = Prime::limbs;
	constexpr Integer<N> p = Prime::modulus();
	constexpr uint32_t factor = montgomery_factor(p[0]);

	aligned[i] = add_cc(aligned[i], offset[i]);

	uint32_t m = aligned[i] * factor;

	continue_row(offset, i, m, p, 1);
	start_row(aligned, i, m, p, 0);
	offset[i + N] = addc(offset[i + N], 0);
}

struct LimbReduction {
	template <typename Prime>
	static DEVICE void prepare()
	{
	}

	// wide / R modulo p, and at most wide / R + p.
	template <typename Prime, int N = Prime::limbs>
	static DEVICE Integer<N> reduce(const Integer<2 * N> &wide)
	{
		Integer<2 * N> sums[2] = { slice<0, 2 * N>(slice<0, N>(wide)), {} };

		UNROLL
		for (int i = 0; i < N; i++)
			cancel_limb<Prime>(sums[i % 2], sums[(i + 1) % 2], i);

		Integer<N> result = slice<N, N>(sums[0]);

		add_to(result, slice<N, N>(sums[1]));
		add_to(result, slice<N, N>(wide));
		return result;
	}
};
