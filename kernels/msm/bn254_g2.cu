// SPDX-License-Identifier: MIT
// The kernels of buckets.cuh for BN254's G2.
#include "msm/buckets.cuh"

MSM_KERNELS(bn254_g2, QuadraticField<Bn254Base>, 3)
