/* SPDX-License-Identifier: MIT */
/* A key on a device, and the steps of a proof. */
#ifndef GROTH16_PROVER_H
#define GROTH16_PROVER_H

#include "groth16/zkey.h"

/* Whatever is NULL here is read from the key in host memory. */
struct gpusched_prover {
	const struct gpusched_zkey *key;
	struct gpusched_stream *stream;
	struct gpusched_stream *second_stream; /* NULL if the sums go one at a time */
	struct gpusched_bases *bases[SUMS];
	struct gpusched_buffer *matrix;
	size_t piece_size; /* the most bytes of the witness or matrix between chances to pause */
};

/* The values of a, b and c over the domain lie one after another. */
#define POLYNOMIALS 3

/* A proof's device memory. Being buffers, they let it go on after a yield. */
struct workspace {
	struct gpusched_buffer *witness;
	struct gpusched_buffer *values;
};

/* Canonical, and under r. */
struct blinding {
	uint64_t r[SCALAR_LIMBS];
	uint64_t s[SCALAR_LIMBS];
};

/* constraints.c: queues the values of a and b, from the witness. */
int evaluate_constraints(const struct gpusched_prover *prover, const struct workspace *work);
/* Queues c = a b, or with @subtract, a = a b - c. */
int multiply_values(const struct gpusched_prover *prover, const struct workspace *work,
		    bool subtract);

/* quotient.c: queues the work that leaves the scalars of SUM_H first among the values. */
int compute_quotient(const struct gpusched_prover *prover, const struct workspace *work);
/* Its NTTs alone: from the values over the domain to those over its coset. */
int move_to_coset(const struct gpusched_prover *prover, const struct workspace *work);
/* snarkjs's root of order 2^@log_size, in Montgomery form. */
void snarkjs_root(const struct field *field, uint64_t *root, unsigned int log_size);

/* sums.c */
int compute_sum(const struct gpusched_prover *prover, struct gpusched_stream *stream,
		const struct workspace *work, enum sum sum, struct any_affine *result);
/* The quotient and every sum, from the witness on the device. */
int compute_sums(const struct gpusched_prover *prover, const struct workspace *work,
		 struct any_affine results[SUMS]);

/* workspace.c: puts the witness in its places. Close the workspace, also after a failure. */
int workspace_open(const struct gpusched_prover *prover, const void *witness,
		   struct workspace *work);
void workspace_close(const struct gpusched_prover *prover, struct workspace *work);

/* prove.c */
int prove_with_blinding(const struct gpusched_prover *prover, const void *witness,
			const struct blinding *blinding, struct gpusched_proof *proof);

#endif
