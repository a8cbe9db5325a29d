// SPDX-License-Identifier: MIT
// The kernels of group_kernels.cuh for BN254's G2.
#include "msm/group_kernels.cuh"

#ifndef BLOCKS
#define BLOCKS 3
#endif
MSM_KERNELS(bn254_g2, G2Field<Bn254Base>, BLOCKS)
