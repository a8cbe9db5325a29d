// SPDX-License-Identifier: MIT
// The kernels of group_kernels.cuh for BN254's G1.
#include "msm/group_kernels.cuh"

#ifndef BLOCKS
#define BLOCKS 4
#endif
MSM_KERNELS(bn254_g1, G1Field<Bn254Base>, BLOCKS)
