// SPDX-License-Identifier: MIT
// The kernels that each group has. A file for each lets them compile, and load, separately.
#pragma once

#include "field/tensor_reduction.cuh"
#include "msm/affine.cuh"
#include "msm/buckets.cuh"
#include "msm/multiples.cuh"

// Turing lacks the shapes of mma that we use. For 8 limbs, the tensor cores gain nothing.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
using Bls12381Fp = LazyField<Bls12381Base, LimbReduction>;
#else
using Bls12381Fp = LazyField<Bls12381Base, TensorReduction<MSM_CURVE_THREADS>>;
#endif
using Bn254Fp = LazyField<Bn254Base, LimbReduction>;

#define GROUP_KERNEL(step, group, Field, params_type)                                              \
	KERNEL(msm_##step##_##group, params_type, MSM_CURVE_THREADS,                               \
	       MSM_CURVE_BLOCKS(Field::bytes / Field::lanes))                                      \
	{                                                                                          \
		Field::prepare();                                                                  \
		step<Field>(params);                                                               \
	}

#define MSM_KERNELS(group, Field)                                                                  \
	GROUP_KERNEL(sum_heads, group, Field, msm_params)                                          \
	GROUP_KERNEL(accumulate, group, Field, msm_params)                                         \
	GROUP_KERNEL(merge, group, Field, msm_params)                                              \
	GROUP_KERNEL(fold, group, Field, msm_params)                                               \
	GROUP_KERNEL(gather, group, Field, msm_params)                                             \
	GROUP_KERNEL(multiply, group, Field, msm_multiply_params)
