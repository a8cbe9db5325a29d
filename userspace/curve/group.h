/* SPDX-License-Identifier: MIT */
/*
 * The four groups on the host, each as a table of its operations.
 *
 * An affine point is x, y, and all zero for infinity. An XYZZ point is x, y,
 * zz, zzz, packed, which stands for (x / zz, y / zzz), or for infinity if
 * zz = 0. Coordinates are in Montgomery form, under p, and aligned to 8 bytes.
 * Every operation is right for all points, and outputs may alias inputs.
 */
#ifndef CURVE_GROUP_H
#define CURVE_GROUP_H

#include "field/field.h"

/* Room for a point of any group. Zeroed, each is infinity. */
struct any_affine {
	uint64_t limbs[4 * MAX_LIMBS];
};

struct any_xyzz {
	uint64_t limbs[8 * MAX_LIMBS];
};

/* One of a batch of additions: *out = *a + *b, or *a - *b. */
struct affine_addition {
	void *out;
	const void *a;
	const void *b;
	bool subtract;
};

struct group {
	const char *name; /* such as "BN254 G2" */
	enum gpusched_curve curve;
	const struct field *base_field;
	const struct field *scalar_field;
	unsigned int degree; /* of the coordinates' field over the base field */
	size_t coordinate_size;
	size_t affine_size;
	size_t xyzz_size;
	const void *generator; /* affine */

	/* sum += point */
	void (*add)(void *sum_xyzz, const void *xyzz);
	void (*add_affine)(void *sum_xyzz, const void *affine);
	/* point *= 2 */
	void (*twice)(void *xyzz);
	void (*to_affine)(void *affine, const void *xyzz);
	void (*negate_affine)(void *out_affine, const void *affine);
	/* The scalar is any SCALAR_LIMBS limbs, not in Montgomery form. */
	void (*multiply)(void *out_xyzz, const void *affine, const uint64_t *scalar);

	/*
	 * Affine additions that share one inversion, so each costs six
	 * multiplications. One's output may be its own input, but no other's.
	 * They may be reordered. @scratch holds @count affine points.
	 */
	void (*add_batch)(struct affine_addition *additions, size_t count, void *scratch);

	bool (*on_curve)(const void *affine);
	/* For a point on the curve. */
	bool (*in_subgroup)(const void *affine);
	/* Sets y to either value that puts x on the curve, if there is one. */
	bool (*solve_y)(void *affine);
};

extern const struct group bls12_381_g1, bls12_381_g2, bn254_g1, bn254_g2;

/* NULL if there is no such group. */
const struct group *curve_group(enum gpusched_curve curve, enum gpusched_group group);
/* The same, but -EINVAL with a message. */
int find_group(enum gpusched_curve curve, enum gpusched_group id, const struct group **group);

#endif
