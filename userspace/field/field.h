/* SPDX-License-Identifier: MIT */
/*
 * Prime fields on the host. An element is little-endian limbs, under the
 * modulus, and in Montgomery form unless a name says otherwise. Outputs may
 * alias inputs. Nothing here runs in constant time.
 *
 * These calls serve any field. Hot loops inline field/montgomery.h instead.
 */
#ifndef FIELD_FIELD_H
#define FIELD_FIELD_H

#include <gpusched/curve.h>

#define SCALAR_LIMBS 4
#define MAX_LIMBS 6

/* R is 2^(64 limbs). Each modulus is under R / 2, which the multiplier relies on. */
struct field {
	uint64_t modulus[MAX_LIMBS];
	uint64_t minus_inverse;	 /* -1 / modulus, modulo 2^64 */
	uint64_t one[MAX_LIMBS]; /* R */
	uint64_t r_squared[MAX_LIMBS];
	uint64_t r_cubed[MAX_LIMBS];
	unsigned int limbs;
	unsigned int bits;
	/* Scalar fields only: g, and g^((r-1) / 2^two_adicity). */
	unsigned int two_adicity;
	uint64_t generator[SCALAR_LIMBS];
	uint64_t root_of_unity[SCALAR_LIMBS];
};

extern const struct field bls12_381_fp, bls12_381_fr, bn254_fp, bn254_fr;

/* NULL if there is no such curve. */
const struct field *scalar_field(enum gpusched_curve curve);
/* The same, but -EINVAL with a message. */
int find_scalar_field(enum gpusched_curve curve, const struct field **field);

void field_add(const struct field *field, uint64_t *out, const uint64_t *a, const uint64_t *b);
void field_sub(const struct field *field, uint64_t *out, const uint64_t *a, const uint64_t *b);
void field_neg(const struct field *field, uint64_t *out, const uint64_t *a);
/* Only @a must be under the modulus. */
void field_mul(const struct field *field, uint64_t *out, const uint64_t *a, const uint64_t *b);
void field_sqr(const struct field *field, uint64_t *out, const uint64_t *a);
void field_pow(const struct field *field, uint64_t *out, const uint64_t *a, uint64_t exponent);
void field_pow_limbs(const struct field *field, uint64_t *out, const uint64_t *a,
		     const uint64_t *exponent, unsigned int exponent_limbs);
/* Zero gives zero. */
void field_inverse(const struct field *field, uint64_t *out, const uint64_t *a);

bool field_is_zero(const struct field *field, const uint64_t *a);
bool field_equal(const struct field *field, const uint64_t *a, const uint64_t *b);
/* Whether the limbs are under the modulus. */
bool field_in_range(const struct field *field, const uint64_t *a);

/* These three take any limbs, even of the modulus or more. */
void field_reduce(const struct field *field, uint64_t *out, const uint64_t *a);
void field_to_montgomery(const struct field *field, uint64_t *out, const uint64_t *canonical);
void field_from_montgomery(const struct field *field, uint64_t *canonical, const uint64_t *a);

void field_from_integer(const struct field *field, uint64_t *out, uint64_t value);
/* g^((r-1) / 2^log_size), for a scalar field and log_size <= two_adicity. */
void field_root_of_unity(const struct field *field, uint64_t *out, unsigned int log_size);

#endif
