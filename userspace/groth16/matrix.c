// SPDX-License-Identifier: MIT
/* A counting sort of a key's coefficients by row, since the file promises no order. */
#include "common/error.h"
#include "groth16/zkey.h"

struct coefficient {
	uint32_t matrix;
	uint32_t constraint;
	uint32_t signal;
	uint64_t value[SCALAR_LIMBS];
};

/* Each pass checks what it reads, as a mapped file may change between them. */
static int read_coefficient(const struct gpusched_zkey *key, const unsigned char *all, size_t index,
			    struct coefficient *read)
{
	const unsigned char *bytes = all + index * COEFFICIENT_SIZE;

	read->matrix = load_u32(bytes);
	read->constraint = load_u32(bytes + sizeof(uint32_t));
	read->signal = load_u32(bytes + 2 * sizeof(uint32_t));
	memcpy(read->value, bytes + 3 * sizeof(uint32_t), sizeof(read->value));
	if (read->matrix > 1)
		return fail(EINVAL, "coefficient %zu is for matrix %u, but there are only 0 and 1",
			    index, read->matrix);
	if (read->constraint >= key->domain)
		return fail(EINVAL, "coefficient %zu is for constraint %u, but the domain has %zu",
			    index, read->constraint, key->domain);
	if (read->signal >= key->signals)
		return fail(EINVAL, "coefficient %zu is for signal %u, but there are %zu", index,
			    read->signal, key->signals);
	if (!field_in_range(scalar_field(key->curve), read->value))
		return fail(EINVAL, "coefficient %zu is not under r", index);
	return 0;
}

/* Moves the end of the coefficient's row on, and gives where it was. */
static size_t extend_row(const struct gpusched_zkey *key, const struct coefficient *read)
{
	return __atomic_fetch_add(
		&key->matrix.starts[read->matrix * key->domain + read->constraint + 1], 1,
		__ATOMIC_RELAXED);
}

int matrix_count(const struct gpusched_zkey *key, const unsigned char *coefficients, size_t first,
		 size_t end)
{
	struct coefficient read;

	for (size_t i = first; i < end; i++) {
		if (read_coefficient(key, coefficients, i, &read))
			return -EINVAL;
		extend_row(key, &read);
	}
	return 0;
}

/* Each row becomes empty, and ends where it will start. */
void matrix_start_rows(const struct matrix *matrix)
{
	uint32_t *ends = matrix->starts + 1, total = 0;

	for (size_t row = 0; row < matrix->rows; row++) {
		uint32_t length = ends[row];

		ends[row] = total;
		total += length;
	}
}

int matrix_fill(const struct gpusched_zkey *key, const unsigned char *coefficients, size_t first,
		size_t end)
{
	const struct matrix *matrix = &key->matrix;
	struct coefficient read;

	for (size_t i = first; i < end; i++) {
		size_t term;

		if (read_coefficient(key, coefficients, i, &read))
			return -EINVAL;
		term = extend_row(key, &read);
		if (term >= matrix->terms)
			return fail(EINVAL, "the file changed while it was read");
		matrix->signals[term] = key->places[read.signal];
		memcpy(matrix->coefficients + term * sizeof(read.value), read.value,
		       sizeof(read.value));
	}
	return 0;
}
