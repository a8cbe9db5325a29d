// SPDX-License-Identifier: MIT
// The kernels of buckets.cuh for BLS12-381's G2.
#include "msm/buckets.cuh"

MSM_KERNELS(bls12_381_g2, QuadraticField<Bls12381Base>, 2)
