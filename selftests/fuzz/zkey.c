// SPDX-License-Identifier: MIT
/* A key that is accepted must have no index that would lead a prover out of bounds. */
#include "groth16/zkey.h"

#include <assert.h>
#include <errno.h>

static void check_matrix(const struct gpusched_zkey *key)
{
	const struct matrix *matrix = &key->matrix;

	assert(matrix->rows == 2 * key->domain);
	assert(!matrix->starts[0] && matrix->starts[matrix->rows] == matrix->terms);
	assert((char *)(matrix->starts + matrix->rows + 1) <= key->memory + key->memory_size);
	for (size_t row = 0; row < matrix->rows; row++)
		assert(matrix->starts[row] <= matrix->starts[row + 1]);
	for (size_t term = 0; term < matrix->terms; term++)
		assert(matrix->signals[term] < key->signals);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gpusched_zkey *key;
	int error = gpusched_zkey_parse(data, size, 1, &key);

	if (error) {
		assert((error == -EINVAL || error == -EFBIG) && !key);
		return 0;
	}
	assert(key->memory_size <= 2 * size + 64 * 1024UL);
	assert(key->public_signals < key->signals);
	for (size_t i = 0; i < key->signals; i++)
		assert(key->places[i] < key->signals);
	for (enum sum sum = 0; sum < SUM_H; sum++)
		assert(key->first_place[sum] + key->points[sum].count <= key->signals);
	check_matrix(key);
	gpusched_zkey_free(key);
	return 0;
}
