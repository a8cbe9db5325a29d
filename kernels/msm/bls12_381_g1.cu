// SPDX-License-Identifier: MIT
// The kernels of buckets.cuh for BLS12-381's G1.
#include "msm/buckets.cuh"

MSM_KERNELS(bls12_381_g1, PrimeField<Bls12381Base>, 3)
