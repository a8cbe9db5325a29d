// SPDX-License-Identifier: MIT
/* gpusched's reader of points and scalars. The first byte chooses the format. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include "gpusched/input/input.h"

/* Subgroup checks are slow, and many of them reach no more code than a few. */
#define MAX_POINTS 4

static void assert_members(const struct input *input)
{
	const struct input_format *format = &input->format;

	for (size_t i = 0; i < input->count; i++) {
		const char *value = input->values + i * input->stride;

		assert(format->group ? !gpusched_point_check(format->curve, format->group, value)
				     : !gpusched_scalar_check(format->curve, value));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { .source.name = "fuzzed" };
	int error;

	if (!size--)
		return 0;
	input.format = (struct input_format){
		.curve = GPUSCHED_BLS12_381 + data[0] % 2,
		.group = data[0] / 2 % 3,
		.radix = data[0] / 6 % 3,
		.raw = data[0] / 18 == 1,
		.threads = 1,
	};
	input.source.bytes = memcpy(malloc(size), data + 1, size);
	input.source.size = size;

	error = input_parse(&input);
	if (!error && (!input.format.group || input.count <= MAX_POINTS)) {
		error = input_check(&input);
		if (!error)
			assert_members(&input);
	}
	assert(!error || !strncmp(gpusched_last_error(), "fuzzed: ", 8));
	assert(!error || input.format.raw || !strncmp(gpusched_last_error(), "fuzzed: line ", 13));
	input_close(&input);
	return 0;
}
