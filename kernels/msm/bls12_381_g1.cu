// SPDX-License-Identifier: MIT
// The MSM's point arithmetic for BLS12-381's G1.
#include "msm/group_kernels.cuh"

MSM_KERNELS(bls12_381_g1, Bls12381Fp)
