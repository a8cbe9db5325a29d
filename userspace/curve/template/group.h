/* SPDX-License-Identifier: MIT */
/*
 * The arithmetic of one group. A source file instantiates it by defining these,
 * and including this header:
 *
 *	GROUP, GROUP_NAME	the struct group to define, and its name in messages
 *	CURVE			its enum gpusched_curve
 *	BASE_FIELD, LIMBS	Fp, and its limbs
 *	SCALAR_FIELD		Fr
 *	DEGREE			1 for coordinates in Fp, 2 for Fp2
 *	CONSTANTS		its struct group_constants
 */
#ifndef CURVE_TEMPLATE_GROUP_H
#define CURVE_TEMPLATE_GROUP_H

#include "curve/constants.h"
#include "curve/lanes_batch.h"
#include "curve/template/xyzz.h"

static void add_batch(struct affine_addition *additions, size_t count, void *scratch)
{
	size_t done = add_batch_in_lanes(&GROUP, additions, count, scratch);

	if (done < count)
		affine_add_batch(additions + done, count - done, scratch);
}

/* x^3 + b */
static void y_squared(struct coordinate *out, const struct coordinate *x)
{
	square(out, x);
	mul(out, out, x);
	add(out, out, (const struct coordinate *)CONSTANTS.b);
}

static bool on_curve(const void *affine)
{
	const struct affine *point = affine;
	struct coordinate left, right;

	square(&left, &point->y);
	y_squared(&right, &point->x);
	return equal(&left, &right) || is_infinity(point);
}

static bool solve_y(void *affine)
{
	struct affine *point = affine;
	struct coordinate right;

	y_squared(&right, &point->x);
	return square_root(&point->y, &right);
}

static bool in_subgroup(const void *affine)
{
	const struct affine *point = affine, *factors = (const void *)CONSTANTS.endomorphism;
	struct xyzz difference;
	struct affine image;

	if (CONSTANTS.prime_order)
		return true;
	conjugate(&image.x, &point->x);
	conjugate(&image.y, &point->y);
	mul(&image.x, &image.x, &factors->x);
	mul(&image.y, &image.y, &factors->y);
	affine_negate(&image, &image);
	xyzz_multiply(&difference, point, CONSTANTS.eigenvalue);
	xyzz_add_affine(&difference, &image);
	return is_zero(&difference.zz);
}

const struct group GROUP = {
	.name = GROUP_NAME,
	.curve = CURVE,
	.base_field = &BASE_FIELD,
	.scalar_field = &SCALAR_FIELD,
	.degree = DEGREE,
	.coordinate_size = sizeof(struct coordinate),
	.affine_size = sizeof(struct affine),
	.xyzz_size = sizeof(struct xyzz),
	.generator = CONSTANTS.generator,
	.add = xyzz_add,
	.add_affine = xyzz_add_affine,
	.twice = xyzz_twice,
	.to_affine = xyzz_to_affine,
	.negate_affine = affine_negate,
	.multiply = xyzz_multiply,
	.add_batch = add_batch,
	.on_curve = on_curve,
	.in_subgroup = in_subgroup,
	.solve_y = solve_y,
};

#endif
