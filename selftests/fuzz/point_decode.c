// SPDX-License-Identifier: MIT
/* The first byte picks a group. What decodes must be a member, and encode as the same bytes. */
#include <assert.h>
#include <errno.h>
#include <gpusched/curve.h>
#include <string.h>

static void check_order(enum gpusched_curve curve, enum gpusched_group group, const void *point)
{
	static const unsigned char infinity[GPUSCHED_MAX_POINT_SIZE];
	unsigned char r[GPUSCHED_SCALAR_SIZE], product[GPUSCHED_MAX_POINT_SIZE];
	int error = gpusched_scalar_modulus(curve, r);

	if (!error)
		error = gpusched_point_multiply(curve, group, point, r, product);
	assert(!error && !memcmp(product, infinity, gpusched_point_size(curve, group)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned char point[GPUSCHED_MAX_POINT_SIZE], again[GPUSCHED_MAX_POINT_SIZE];
	enum gpusched_curve curve;
	enum gpusched_group group;
	int result;

	if (!size--)
		return 0;
	curve = data[0] & 2 ? GPUSCHED_BN254 : GPUSCHED_BLS12_381;
	group = data[0] & 1 ? GPUSCHED_G2 : GPUSCHED_G1;
	result = gpusched_point_decode(curve, group, ++data, size, point);
	if (result) {
		assert(result == -EINVAL && *gpusched_last_error());
		return 0;
	}
	check_order(curve, group, point);
	result = gpusched_point_encode(
		curve, group, point,
		size == gpusched_point_size(curve, group) ? GPUSCHED_ENCODE_UNCOMPRESSED : 0,
		again);
	assert(result == (int)size && !memcmp(again, data, size));
	return 0;
}
