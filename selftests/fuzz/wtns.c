// SPDX-License-Identifier: MIT
/* A witness that is accepted must lie within the file, and be under r. */
#include <assert.h>
#include <errno.h>
#include "groth16/zkey.h"

/* As many as the seeds have. */
#define SIGNALS 4

static void parse(enum gpusched_curve curve, const uint8_t *data, size_t size)
{
	const struct gpusched_zkey key = { .curve = curve, .signals = SIGNALS };
	const void *witness;
	const uint8_t *value;
	int error = gpusched_wtns_parse(&key, data, size, &witness);

	if (error) {
		assert(error == -EINVAL && !witness);
		return;
	}
	value = witness;
	for (int i = 0; i < SIGNALS; i++, value += GPUSCHED_SCALAR_SIZE) {
		assert(value > data && value + GPUSCHED_SCALAR_SIZE <= data + size);
		assert(!gpusched_scalar_check(curve, value));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	parse(GPUSCHED_BN254, data, size);
	parse(GPUSCHED_BLS12_381, data, size);
	return 0;
}
