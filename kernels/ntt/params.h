/* SPDX-License-Identifier: MIT */
/* What the host and the NTT's kernels share. */
#ifndef KERNELS_NTT_PARAMS_H
#define KERNELS_NTT_PARAMS_H

#include <stdint.h>

#define NTT_THREADS 256
/* Larger tiles need fewer passes, and leave fewer blocks to hide each other's barriers. */
#define NTT_MAX_TILE_BITS 10
#define NTT_MAX_TABLE_BITS 28

/*
 * Entry i is low[i mod 2^low_bits] * high[i >> low_bits], where high[0] is 1.
 * So a table can trade its size against a second multiplication.
 */
struct ntt_table {
	const void *low;  /* NULL if there is no table */
	const void *high; /* NULL if low is repeated */
	uint32_t low_bits;
};

/*
 * A pass runs the stages of index bits [row_shift, row_shift + row_bits). A
 * block's tile is all values of those bits, and of column_bits others, whose
 * only use is to make the tile larger and its accesses contiguous.
 */
struct ntt_pass_params {
	const void *source;
	void *destination;
	struct ntt_table twiddles; /* entry b is root^reverse(b), over log_size - 1 bits */
	struct ntt_table before;   /* factors for the inputs, by natural index */
	struct ntt_table after;	   /* and for the outputs */
	uint32_t count;		   /* values in the whole batch */
	uint32_t log_size;
	uint32_t row_shift;
	uint32_t row_bits;
	uint32_t column_shift;
	uint32_t column_bits;
	uint32_t reversed_input; /* of the whole transform */
	uint32_t reverse_on_store;
};

/* An entry is a FixedFactor: two values. */
#define NTT_ENTRY_SIZE 64

/* Entry i is first times factors[k] for each bit k of i. */
struct ntt_fill_params {
	uint64_t first[4];
	uint64_t factors[NTT_MAX_TABLE_BITS][4];
	void *table;
	uint32_t count;
};

struct ntt_reverse_params {
	void *values;
	uint32_t count;
	uint32_t log_size;
};

#endif
