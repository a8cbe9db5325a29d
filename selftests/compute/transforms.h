/* SPDX-License-Identifier: GPL-2.0 */
/* NTTs of random values, checked by evaluating their polynomials. */
#ifndef SELFTESTS_COMPUTE_TRANSFORMS_H
#define SELFTESTS_COMPUTE_TRANSFORMS_H

#include "compute/rig.h"

#define NTT_FLAG_COMBINATIONS 32

struct transforms {
	struct gpusched_stream *stream;
	struct gpusched_ntt_args args;
	/* Each has args.first_value others before the transforms, and one after. */
	struct scalar *input;
	struct scalar *output;
	size_t length;
};

/* @args needs neither its size nor its values. */
void transforms_make(struct transforms *transforms, struct gpusched_stream *stream,
		     struct gpusched_ntt_args args, bool on_device);
void transforms_free(struct transforms *transforms);

/* Calls gpusched_ntt(), and brings the values to @output even if it fails. */
int transforms_run(struct transforms *transforms);
/* Whether one of the batch is as defined. */
bool transform_is_right(const struct transforms *transforms, size_t index);
/* Whether a run succeeds, is right and writes nothing else. If not, it says so. */
bool transforms_run_right(struct transforms *transforms);
/* Makes, runs and frees. */
bool transforms_right(struct gpusched_stream *stream, struct gpusched_ntt_args args,
		      bool on_device);

#endif
