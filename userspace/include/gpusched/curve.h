/* SPDX-License-Identifier: MIT */
/*
 * Curves, and how their values lie in memory: as in blst and arkworks.
 *
 * A field element is little-endian 64-bit limbs in Montgomery form; one of Fp2
 * is c0, then c1. A point is affine, x then y, and all zero for infinity.
 */
#ifndef GPUSCHED_CURVE_H
#define GPUSCHED_CURVE_H

#include <gpusched/base.h>

enum gpusched_curve {
	GPUSCHED_BLS12_381 = 1,
	GPUSCHED_BN254 = 2,
};

enum gpusched_group {
	GPUSCHED_G1 = 1,
	GPUSCHED_G2 = 2,
};

#define GPUSCHED_SCALAR_SIZE 32
#define GPUSCHED_MAX_POINT_SIZE 192

/**
 * gpusched_point_size() - bytes of an affine point, or 0 if there is no such group
 */
GPUSCHED_API size_t gpusched_point_size(enum gpusched_curve curve, enum gpusched_group group);

#endif
