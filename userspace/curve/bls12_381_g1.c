// SPDX-License-Identifier: MIT
#define GROUP bls12_381_g1
#define GROUP_NAME "BLS12-381 G1"
#define CURVE GPUSCHED_BLS12_381
#define BASE_FIELD bls12_381_fp
#define LIMBS 6
#define SCALAR_FIELD bls12_381_fr
#define DEGREE 1
#define CONSTANTS bls12_381_g1_constants

#include "curve/template/group.h"
