/* SPDX-License-Identifier: MIT */
/*
 * A made-up circuit with a witness and a real key, for benchmarks and tests. Its
 * trapdoor is known, so it takes seconds to make, and a proof can be found from the
 * verifier's equation alone, with no NTT and no MSM. Failures end the program.
 */
#ifndef BENCH_PROVE_MADE_KEY_H
#define BENCH_PROVE_MADE_KEY_H

#include "groth16/prover.h"

/* In Montgomery form, unless it is said to be canonical. */
struct value {
	uint64_t limbs[SCALAR_LIMBS];
};

struct trapdoor {
	struct value tau, alpha, beta, gamma, delta;
};

struct made_file {
	char *bytes;
	size_t size;
};

/* The constant 1 and one input. Each takes a row of the domain, and constraints fill the rest. */
#define MADE_INPUTS 2

struct made_key {
	/* The caller sets these. */
	struct gpusched_stream *stream; /* lends its threads */
	enum gpusched_curve curve;
	unsigned int log_size; /* of the domain, and of the witness; from 2 */
	bool bits;	       /* nine signals in ten are 0 or 1, and not uniform */

	struct made_file zkey, wtns;
	const struct field *field;
	struct trapdoor trapdoor;
	/* The witness's polynomials a and b at tau, and what its inputs add to the equation. */
	struct value a, b, inputs;
};

void made_key_make(struct made_key *made);
void made_key_free(struct made_key *made);

/* The one proof that the verifier accepts with this blinding. */
void made_key_proof(const struct made_key *made, const struct blinding *blinding,
		    struct gpusched_proof *proof);

#endif
