// SPDX-License-Identifier: MIT
/* Montgomery arithmetic in C, for processors without mulx and adx. */
#include "field/montgomery.h"

#include <string.h>

/* @value is under twice the modulus. */
static inline void store_reduced(uint64_t *out, const uint64_t *value, const struct field *field,
				 unsigned int limbs)
{
	if (limbs_sub(out, value, field->modulus, limbs))
		memcpy(out, value, limbs * sizeof(*out));
}

void portable_add(uint64_t *out, const uint64_t *a, const uint64_t *b, const struct field *field)
{
	uint64_t sum[MAX_LIMBS];

	limbs_add(sum, a, b, field->limbs);
	store_reduced(out, sum, field, field->limbs);
}

void portable_sub(uint64_t *out, const uint64_t *a, const uint64_t *b, const struct field *field)
{
	if (limbs_sub(out, a, b, field->limbs))
		limbs_add(out, out, field->modulus, field->limbs);
}

/* The running total stays under a + modulus, so its two carries fit its top limb. */
static inline __attribute__((always_inline)) void multiply(uint64_t *out, const uint64_t *a,
							   const uint64_t *b,
							   const struct field *field,
							   unsigned int limbs)
{
	uint64_t total[MAX_LIMBS] = { 0 };

	for (unsigned int i = 0; i < limbs; i++) {
		unsigned __int128 product = (unsigned __int128)a[0] * b[i] + total[0];
		uint64_t factor = (uint64_t)product * field->minus_inverse;
		unsigned __int128 reduced =
			(unsigned __int128)factor * field->modulus[0] + (uint64_t)product;

#pragma GCC unroll 6
		for (unsigned int j = 1; j < limbs; j++) {
			product = (unsigned __int128)a[j] * b[i] + total[j] + (product >> 64);
			reduced = (unsigned __int128)factor * field->modulus[j] +
				  (uint64_t)product + (reduced >> 64);
			total[j - 1] = (uint64_t)reduced;
		}
		total[limbs - 1] = (uint64_t)(product >> 64) + (uint64_t)(reduced >> 64);
	}
	store_reduced(out, total, field, limbs);
}

void portable_mul(uint64_t *out, const uint64_t *a, const uint64_t *b, const struct field *field)
{
	if (field->limbs == 4)
		multiply(out, a, b, field, 4);
	else
		multiply(out, a, b, field, 6);
}
