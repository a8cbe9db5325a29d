// SPDX-License-Identifier: MIT
// The kernels that each group has. A file for each lets them compile, and load, separately.
#pragma once

#include "field/tensor_reduction.cuh"
#include "msm/buckets.cuh"
#include "msm/multiples.cuh"

template <typename Prime>
using G1Field = LazyField<Prime, WarpReduction<MSM_CURVE_THREADS>>;
template <typename Prime>
using G2Field = QuadraticField<G1Field<Prime>>;

// @blocks is how many the accumulation keeps on a multiprocessor, which caps its registers.
#define MSM_KERNELS(group, Field, blocks)                                                          \
	KERNEL(msm_accumulate_##group, msm_params, MSM_CURVE_THREADS, blocks)                      \
	{                                                                                          \
		accumulate<Field>(params);                                                         \
	}                                                                                          \
	KERNEL(msm_merge_##group, msm_params, MSM_CURVE_THREADS, 2)                                \
	{                                                                                          \
		merge<Field>(params);                                                              \
	}                                                                                          \
	KERNEL(msm_fold_##group, msm_params, MSM_CURVE_THREADS, blocks)                            \
	{                                                                                          \
		fold<Field>(params);                                                               \
	}                                                                                          \
	KERNEL(msm_gather_##group, msm_params, MSM_CURVE_THREADS, 2)                               \
	{                                                                                          \
		gather<Field>(params);                                                             \
	}                                                                                          \
	KERNEL(msm_multiply_##group, msm_multiply_params, MSM_CURVE_THREADS, 2)                    \
	{                                                                                          \
		multiply_points<Field>(params);                                                    \
	}
