/* SPDX-License-Identifier: MIT */
/*
 * The CPU's NTT on as many values as stay in the L1 cache.
 *
 * A tile is 2^log_rows rows of packed values, and each column is transformed
 * on the coset of the same shift. A step splits a polynomial modulo x^2m - t^2
 * into its remainders modulo x^m - t and x^m + t. So a whole block of rows
 * shares one twiddle t, which is a power of the shift times a root from a small
 * table, and a coset costs almost nothing.
 */
#ifndef NTT_CPU_TILE_H
#define NTT_CPU_TILE_H

#include "field/montgomery.h"

/* 32 KiB of values. */
#define LOG_TILE_SIZE 10
#define TILE_SIZE ((size_t)1 << LOG_TILE_SIZE)

struct element {
	uint64_t limbs[SCALAR_LIMBS];
};

struct tile_roots {
	const struct field *field;
	/* Entry j is the twiddle of block j, at any depth, for a shift of one. */
	struct element twiddles[TILE_SIZE / 2];
};

/* For tiles of up to 2^@log_rows rows, where @root has that order. */
void tile_roots_init(struct tile_roots *roots, const struct field *field, const uint64_t *root,
		     unsigned int log_rows);

/* From natural order to bit-reversed: out[k] = sum over j of in[j] (shift root^k)^j. */
void tile_transform(const struct tile_roots *roots, struct element *tile, unsigned int log_rows,
		    size_t columns, const struct element *shift);
/* Its transpose, from bit-reversed order: out[k] = shift^k sum over j of in[j] root^(j k). */
void tile_transform_transposed(const struct tile_roots *roots, struct element *tile,
			       unsigned int log_rows, size_t columns, const struct element *shift);

static inline void element_mul(const struct field *field, struct element *out,
			       const struct element *a, const struct element *b)
{
	mont_mul(out->limbs, a->limbs, b->limbs, field, SCALAR_LIMBS);
}

static inline bool element_is_one(const struct field *field, const struct element *a)
{
	return limbs_equal(a->limbs, field->one, SCALAR_LIMBS);
}

/* The low @bits bits of @index, backwards. */
static inline size_t reverse_bits(size_t index, unsigned int bits)
{
	uint32_t x = __builtin_bswap32(index);

	x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
	x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
	x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
	return (uint64_t)x >> (32 - bits);
}

#endif
