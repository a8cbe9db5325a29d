/* SPDX-License-Identifier: MIT */
/*
 * Eight field elements at once, with AVX-512's 52-bit multiplier. Values and
 * their Montgomery form are those of field.h; only the digits differ. Call
 * these only if cpu_has_ifma. Outputs may alias inputs.
 */
#ifndef FIELD_LANES_H
#define FIELD_LANES_H

#include <immintrin.h>
#include "field/field.h"

#define LANES 8
#define MAX_LANE_DIGITS 8
#define USES_LANES __attribute__((target("avx512f,avx512ifma")))

/* Vector i has digit i of each element. */
struct lanes {
	__m512i digits[MAX_LANE_DIGITS];
};

struct lane_field {
	struct lanes modulus;
	const struct field *field;
	unsigned int digits;
};

void lane_field_init(struct lane_field *lanes, const struct field *field);

/* Lane i is the limbs at @offset bytes past @places[i]. */
void lanes_load(const struct lane_field *field, struct lanes *out, const void *const *places,
		size_t offset);
void lanes_store(const struct lane_field *field, void *const *places, size_t offset,
		 const struct lanes *a);

void lanes_add(const struct lane_field *field, struct lanes *out, const struct lanes *a,
	       const struct lanes *b);
void lanes_sub(const struct lane_field *field, struct lanes *out, const struct lanes *a,
	       const struct lanes *b);
/* Negates the lanes whose bit is set in @mask. */
void lanes_negate(const struct lane_field *field, struct lanes *a, unsigned int mask);
void lanes_mul(const struct lane_field *field, struct lanes *out, const struct lanes *a,
	       const struct lanes *b);
/* No lane is zero. */
void lanes_invert(const struct lane_field *field, struct lanes *a);

#endif
