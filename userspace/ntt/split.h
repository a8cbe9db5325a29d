/* SPDX-License-Identifier: MIT */
/*
 * An NTT whose values are seen as 2^log_rows packed rows, so that no device needs
 * all of them at once.
 *
 * From natural order, the same short transform runs down every column. It leaves
 * in row r the polynomial's remainder on the coset of root^reverse(r), and each
 * row is then an NTT of its own with that shift. So there is no pass for twiddles,
 * and the output is bit-reversed. From reversed order, the rows come first.
 */
#ifndef NTT_SPLIT_H
#define NTT_SPLIT_H

#include <gpusched/memory.h>
#include "ntt/backend.h"

/* Checks @args's flags, root and shift, and reduces them to factors. It ignores the values. */
int ntt_make_job(const struct gpusched_ntt_args *args, struct ntt_job *job);

/* Runs all of a job, with pauses. Only values on the device have a stream in @place. */
int ntt_run(struct gpusched_stream *stream, const struct gpusched_place *place, struct ntt_job job);

/* The job of one row. It keeps the whole job's orders, which then hold within the row. */
struct ntt_job ntt_row_job(const struct ntt_job *whole, unsigned int log_rows, size_t row);

/* Transforms any @width of the columns, packed in device memory. The caller has entered. */
int ntt_columns(struct gpusched_stream *stream, const struct ntt_job *whole, unsigned int log_rows,
		void *values, size_t width);

/* Whether a card that lacks room for the job's first transform has enough to split it. */
bool ntt_can_go_through_host(struct gpusched_stream *stream, const struct ntt_job *job);
/* Runs that transform, with pauses. The caller has entered. */
int ntt_through_host(struct gpusched_stream *stream, const struct ntt_job *job);

#endif
