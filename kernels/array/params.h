/* SPDX-License-Identifier: MIT */
/* What the host and the kernels of arrays share. CPU devices take the same structs. */
#ifndef KERNELS_ARRAY_PARAMS_H
#define KERNELS_ARRAY_PARAMS_H

#include <stdint.h>

#define ARRAY_AXES 8
#define ARRAY_INPUTS 3
#define ARRAY_THREADS 256
/* A wide kernel's thread moves this much at a time; a field element is two of them. */
#define ARRAY_PACK_BYTES 16
/* Elements that share an inversion in one pass. More take fewer passes, and more memory. */
#define ARRAY_INVERT_GROUP 16
/* A block's square of a matrix product. Fields are bound by the multiplier, so need no reuse. */
#define ARRAY_NUMBER_TILE 64
#define ARRAY_FIELD_TILE 16

enum array_step {
	STEP_COPY,
	STEP_NEGATE,
	STEP_ABSOLUTE,
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_MULTIPLY,
	STEP_DIVIDE,
	STEP_MINIMUM,
	STEP_MAXIMUM,
	STEP_MULTIPLY_SUBTRACT,
};

/* One element, repeated to fill it. */
struct array_element {
	uint64_t words[4];
};

struct array_operand {
	void *data; /* NULL for the scalar */
	uint64_t strides[ARRAY_AXES];
	struct array_element scalar;
};

/* Axes come innermost first. For a wide kernel, @count and extents[0] are in packs. */
struct array_step_params {
	struct array_operand result;
	struct array_operand inputs[ARRAY_INPUTS];
	uint64_t extents[ARRAY_AXES];
	uint64_t count;
	uint32_t axes;
	uint32_t step;
};

/*
 * Each of @outer runs of @length elements is cut into rows of @width, the last of
 * which may be short, and the rows are combined into one. If @fold is not 0, all
 * that each @fold neighbouring threads then hold is combined too.
 */
struct array_reduce_params {
	const void *source;
	void *result;
	struct array_element identity;
	uint64_t outer;
	uint64_t length;
	uint64_t width;
	uint32_t fold;
	uint32_t step;
};

/* Group g is the elements g, g + groups, ... */
struct array_invert_params {
	const void *source;
	void *result;
	void *totals; /* of each group; NULL makes each thread invert its own */
	uint64_t count;
	uint64_t groups;
};

/* c = a b for packed matrices, which lie a stride of elements apart in their batch. */
struct array_matmul_params {
	const void *a;
	const void *b;
	void *c;
	uint64_t rows;
	uint64_t depth;
	uint64_t columns;
	uint64_t batch;
	uint64_t a_stride;
	uint64_t b_stride;
	uint64_t c_stride;
};

#endif
