// SPDX-License-Identifier: MIT
// The kernels of buckets.cuh for BN254's G1.
#include "msm/buckets.cuh"

MSM_KERNELS(bn254_g1, PrimeField<Bn254Base>, 4)
