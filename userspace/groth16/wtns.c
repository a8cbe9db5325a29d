// SPDX-License-Identifier: MIT
/* Reading a .wtns file. No message shows a value, since they are secret. */
#include "common/error.h"
#include "groth16/zkey.h"

#define WTNS_HEADER 1
#define WTNS_VALUES 2

static int check_header(const struct gpusched_zkey *key, const struct container *file)
{
	enum gpusched_curve curve;
	struct span header;
	uint32_t count;
	int error = container_section(file, WTNS_HEADER, "header", &header);

	if (error)
		return error;
	curve = take_scalar_modulus(&header);
	count = take_u32(&header);
	if (header.overrun || header.size)
		return fail(EINVAL, "section %d (header) is too %s", WTNS_HEADER,
			    header.overrun ? "short" : "long");
	if (curve != key->curve)
		return fail(EINVAL, "wrong curve: the witness is for %s, but the key is for %s",
			    curve ? curve_name(curve) : "an unknown field", curve_name(key->curve));
	if (count != key->signals)
		return fail(EINVAL,
			    "wrong length: the witness has %u values, but the key needs %zu", count,
			    key->signals);
	return 0;
}

static int check_values(const struct gpusched_zkey *key, const unsigned char *values)
{
	static const unsigned char one[GPUSCHED_SCALAR_SIZE] = { 1 };
	const struct field *field = scalar_field(key->curve);
	uint64_t value[SCALAR_LIMBS];
	size_t i = 0;

	if (memcmp(values, one, sizeof(one)) != 0)
		return fail(EINVAL, "the witness's first value is not 1");
	for (; i < key->signals; i++) {
		memcpy(value, values + i * sizeof(value), sizeof(value));
		if (!field_in_range(field, value))
			break;
	}
	explicit_bzero(value, sizeof(value));
	return i < key->signals ? fail(EINVAL, "the witness's value %zu is not under r", i) : 0;
}

int gpusched_wtns_parse(const struct gpusched_zkey *key, const void *bytes, size_t size,
			const void **witness)
{
	struct container file;
	struct span values;
	int error;

	if (!key || !witness)
		return fail(EINVAL, "the %s is NULL", key ? "place for the witness" : "key");
	*witness = NULL;
	error = container_open(&file, bytes, size, "wtns");
	if (!error)
		error = check_header(key, &file);
	if (!error)
		error = container_array(&file, WTNS_VALUES, "values", key->signals,
					GPUSCHED_SCALAR_SIZE, &values);
	if (!error)
		error = check_values(key, values.bytes);
	if (!error)
		*witness = values.bytes;
	return error;
}
