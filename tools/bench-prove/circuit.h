/* SPDX-License-Identifier: MIT */
/* The insides of a made key. */
#ifndef BENCH_PROVE_CIRCUIT_H
#define BENCH_PROVE_CIRCUIT_H

#include <stdio.h>
#include "made_key.h"

struct circuit {
	const struct made_key *made;
	size_t size;
	struct value *witness;
	/* For each signal, its polynomials in the matrices A, B and C, at tau. */
	struct value *columns[3];
	struct made_file coefficients; /* as in a .zkey file, without their count */
};

void circuit_make(struct circuit *circuit, const struct made_key *made);
void circuit_free(struct circuit *circuit);

/* Every @step-th polynomial from @first of a domain's Lagrange basis, at tau. For free(). */
struct value *lagrange_values(const struct made_key *made, unsigned int log_size, size_t first,
			      size_t step);

/* Writes each value times the group's generator. */
void put_multiples(FILE *out, const struct made_key *made, enum gpusched_group id,
		   const struct value *values, size_t count);

void *zeroed(size_t count, size_t size);
FILE *file_start(struct made_file *file);
void file_end(FILE *out);

static inline void put_u32(FILE *out, uint32_t number)
{
	fwrite(&number, sizeof(number), 1, out);
}

static inline struct value plus(const struct field *field, struct value a, struct value b)
{
	field_add(field, a.limbs, a.limbs, b.limbs);
	return a;
}

static inline struct value minus(const struct field *field, struct value a, struct value b)
{
	field_sub(field, a.limbs, a.limbs, b.limbs);
	return a;
}

static inline struct value times(const struct field *field, struct value a, struct value b)
{
	field_mul(field, a.limbs, a.limbs, b.limbs);
	return a;
}

static inline struct value inverse(const struct field *field, struct value a)
{
	field_inverse(field, a.limbs, a.limbs);
	return a;
}

static inline struct value integer(const struct field *field, uint64_t number)
{
	struct value value;

	field_from_integer(field, value.limbs, number);
	return value;
}

static inline struct value canonical(const struct field *field, struct value a)
{
	field_from_montgomery(field, a.limbs, a.limbs);
	return a;
}

#endif
