/* SPDX-License-Identifier: MIT */
/* Affine points, and batches of additions that share an inversion. See group.h here. */
#ifndef CURVE_TEMPLATE_AFFINE_H
#define CURVE_TEMPLATE_AFFINE_H

#include "curve/group.h"
#include "curve/template/coordinate.h"

struct affine {
	struct coordinate x, y;
};

static inline bool is_infinity(const struct affine *point)
{
	return is_zero(&point->x) && is_zero(&point->y);
}

static void affine_negate(void *out_affine, const void *affine)
{
	const struct affine *point = affine;
	struct affine *out = out_affine;

	out->x = point->x;
	negate(&out->y, &point->y);
}

/* What the first pass over a batch leaves for the second. */
struct slope_part {
	struct coordinate denominator; /* zero if the sum needs no slope */
	struct coordinate earlier_product;
};

static void find_denominator(struct coordinate *out, const struct affine_addition *addition)
{
	const struct affine *a = addition->a, *b = addition->b;

	*out = coordinate_zero;
	if (is_infinity(a) || is_infinity(b))
		return;
	if (!equal(&a->x, &b->x))
		sub(out, addition->subtract ? &a->x : &b->x, addition->subtract ? &b->x : &a->x);
	else if (equal(&a->y, &b->y) != addition->subtract)
		add(out, &a->y, &a->y);
}

static void add_without_slope(const struct affine_addition *addition)
{
	if (is_infinity(addition->b))
		memmove(addition->out, addition->a, sizeof(struct affine));
	else if (!is_infinity(addition->a))
		memset(addition->out, 0, sizeof(struct affine));
	else if (addition->subtract)
		affine_negate(addition->out, addition->b);
	else
		memmove(addition->out, addition->b, sizeof(struct affine));
}

static void add_with_slope(const struct affine_addition *addition,
			   const struct coordinate *inverse_denominator)
{
	const struct affine *a = addition->a, *b = addition->b;
	struct affine *out = addition->out;
	struct coordinate slope, x, t;

	if (equal(&a->x, &b->x))
		triple_square(&slope, &a->x);
	else if (addition->subtract)
		add(&slope, &b->y, &a->y);
	else
		sub(&slope, &b->y, &a->y);
	mul(&slope, &slope, inverse_denominator);
	add(&t, &a->x, &b->x);
	square(&x, &slope);
	sub(&x, &x, &t);
	sub(&t, &a->x, &x);
	mul(&t, &t, &slope);
	sub(&out->y, &t, &a->y);
	out->x = x;
}

static void affine_add_batch(const struct affine_addition *additions, size_t count, void *scratch)
{
	struct slope_part *parts = scratch;
	struct coordinate product, inverse;

	set_one(&product);
	for (size_t i = 0; i < count; i++) {
		find_denominator(&parts[i].denominator, &additions[i]);
		if (is_zero(&parts[i].denominator))
			continue;
		parts[i].earlier_product = product;
		mul(&product, &product, &parts[i].denominator);
	}
	invert(&product, &product);
	for (size_t i = count; i--;) {
		if (is_zero(&parts[i].denominator)) {
			add_without_slope(&additions[i]);
			continue;
		}
		mul(&inverse, &product, &parts[i].earlier_product);
		mul(&product, &product, &parts[i].denominator);
		add_with_slope(&additions[i], &inverse);
	}
}

#endif
