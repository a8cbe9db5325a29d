// SPDX-License-Identifier: MIT
// The MSM's point arithmetic for BLS12-381's G2.
#include "msm/group_kernels.cuh"

MSM_KERNELS(bls12_381_g2, QuadraticField<Bls12381Fp>)
