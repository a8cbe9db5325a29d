/* SPDX-License-Identifier: MIT */
/* Points as (x / zz, y / zzz), which add without an inversion. See group.h here. */
#ifndef CURVE_TEMPLATE_XYZZ_H
#define CURVE_TEMPLATE_XYZZ_H

#include "curve/template/affine.h"

struct xyzz {
	struct coordinate x, y, zz, zzz;
};

static void xyzz_twice(void *xyzz)
{
	struct coordinate run, run2, run3, rise, scaled_x;
	struct xyzz *point = xyzz;

	if (is_zero(&point->zz))
		return;
	add(&run, &point->y, &point->y);
	triple_square(&rise, &point->x);
	square(&run2, &run);
	mul(&run3, &run2, &run);
	mul(&scaled_x, &point->x, &run2);
	mul(&point->zz, &point->zz, &run2);
	square(&point->x, &rise);
	mul(&point->zzz, &point->zzz, &run3);
	sub(&point->x, &point->x, &scaled_x);
	sub(&point->x, &point->x, &scaled_x);
	mul(&point->y, &point->y, &run3);
	sub(&scaled_x, &scaled_x, &point->x);
	mul(&scaled_x, &scaled_x, &rise);
	sub(&point->y, &scaled_x, &point->y);
}

/* Adds (@x, @y), which has the same denominators as @sum. Neither is infinity. */
static void add_same_denominators(struct xyzz *sum, const struct coordinate *x,
				  const struct coordinate *y)
{
	struct coordinate run, run2, run3, rise, scaled_x;

	sub(&run, x, &sum->x);
	sub(&rise, y, &sum->y);
	if (is_zero(&run) && is_zero(&rise)) {
		xyzz_twice(sum);
		return;
	}
	/* For opposite points the run is zero, and so zz becomes zero. */
	square(&run2, &run);
	mul(&run3, &run2, &run);
	mul(&scaled_x, &sum->x, &run2);
	mul(&sum->zz, &sum->zz, &run2);
	square(&sum->x, &rise);
	mul(&sum->zzz, &sum->zzz, &run3);
	sub(&sum->x, &sum->x, &run3);
	sub(&sum->x, &sum->x, &scaled_x);
	sub(&sum->x, &sum->x, &scaled_x);
	mul(&sum->y, &sum->y, &run3);
	sub(&scaled_x, &scaled_x, &sum->x);
	mul(&scaled_x, &scaled_x, &rise);
	sub(&sum->y, &scaled_x, &sum->y);
}

static void xyzz_add_affine(void *sum_xyzz, const void *affine)
{
	const struct affine *point = affine;
	struct xyzz *sum = sum_xyzz;
	struct coordinate x, y;

	if (is_infinity(point))
		return;
	if (is_zero(&sum->zz)) {
		sum->x = point->x;
		sum->y = point->y;
		set_one(&sum->zz);
		set_one(&sum->zzz);
		return;
	}
	mul(&x, &point->x, &sum->zz);
	mul(&y, &point->y, &sum->zzz);
	add_same_denominators(sum, &x, &y);
}

static void xyzz_add(void *sum_xyzz, const void *xyzz)
{
	const struct xyzz *point = xyzz;
	struct xyzz *sum = sum_xyzz;
	struct coordinate x, y;

	if (is_zero(&point->zz))
		return;
	if (is_zero(&sum->zz)) {
		*sum = *point;
		return;
	}
	mul(&x, &point->x, &sum->zz);
	mul(&y, &point->y, &sum->zzz);
	mul(&sum->x, &sum->x, &point->zz);
	mul(&sum->y, &sum->y, &point->zzz);
	mul(&sum->zz, &sum->zz, &point->zz);
	mul(&sum->zzz, &sum->zzz, &point->zzz);
	add_same_denominators(sum, &x, &y);
}

static void xyzz_to_affine(void *affine, const void *xyzz)
{
	const struct xyzz *point = xyzz;
	struct coordinate inverse, factor;
	struct affine result;

	/* Infinity needs no case of its own, since zero inverts to zero. */
	mul(&inverse, &point->zz, &point->zzz);
	invert(&inverse, &inverse);
	mul(&factor, &inverse, &point->zzz);
	mul(&result.x, &factor, &point->x);
	mul(&factor, &inverse, &point->zz);
	mul(&result.y, &factor, &point->y);
	memcpy(affine, &result, sizeof(result));
}

static void xyzz_multiply(void *out_xyzz, const void *affine, const uint64_t *scalar)
{
	struct xyzz product = { 0 };

	for (unsigned int bit = 64 * SCALAR_LIMBS; bit--;) {
		xyzz_twice(&product);
		if (scalar[bit / 64] >> bit % 64 & 1)
			xyzz_add_affine(&product, affine);
	}
	memcpy(out_xyzz, &product, sizeof(product));
}

#endif
