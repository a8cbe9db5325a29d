/* SPDX-License-Identifier: MIT */
/* What a CPU device runs in place of the kernels. */
#ifndef ARRAY_CPU_H
#define ARRAY_CPU_H

#include "array/type.h"

/* Strides are in elements. Inputs that the step ignores still point at an element. */
struct row {
	size_t count;
	void *result;
	size_t result_stride;
	const void *inputs[ARRAY_INPUTS];
	size_t strides[ARRAY_INPUTS];
};

/* cpu_rows.c */
void cpu_row(const struct element_type *type, enum array_step step, const struct row *row);
/* Adds @factor times each of @terms to @sums. */
void cpu_row_accumulate(const struct element_type *type, void *sums, const void *factor,
			const void *terms, size_t count);

/* cpu.c */
void cpu_step(struct gpusched_stream *stream, const struct element_type *type,
	      const struct array_step_params *params);
/* It never folds. */
void cpu_reduce(struct gpusched_stream *stream, const struct element_type *type,
		const struct array_reduce_params *params);
void cpu_invert(struct gpusched_stream *stream, const struct element_type *type,
		const struct array_invert_params *params);
void cpu_matmul(struct gpusched_stream *stream, const struct element_type *type,
		const struct array_matmul_params *params);

#endif
