// SPDX-License-Identifier: MIT
#define GROUP bn254_g2
#define GROUP_NAME "BN254 G2"
#define CURVE GPUSCHED_BN254
#define BASE_FIELD bn254_fp
#define LIMBS 4
#define SCALAR_FIELD bn254_fr
#define DEGREE 2
#define CONSTANTS bn254_g2_constants

#include "curve/template/group.h"
