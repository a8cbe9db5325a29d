// SPDX-License-Identifier: MIT
#define GROUP bn254_g1
#define GROUP_NAME "BN254 G1"
#define CURVE GPUSCHED_BN254
#define BASE_FIELD bn254_fp
#define LIMBS 4
#define SCALAR_FIELD bn254_fr
#define DEGREE 1
#define CONSTANTS bn254_g1_constants

#include "curve/template/group.h"
