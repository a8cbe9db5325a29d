// SPDX-License-Identifier: MIT
/*
 * Makes a table of multiples from the one before it, by doubling each point.
 * A thread takes several points, so that they share one inversion. Until a
 * result is ready, its place holds the product of the denominators before it.
 */
#pragma once

#include "curve/point.cuh"
#include "msm/params.h"

template <typename F>
DEVICE F denominator(const Xyzz<F> &point)
{
	F zzz = point.zzz;

	zzz.assign_if(point.is_infinity(), F::one());
	return zzz;
}

template <typename F>
DEVICE Xyzz<F> shifted_point(const msm_multiply_params &params, uint32_t index)
{
	Affine<F> source = Affine<F>::load(params.source, min(index, params.count - 1));
	Xyzz<F> point = { source.x, source.y, F::one(), F::one() };

	point.assign_if(source.is_infinity(), Xyzz<F>{});
	NO_UNROLL
	for (uint32_t i = 0; i < params.doublings; i++)
		point = point.doubled();
	return point;
}

template <typename F>
DEVICE void multiply(const msm_multiply_params &params)
{
	uint32_t tasks = gridDim.x * blockDim.x / F::lanes;
	uint32_t index = thread_index() / F::lanes;
	F product = F::one();

	NO_UNROLL
	for (; any_in_warp(index < params.count); index += tasks) {
		Xyzz<F> point = shifted_point<F>(params, index);

		if (index < params.count) {
			point.store(params.scratch, index);
			product.store(params.destination, 2 * index);
		}
		product.assign_if(index < params.count,
				  compact_product(product, denominator(point)));
	}

	F inverse = product.inverse();

	NO_UNROLL
	while (index >= tasks) {
		index -= tasks;

		bool busy = index < params.count;
		Xyzz<F> point = Xyzz<F>::load_if(busy, params.scratch, index);
		F over_zzz = compact_product(inverse,
					     busy ? F::load(params.destination, 2 * index) : F{});
		F over_z = compact_product(point.zz, over_zzz);
		F x = compact_product(point.x, compact_product(over_z, over_z));
		F y = compact_product(point.y, over_zzz);

		inverse = compact_product(inverse, denominator(point));
		if (busy) {
			x.canonical().store(params.destination, 2 * index);
			y.canonical().store(params.destination, 2 * index + 1);
		}
	}
}
