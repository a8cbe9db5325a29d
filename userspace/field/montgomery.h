/* SPDX-License-Identifier: MIT */
/*
 * Field arithmetic for hot loops. @limbs is field->limbs, passed as a constant
 * so that only the choice between assembly and portable C is left to run time.
 */
#ifndef FIELD_MONTGOMERY_H
#define FIELD_MONTGOMERY_H

#include "field/field.h"

typedef void field_operation(uint64_t *out, const uint64_t *a, const uint64_t *b,
			     const struct field *field);

field_operation portable_add, portable_sub, portable_mul;

#ifdef __x86_64__
field_operation adx_add_4, adx_sub_4, adx_mul_4, adx_add_6, adx_sub_6, adx_mul_6;

/* Set when the library loads. */
extern bool cpu_has_adx __attribute__((visibility("hidden")));
extern bool cpu_has_ifma;

#define FASTEST(operation, limbs)                                                                  \
	(!__builtin_expect(cpu_has_adx, true) ? portable_##operation                               \
	 : (limbs) == 4			      ? adx_##operation##_4                                \
					      : adx_##operation##_6)
#else
#define FASTEST(operation, limbs) ((void)(limbs), portable_##operation)
#endif

static inline void mont_add(uint64_t *out, const uint64_t *a, const uint64_t *b,
			    const struct field *field, unsigned int limbs)
{
	FASTEST(add, limbs)(out, a, b, field);
}

static inline void mont_sub(uint64_t *out, const uint64_t *a, const uint64_t *b,
			    const struct field *field, unsigned int limbs)
{
	FASTEST(sub, limbs)(out, a, b, field);
}

/* a b / R. Only @a must be under the modulus. */
static inline void mont_mul(uint64_t *out, const uint64_t *a, const uint64_t *b,
			    const struct field *field, unsigned int limbs)
{
	FASTEST(mul, limbs)(out, a, b, field);
}

static inline bool limbs_are_zero(const uint64_t *a, unsigned int limbs)
{
	for (unsigned int i = 0; i < limbs; i++)
		if (a[i])
			return false;
	return true;
}

static inline bool limbs_equal(const uint64_t *a, const uint64_t *b, unsigned int limbs)
{
	for (unsigned int i = 0; i < limbs; i++)
		if (a[i] != b[i])
			return false;
	return true;
}

static inline bool limbs_less(const uint64_t *a, const uint64_t *b, unsigned int limbs)
{
	for (unsigned int i = limbs; i--;)
		if (a[i] != b[i])
			return a[i] < b[i];
	return false;
}

/* These two work on plain integers, and return the carry or the borrow. */
static inline bool limbs_add(uint64_t *out, const uint64_t *a, const uint64_t *b,
			     unsigned int limbs)
{
	unsigned __int128 sum = 0;

	for (unsigned int i = 0; i < limbs; i++) {
		sum = (sum >> 64) + a[i] + b[i];
		out[i] = (uint64_t)sum;
	}
	return sum >> 64;
}

static inline bool limbs_sub(uint64_t *out, const uint64_t *a, const uint64_t *b,
			     unsigned int limbs)
{
	__int128 difference = 0;

	for (unsigned int i = 0; i < limbs; i++) {
		difference = (difference >> 64) + a[i] - b[i];
		out[i] = (uint64_t)difference;
	}
	return difference < 0;
}

#endif
