// SPDX-License-Identifier: MIT
// The kernels of group_kernels.cuh for BLS12-381's G1.
#include "msm/group_kernels.cuh"

#ifndef BLOCKS
#define BLOCKS 2
#endif
MSM_KERNELS(bls12_381_g1, G1Field<Bls12381Base>, BLOCKS)
