/* SPDX-License-Identifier: MIT */
/* The prover's loops, on either kind of device. The thread has entered the runtime. */
#ifndef GROTH16_ROWS_H
#define GROTH16_ROWS_H

#include <gpusched/curve.h>
#include <gpusched/runtime.h>
#include "kernels/groth16/params.h"

int run_placing(struct gpusched_stream *stream, const struct groth16_place_params *params);
int run_rows(struct gpusched_stream *stream, enum gpusched_curve curve,
	     const struct groth16_rows_params *params);
int run_products(struct gpusched_stream *stream, enum gpusched_curve curve,
		 const struct groth16_products_params *params);

#endif
