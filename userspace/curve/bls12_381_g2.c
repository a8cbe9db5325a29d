// SPDX-License-Identifier: MIT
#define GROUP bls12_381_g2
#define GROUP_NAME "BLS12-381 G2"
#define CURVE GPUSCHED_BLS12_381
#define BASE_FIELD bls12_381_fp
#define LIMBS 6
#define SCALAR_FIELD bls12_381_fr
#define DEGREE 2
#define CONSTANTS bls12_381_g2_constants

#include "curve/template/group.h"
