// SPDX-License-Identifier: MIT
#include "ntt/cpu_tile.h"

#include <string.h>

typedef void butterflies(const struct field *field, struct element *low, size_t count,
			 const struct element *twiddle);

void tile_roots_init(struct tile_roots *roots, const struct field *field, const uint64_t *root,
		     unsigned int log_rows)
{
	struct element power;

	roots->field = field;
	memcpy(&power, field->one, sizeof(power));
	for (size_t i = 0; i < (size_t)1 << (log_rows - 1); i++) {
		roots->twiddles[reverse_bits(i, log_rows - 1)] = power;
		field_mul(field, power.limbs, power.limbs, root);
	}
}

/* (a, b) becomes (a + b, a - b). */
static void add_and_subtract(const struct field *field, struct element *low, size_t count)
{
	for (struct element *a = low, *b = low + count; a < low + count; a++, b++) {
		const struct element old = *b;

		mont_sub(b->limbs, a->limbs, old.limbs, field, SCALAR_LIMBS);
		mont_add(a->limbs, a->limbs, old.limbs, field, SCALAR_LIMBS);
	}
}

/* (a, b) becomes (a + t b, a - t b). */
static void split(const struct field *field, struct element *low, size_t count,
		  const struct element *twiddle)
{
	for (struct element *a = low, *b = low + count; a < low + count; a++, b++) {
		struct element product;

		element_mul(field, &product, twiddle, b);
		mont_sub(b->limbs, a->limbs, product.limbs, field, SCALAR_LIMBS);
		mont_add(a->limbs, a->limbs, product.limbs, field, SCALAR_LIMBS);
	}
}

/* (a, b) becomes (a + b, t (a - b)). */
static void merge(const struct field *field, struct element *low, size_t count,
		  const struct element *twiddle)
{
	for (struct element *a = low, *b = low + count; a < low + count; a++, b++) {
		struct element difference;

		mont_sub(difference.limbs, a->limbs, b->limbs, field, SCALAR_LIMBS);
		mont_add(a->limbs, a->limbs, b->limbs, field, SCALAR_LIMBS);
		element_mul(field, b, twiddle, &difference);
	}
}

static inline void run_level(const struct tile_roots *roots, struct element *tile, size_t size,
			     unsigned int depth, const struct element *factor, butterflies *step)
{
	const struct field *field = roots->field;
	const bool unshifted = element_is_one(field, factor);
	const size_t half = size >> (depth + 1);

	if (unshifted)
		add_and_subtract(field, tile, half);
	for (size_t block = unshifted; block < (size_t)1 << depth; block++) {
		const struct element *twiddle = &roots->twiddles[block];
		struct element shifted;

		if (!unshifted) {
			element_mul(field, &shifted, twiddle, factor);
			twiddle = &shifted;
		}
		step(field, tile + 2 * half * block, half, twiddle);
	}
}

void tile_transform(const struct tile_roots *roots, struct element *tile, unsigned int log_rows,
		    size_t columns, const struct element *shift)
{
	struct element squares[LOG_TILE_SIZE] = { *shift };

	for (unsigned int i = 1; i < log_rows; i++)
		element_mul(roots->field, &squares[i], &squares[i - 1], &squares[i - 1]);
	for (unsigned int depth = 0; depth < log_rows; depth++)
		run_level(roots, tile, columns << log_rows, depth, &squares[log_rows - 1 - depth],
			  split);
}

void tile_transform_transposed(const struct tile_roots *roots, struct element *tile,
			       unsigned int log_rows, size_t columns, const struct element *shift)
{
	struct element factor = *shift;

	for (unsigned int depth = log_rows; depth--;) {
		run_level(roots, tile, columns << log_rows, depth, &factor, merge);
		element_mul(roots->field, &factor, &factor, &factor);
	}
}
