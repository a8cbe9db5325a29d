/* SPDX-License-Identifier: MIT */
/* What the host and the prover's kernels share. The CPU back end takes the same structs. */
#ifndef KERNELS_GROTH16_PARAMS_H
#define KERNELS_GROTH16_PARAMS_H

#include <stdint.h>

#define GROTH16_THREADS 256

/* to[places[i]] = from[i], for scalars. */
struct groth16_place_params {
	const void *from;
	const uint32_t *places;
	void *to;
	uint32_t count;
};

/*
 * values[i] is the sum of coefficients[t] * witness[signals[t]], for t from
 * starts[i] - first_term up to starts[i + 1] - first_term. Coefficients carry two
 * factors of Montgomery's R and the witness none, so the values carry one.
 */
struct groth16_rows_params {
	const uint32_t *starts;
	const uint32_t *signals;
	const void *coefficients;
	const void *witness;
	void *values;
	uint32_t rows;
	uint32_t first_term;
};

/* @values holds a, b and c, of @count each. It sets c = a b, or with @subtract, a = a b - c. */
struct groth16_products_params {
	void *values;
	uint32_t count;
	uint32_t subtract;
};

#endif
