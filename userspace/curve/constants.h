/* SPDX-License-Identifier: MIT */
#ifndef CURVE_CONSTANTS_H
#define CURVE_CONSTANTS_H

#include "field/field.h"

/* The curve is y^2 = x^3 + b. Coordinates are packed, and in Montgomery form. */
struct group_constants {
	uint64_t b[2 * MAX_LIMBS];
	uint64_t generator[4 * MAX_LIMBS];
	/* Whether every point on the curve is in the group. */
	bool prime_order;
	/*
	 * Otherwise a point is in it exactly if conjugating x and y, and multiplying
	 * them by these two factors, gives the point times the eigenvalue.
	 */
	uint64_t endomorphism[4 * MAX_LIMBS];
	uint64_t eigenvalue[SCALAR_LIMBS];
};

extern const struct group_constants bls12_381_g1_constants, bls12_381_g2_constants,
	bn254_g1_constants, bn254_g2_constants;

#endif
