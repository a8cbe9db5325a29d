// SPDX-License-Identifier: MIT
// The MSM's point arithmetic for BN254's G1.
#include "msm/group_kernels.cuh"

MSM_KERNELS(bn254_g1, Bn254Fp)
