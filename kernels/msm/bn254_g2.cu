// SPDX-License-Identifier: MIT
// The MSM's point arithmetic for BN254's G2.
#include "msm/group_kernels.cuh"

MSM_KERNELS(bn254_g2, QuadraticField<Bn254Fp>)
