// SPDX-License-Identifier: MIT
/* sppark's MSM, for the curve and the field of coordinates that the build names. */
#include <cuda.h>

#ifdef FEATURE_BLS12_381
#include <ff/bls12-381-fp2.hpp>
#else
#include <ff/alt_bn128-fp2.hpp>
#endif

#include <ec/jacobian_t.hpp>
#include <ec/xyzz_t.hpp>

/* pippenger.cuh instantiates its kernels for these four names. */
typedef jacobian_t<COORDINATE> point_t;
typedef xyzz_t<COORDINATE> bucket_t;
typedef bucket_t::affine_t affine_t;
typedef fr_t scalar_t;

#include <msm/pippenger.cuh>

#ifndef __CUDA_ARCH__
#include "common.cuh"

typedef msm_t<bucket_t, point_t, affine_t, scalar_t> plan_t;

enum placement {
	ALL_ON_HOST,
	BASES_ON_DEVICE,
	ALL_ON_DEVICE
};

/* A plan holds the buckets for one size. Keeping it spares sppark's timed calls their allocation.
 */
PEER_API peer_msm_plan(size_t count, plan_t **plan)
{
	return guarded([&] { *plan = new plan_t(nullptr, count); });
}

PEER_API peer_msm_plan_free(plan_t *plan)
{
	return guarded([&] { delete plan; });
}

static RustError invoke(plan_t &plan, enum placement placement, affine_t *points, scalar_t *scalars,
			size_t count, point_t &sum)
{
	const bool montgomery = false;
	dev_ptr_t<affine_t> device_points(points, count);
	dev_ptr_t<scalar_t> device_scalars(scalars, count);
	const affine_t *host_points = points;
	const scalar_t *host_scalars = scalars;

	if (placement == ALL_ON_HOST)
		return plan.invoke(sum, host_points, count, host_scalars, montgomery);
	if (placement == BASES_ON_DEVICE)
		return plan.invoke(sum, device_points, count, host_scalars, montgomery);
	return plan.invoke(sum, device_points, count, device_scalars, montgomery);
}

/* @jacobian receives X, Y and Z. */
PEER_API peer_msm(plan_t *plan, enum placement placement, affine_t *points, scalar_t *scalars,
		  size_t count, void *jacobian)
{
	return guarded([&] {
		point_t sum;

		throw_on_error(invoke(*plan, placement, points, scalars, count, sum));
		memcpy(jacobian, &sum, sizeof(sum));
	});
}
#endif
