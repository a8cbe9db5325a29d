// SPDX-License-Identifier: MIT
#include "field/field.h"

#include <string.h>
#include "common/error.h"
#include "field/montgomery.h"

#define POWER_WINDOW 4

static const uint64_t zero[MAX_LIMBS];

const struct field *scalar_field(enum gpusched_curve curve)
{
	if (curve == GPUSCHED_BLS12_381)
		return &bls12_381_fr;
	return curve == GPUSCHED_BN254 ? &bn254_fr : NULL;
}

int find_scalar_field(enum gpusched_curve curve, const struct field **field)
{
	*field = scalar_field(curve);
	if (!*field)
		return fail(EINVAL, "curve %d is neither GPUSCHED_BLS12_381 nor GPUSCHED_BN254",
			    (int)curve);
	return 0;
}

static void field_copy(const struct field *field, uint64_t *out, const uint64_t *a)
{
	memmove(out, a, field->limbs * sizeof(*out));
}

void field_add(const struct field *field, uint64_t *out, const uint64_t *a, const uint64_t *b)
{
	mont_add(out, a, b, field, field->limbs);
}

void field_sub(const struct field *field, uint64_t *out, const uint64_t *a, const uint64_t *b)
{
	mont_sub(out, a, b, field, field->limbs);
}

void field_neg(const struct field *field, uint64_t *out, const uint64_t *a)
{
	field_sub(field, out, zero, a);
}

void field_mul(const struct field *field, uint64_t *out, const uint64_t *a, const uint64_t *b)
{
	mont_mul(out, a, b, field, field->limbs);
}

void field_sqr(const struct field *field, uint64_t *out, const uint64_t *a)
{
	field_mul(field, out, a, a);
}

void field_pow(const struct field *field, uint64_t *out, const uint64_t *a, uint64_t exponent)
{
	uint64_t square[MAX_LIMBS];

	field_copy(field, square, a);
	field_copy(field, out, field->one);
	for (; exponent; exponent >>= 1) {
		if (exponent & 1)
			field_mul(field, out, out, square);
		field_sqr(field, square, square);
	}
}

void field_pow_limbs(const struct field *field, uint64_t *out, const uint64_t *a,
		     const uint64_t *exponent, unsigned int exponent_limbs)
{
	uint64_t powers[1 << POWER_WINDOW][MAX_LIMBS], result[MAX_LIMBS];

	field_copy(field, powers[0], field->one);
	for (unsigned int i = 1; i < 1 << POWER_WINDOW; i++)
		field_mul(field, powers[i], powers[i - 1], a);

	field_copy(field, result, field->one);
	for (unsigned int bit = 64 * exponent_limbs; bit;) {
		unsigned int digit;

		bit -= POWER_WINDOW;
		digit = exponent[bit / 64] >> bit % 64 & ((1 << POWER_WINDOW) - 1);
		for (unsigned int i = 0; i < POWER_WINDOW; i++)
			field_sqr(field, result, result);
		if (digit)
			field_mul(field, result, result, powers[digit]);
	}
	field_copy(field, out, result);
}

bool field_is_zero(const struct field *field, const uint64_t *a)
{
	return limbs_are_zero(a, field->limbs);
}

bool field_equal(const struct field *field, const uint64_t *a, const uint64_t *b)
{
	return limbs_equal(a, b, field->limbs);
}

bool field_in_range(const struct field *field, const uint64_t *a)
{
	return limbs_less(a, field->modulus, field->limbs);
}

void field_reduce(const struct field *field, uint64_t *out, const uint64_t *a)
{
	field_copy(field, out, a);
	while (!field_in_range(field, out))
		limbs_sub(out, out, field->modulus, field->limbs);
}

void field_to_montgomery(const struct field *field, uint64_t *out, const uint64_t *canonical)
{
	field_mul(field, out, field->r_squared, canonical);
}

void field_from_montgomery(const struct field *field, uint64_t *canonical, const uint64_t *a)
{
	static const uint64_t unit[MAX_LIMBS] = { 1 };

	field_mul(field, canonical, unit, a);
}

void field_from_integer(const struct field *field, uint64_t *out, uint64_t value)
{
	const uint64_t canonical[MAX_LIMBS] = { value };

	field_to_montgomery(field, out, canonical);
}

void field_root_of_unity(const struct field *field, uint64_t *out, unsigned int log_size)
{
	field_copy(field, out, field->root_of_unity);
	for (unsigned int i = log_size; i < field->two_adicity; i++)
		field_sqr(field, out, out);
}
