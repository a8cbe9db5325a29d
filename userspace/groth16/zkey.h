/* SPDX-License-Identifier: MIT */
/* A proving key in host memory. */
#ifndef GROTH16_ZKEY_H
#define GROTH16_ZKEY_H

#include <gpusched/groth16.h>
#include <gpusched/msm.h>
#include "curve/group.h"
#include "groth16/container.h"

enum zkey_section {
	ZKEY_PROTOCOL = 1,
	ZKEY_HEADER,
	ZKEY_PUBLIC_POINTS,
	ZKEY_COEFFICIENTS,
	ZKEY_FIRST_SUM, /* the points of each enum sum follow */
};

/* A proof's MSMs: four over signals, and one over the quotient's values. */
enum sum {
	SUM_A,
	SUM_B1,
	SUM_B2,
	SUM_C,
	SUM_H,
	SUMS
};

/* A coefficient in the file is a matrix, a constraint, a signal, and its value. */
#define COEFFICIENT_SIZE (3 * sizeof(uint32_t) + GPUSCHED_SCALAR_SIZE)

/*
 * The domain's rows of A, then those of B, as struct groth16_rows_params reads them.
 * A key has no C, whose values are the products of theirs.
 */
struct matrix {
	size_t rows;
	size_t terms;
	/* One block of matrix_size() bytes, in this order. */
	char *coefficients;
	uint32_t *signals;
	uint32_t *starts;
};

struct gpusched_zkey {
	enum gpusched_curve curve;
	size_t signals;
	size_t public_signals;
	size_t domain;
	struct any_affine alpha1, beta1, beta2, delta1, delta2;
	/*
	 * A signal that no row of A uses has infinity for its point, and so for B. Often that is
	 * half of them. So signals are reordered, which makes each sum's others one stretch.
	 */
	uint32_t *places; /* for each signal of the file */
	size_t first_place[SUMS];
	struct gpusched_points points[SUMS];
	struct matrix matrix; /* its signals are places */
	/* Holds all the arrays. */
	char *memory;
	size_t memory_size;
};

static inline size_t matrix_size(const struct matrix *matrix)
{
	return matrix->terms * (GPUSCHED_SCALAR_SIZE + sizeof(uint32_t)) +
	       (matrix->rows + 1) * sizeof(uint32_t);
}

static inline void matrix_place(struct matrix *matrix, void *block)
{
	matrix->coefficients = block;
	matrix->signals = (uint32_t *)(matrix->coefficients + matrix->terms * GPUSCHED_SCALAR_SIZE);
	matrix->starts = matrix->signals + matrix->terms;
}

static inline size_t points_size(const struct gpusched_points *points)
{
	return points->count * points->stride;
}

/* The file has no points of C for the constant and the public signals. */
static inline size_t signals_left_out(const struct gpusched_zkey *key, enum sum sum)
{
	return sum == SUM_C ? 1 + key->public_signals : 0;
}

extern const char *const sum_names[SUMS];

struct file_arrays {
	struct span coefficients;
	struct span points[SUMS];
};

/* Checks and copies arrays whose sizes agree with the key's header. */
int load_arrays(struct gpusched_zkey *key, const struct file_arrays *arrays, unsigned int threads);

/*
 * The three steps that sort the file's coefficients into the key's zeroed matrix.
 * Threads may share the first and the last, each with a stretch of its own.
 */
int matrix_count(const struct gpusched_zkey *key, const unsigned char *coefficients, size_t first,
		 size_t end);
void matrix_start_rows(const struct matrix *matrix);
int matrix_fill(const struct gpusched_zkey *key, const unsigned char *coefficients, size_t first,
		size_t end);

#endif
