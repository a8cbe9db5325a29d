/* SPDX-License-Identifier: MIT */
/*
 * The terms of a matrix product are indexed by (batch..., row, column, depth). They are
 * shared out as disjoint boxes, each of which makes one chunk of the result.
 */
#ifndef ARRAY_MATMUL_H
#define ARRAY_MATMUL_H

#include "array/array.h"

enum factor {
	LEFT,
	RIGHT,
	FACTORS
};

struct product {
	const struct gpusched_array *factors[FACTORS];
	struct box terms;
	struct placed_box *tasks; /* has room for GPUSCHED_CHUNKS_MAX */
	size_t task_count;
};

/* matmul_plan.c: from the factors, fills in the rest. Free @tasks even after a failure. */
int product_plan(struct product *product);
/* The elements of a factor that @terms use, and those of the result that they add to. */
struct box product_factor_box(const struct product *product, enum factor side,
			      const struct box *terms);
struct box product_result_box(const struct product *product, const struct box *terms);

/* cublas.c, inside the runtime: gives 1 if it queued the product, and 0 if it can't. */
int cublas_multiply(struct gpusched_mesh *mesh, struct gpusched_stream *stream,
		    const struct element_type *type, const struct array_matmul_params *params);

#endif
