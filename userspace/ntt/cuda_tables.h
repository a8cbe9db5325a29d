/* SPDX-License-Identifier: MIT */
/* The tables of a transform on a card, which the device keeps for the next one. */
#ifndef NTT_CUDA_TABLES_H
#define NTT_CUDA_TABLES_H

#include "kernels/ntt/params.h"
#include "ntt/backend.h"

struct ntt_tables {
	struct ntt_table twiddles, before, after;
};

/* Call ntt_put_tables() afterwards, whatever this returns. */
int ntt_get_tables(struct gpusched_stream *stream, const struct ntt_job *job,
		   struct ntt_tables *tables);
void ntt_put_tables(struct gpusched_stream *stream, const struct ntt_tables *tables);

#endif
