/* SPDX-License-Identifier: MIT */
/* A coordinate: an element of Fp, or for DEGREE 2 of Fp[u] / (u^2 + 1). See group.h here. */
#ifndef CURVE_TEMPLATE_COORDINATE_H
#define CURVE_TEMPLATE_COORDINATE_H

#include <string.h>
#include "field/montgomery.h"

/* The last part is c1 in Fp2. Code for Fp2 uses this name, so that it compiles for Fp too. */
#define C1 (DEGREE - 1)

struct coordinate {
	uint64_t c[DEGREE][LIMBS];
};

static const struct coordinate coordinate_zero;

static inline void fp_add(uint64_t *out, const uint64_t *a, const uint64_t *b)
{
	mont_add(out, a, b, &BASE_FIELD, LIMBS);
}

static inline void fp_sub(uint64_t *out, const uint64_t *a, const uint64_t *b)
{
	mont_sub(out, a, b, &BASE_FIELD, LIMBS);
}

static inline void fp_mul(uint64_t *out, const uint64_t *a, const uint64_t *b)
{
	mont_mul(out, a, b, &BASE_FIELD, LIMBS);
}

static inline bool is_zero(const struct coordinate *a)
{
	return limbs_are_zero(a->c[0], LIMBS) && limbs_are_zero(a->c[C1], LIMBS);
}

static inline bool equal(const struct coordinate *a, const struct coordinate *b)
{
	return limbs_equal(a->c[0], b->c[0], LIMBS) && limbs_equal(a->c[C1], b->c[C1], LIMBS);
}

static inline void set_one(struct coordinate *out)
{
	*out = coordinate_zero;
	memcpy(out->c[0], BASE_FIELD.one, sizeof(out->c[0]));
}

static inline void add(struct coordinate *out, const struct coordinate *a,
		       const struct coordinate *b)
{
	for (int i = 0; i < DEGREE; i++)
		fp_add(out->c[i], a->c[i], b->c[i]);
}

static inline void sub(struct coordinate *out, const struct coordinate *a,
		       const struct coordinate *b)
{
	for (int i = 0; i < DEGREE; i++)
		fp_sub(out->c[i], a->c[i], b->c[i]);
}

static inline void negate(struct coordinate *out, const struct coordinate *a)
{
	sub(out, &coordinate_zero, a);
}

static inline void conjugate(struct coordinate *out, const struct coordinate *a)
{
	*out = *a;
	if (DEGREE == 2)
		fp_sub(out->c[C1], coordinate_zero.c[0], out->c[C1]);
}

/* Karatsuba in Fp2: three multiplications. */
static inline void mul(struct coordinate *out, const struct coordinate *a,
		       const struct coordinate *b)
{
	uint64_t low[LIMBS], high[LIMBS], a_sum[LIMBS], b_sum[LIMBS];

	if (DEGREE == 1) {
		fp_mul(out->c[0], a->c[0], b->c[0]);
		return;
	}
	fp_add(a_sum, a->c[0], a->c[C1]);
	fp_add(b_sum, b->c[0], b->c[C1]);
	fp_mul(low, a->c[0], b->c[0]);
	fp_mul(high, a->c[C1], b->c[C1]);
	fp_mul(a_sum, a_sum, b_sum);
	fp_sub(out->c[0], low, high);
	fp_add(low, low, high);
	fp_sub(out->c[C1], a_sum, low);
}

static inline void square(struct coordinate *out, const struct coordinate *a)
{
	uint64_t sum[LIMBS], difference[LIMBS], twice[LIMBS];

	if (DEGREE == 1) {
		fp_mul(out->c[0], a->c[0], a->c[0]);
		return;
	}
	fp_add(sum, a->c[0], a->c[C1]);
	fp_sub(difference, a->c[0], a->c[C1]);
	fp_add(twice, a->c[0], a->c[0]);
	fp_mul(out->c[C1], twice, a->c[C1]);
	fp_mul(out->c[0], sum, difference);
}

static inline void triple_square(struct coordinate *out, const struct coordinate *a)
{
	struct coordinate once;

	square(&once, a);
	add(out, &once, &once);
	add(out, out, &once);
}

/* c0^2 + c1^2 */
static void norm(uint64_t *out, const struct coordinate *a)
{
	uint64_t high[LIMBS];

	fp_mul(high, a->c[C1], a->c[C1]);
	fp_mul(out, a->c[0], a->c[0]);
	fp_add(out, out, high);
}

static void invert(struct coordinate *out, const struct coordinate *a)
{
	uint64_t factor[LIMBS];

	if (DEGREE == 1) {
		field_inverse(&BASE_FIELD, out->c[0], a->c[0]);
		return;
	}
	norm(factor, a);
	field_inverse(&BASE_FIELD, factor, factor);
	conjugate(out, a);
	for (int i = 0; i < DEGREE; i++)
		fp_mul(out->c[i], out->c[i], factor);
}

/* As p = 3 modulo 4, a^((p + 1) / 4) is a root of a, or else of -a. Says which. */
static bool fp_square_root(uint64_t *out, const uint64_t *a)
{
	static const uint64_t unit[LIMBS] = { 1 };
	uint64_t exponent[LIMBS], check[LIMBS];

	limbs_add(exponent, BASE_FIELD.modulus, unit, LIMBS);
	for (int i = 0; i < LIMBS; i++)
		exponent[i] = exponent[i] >> 2 | (i + 1 < LIMBS ? exponent[i + 1] << 62 : 0);
	field_pow_limbs(&BASE_FIELD, out, a, exponent, LIMBS);
	fp_mul(check, out, out);
	return limbs_equal(check, a, LIMBS);
}

/*
 * In Fp2, with n a root of the norm, t = (c0 + n) / 2 is the square of the
 * root's first part, or minus that of its second. The parts' product is c1 / 2.
 * @out must not be @a.
 */
static bool square_root(struct coordinate *out, const struct coordinate *a)
{
	uint64_t t[LIMBS], n[LIMBS], part[LIMBS], half[LIMBS];
	int known;

	if (DEGREE == 1)
		return fp_square_root(out->c[0], a->c[0]);
	norm(t, a);
	if (!fp_square_root(n, t))
		return false;
	fp_add(t, a->c[0], n);
	if (limbs_are_zero(t, LIMBS))
		fp_sub(t, a->c[0], n);
	field_from_integer(&BASE_FIELD, half, 2);
	field_inverse(&BASE_FIELD, half, half);
	fp_mul(t, t, half);

	known = fp_square_root(part, t) ? 0 : C1;
	memcpy(out->c[known], part, sizeof(part));
	field_inverse(&BASE_FIELD, part, part);
	fp_mul(part, part, half);
	fp_mul(out->c[C1 - known], part, a->c[C1]);
	return true;
}

#endif
