// SPDX-License-Identifier: MIT
#include "groth16/rows.h"

#include <string.h>
#include "common/util.h"
#include "device/launch.h"
#include "field/montgomery.h"
#include "kernels/images.h"
#include "runtime/work.h"

#define ROWS_IN_TASK ((size_t)2048)

struct loop {
	const struct field *field;
	const void *params;
};

static void place_signals(void *context, size_t task)
{
	const struct groth16_place_params *params = ((const struct loop *)context)->params;
	const uint64_t(*from)[SCALAR_LIMBS] = params->from;
	uint64_t(*to)[SCALAR_LIMBS] = params->to;
	const size_t end = min_size((task + 1) * ROWS_IN_TASK, params->count);

	for (size_t i = task * ROWS_IN_TASK; i < end; i++)
		memcpy(to[params->places[i]], from[i], sizeof(*to));
}

static void evaluate_rows(void *context, size_t task)
{
	const struct loop *loop = context;
	const struct groth16_rows_params *params = loop->params;
	const uint64_t(*coefficients)[SCALAR_LIMBS] = params->coefficients;
	const uint64_t(*witness)[SCALAR_LIMBS] = params->witness;
	uint64_t(*values)[SCALAR_LIMBS] = params->values;
	const size_t end = min_size((task + 1) * ROWS_IN_TASK, params->rows);
	uint64_t product[SCALAR_LIMBS];

	for (size_t row = task * ROWS_IN_TASK; row < end; row++) {
		memset(values[row], 0, sizeof(*values));
		for (size_t term = params->starts[row] - params->first_term;
		     term < params->starts[row + 1] - params->first_term; term++) {
			mont_mul(product, coefficients[term], witness[params->signals[term]],
				 loop->field, SCALAR_LIMBS);
			mont_add(values[row], values[row], product, loop->field, SCALAR_LIMBS);
		}
	}
	explicit_bzero(product, sizeof(product));
}

static void multiply_rows(void *context, size_t task)
{
	const struct loop *loop = context;
	const struct groth16_products_params *params = loop->params;
	uint64_t(*a)[SCALAR_LIMBS] = params->values;
	uint64_t(*b)[SCALAR_LIMBS] = a + params->count;
	uint64_t(*c)[SCALAR_LIMBS] = b + params->count;
	const size_t end = min_size((task + 1) * ROWS_IN_TASK, params->count);

	for (size_t i = task * ROWS_IN_TASK; i < end; i++) {
		mont_mul(params->subtract ? a[i] : c[i], a[i], b[i], loop->field, SCALAR_LIMBS);
		if (params->subtract)
			mont_sub(a[i], a[i], c[i], loop->field, SCALAR_LIMBS);
	}
}

static int run_loop(struct gpusched_stream *stream, const char *kernel,
		    void (*task)(void *loop, size_t index), size_t rows, struct loop loop)
{
	if (stream_backend(stream) == GPUSCHED_BACKEND_CPU) {
		stream_parallel(stream, div_round_up(rows, ROWS_IN_TASK), task, &loop);
		return 0;
	}
	return stream_launch(stream, &(struct launch){
					     .image = image_groth16_constraints,
					     .kernel = kernel,
					     .blocks = div_round_up(rows, GROTH16_THREADS),
					     .threads = GROTH16_THREADS,
					     .params = loop.params,
				     });
}

int run_placing(struct gpusched_stream *stream, const struct groth16_place_params *params)
{
	return run_loop(stream, "groth16_place", place_signals, params->count,
			(struct loop){ .params = params });
}

int run_rows(struct gpusched_stream *stream, enum gpusched_curve curve,
	     const struct groth16_rows_params *params)
{
	return run_loop(stream,
			curve == GPUSCHED_BN254 ? "groth16_rows_bn254" : "groth16_rows_bls12_381",
			evaluate_rows, params->rows, (struct loop){ scalar_field(curve), params });
}

int run_products(struct gpusched_stream *stream, enum gpusched_curve curve,
		 const struct groth16_products_params *params)
{
	return run_loop(stream,
			curve == GPUSCHED_BN254 ? "groth16_products_bn254"
						: "groth16_products_bls12_381",
			multiply_rows, params->count, (struct loop){ scalar_field(curve), params });
}
