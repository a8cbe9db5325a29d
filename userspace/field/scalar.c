// SPDX-License-Identifier: MIT
/* The public calls on scalars. They copy, since callers' scalars need no alignment. */
#include <string.h>
#include "common/error.h"
#include "field/field.h"

typedef void unary_operation(const struct field *field, uint64_t *out, const uint64_t *a);
typedef void binary_operation(const struct field *field, uint64_t *out, const uint64_t *a,
			      const uint64_t *b);

static int load(enum gpusched_curve curve, const void *scalar, const struct field **field,
		uint64_t *limbs)
{
	int error = find_scalar_field(curve, field);

	if (error)
		return error;
	if (!scalar)
		return fail(EINVAL, "a scalar is NULL");
	memcpy(limbs, scalar, GPUSCHED_SCALAR_SIZE);
	if (!field_in_range(*field, limbs))
		return fail(ERANGE, "the scalar is not under r, the order of the group");
	return 0;
}

static int store(void *scalar, const uint64_t *limbs)
{
	if (!scalar)
		return fail(EINVAL, "the place for the resulting scalar is NULL");
	memcpy(scalar, limbs, GPUSCHED_SCALAR_SIZE);
	return 0;
}

static int convert(enum gpusched_curve curve, unary_operation *operation, const char *from,
		   size_t count, char *to)
{
	const struct field *field;
	int error = find_scalar_field(curve, &field);

	if (error)
		return error;
	if (count && (!from || !to))
		return fail(EINVAL, "an array of scalars is NULL");
	for (size_t i = 0; i < count; i++) {
		uint64_t limbs[SCALAR_LIMBS];

		memcpy(limbs, from + i * sizeof(limbs), sizeof(limbs));
		operation(field, limbs, limbs);
		memcpy(to + i * sizeof(limbs), limbs, sizeof(limbs));
	}
	return 0;
}

static int combine(enum gpusched_curve curve, binary_operation *operation, const void *a,
		   const void *b, void *result)
{
	uint64_t left[SCALAR_LIMBS], right[SCALAR_LIMBS];
	const struct field *field;
	int error = load(curve, a, &field, left);

	if (!error)
		error = load(curve, b, &field, right);
	if (error)
		return error;
	operation(field, left, left, right);
	return store(result, left);
}

int gpusched_scalar_modulus(enum gpusched_curve curve, void *modulus)
{
	const struct field *field;
	int error = find_scalar_field(curve, &field);

	return error ? error : store(modulus, field->modulus);
}

int gpusched_scalar_check(enum gpusched_curve curve, const void *scalar)
{
	uint64_t limbs[SCALAR_LIMBS];
	const struct field *field;

	return load(curve, scalar, &field, limbs);
}

int gpusched_scalars_to_montgomery(enum gpusched_curve curve, const void *canonical, size_t count,
				   void *montgomery)
{
	return convert(curve, field_to_montgomery, canonical, count, montgomery);
}

int gpusched_scalars_from_montgomery(enum gpusched_curve curve, const void *montgomery,
				     size_t count, void *canonical)
{
	return convert(curve, field_from_montgomery, montgomery, count, canonical);
}

int gpusched_scalar_add(enum gpusched_curve curve, const void *a, const void *b, void *sum)
{
	return combine(curve, field_add, a, b, sum);
}

int gpusched_scalar_subtract(enum gpusched_curve curve, const void *a, const void *b,
			     void *difference)
{
	return combine(curve, field_sub, a, b, difference);
}

int gpusched_scalar_multiply(enum gpusched_curve curve, const void *a, const void *b, void *product)
{
	return combine(curve, field_mul, a, b, product);
}

int gpusched_scalar_power(enum gpusched_curve curve, const void *base, uint64_t exponent,
			  void *power)
{
	uint64_t limbs[SCALAR_LIMBS];
	const struct field *field;
	int error = load(curve, base, &field, limbs);

	if (error)
		return error;
	field_pow(field, limbs, limbs, exponent);
	return store(power, limbs);
}

int gpusched_scalar_invert(enum gpusched_curve curve, const void *scalar, void *inverse)
{
	uint64_t limbs[SCALAR_LIMBS];
	const struct field *field;
	int error = load(curve, scalar, &field, limbs);

	if (error)
		return error;
	if (field_is_zero(field, limbs))
		return fail(EDOM, "zero has no inverse");
	field_inverse(field, limbs, limbs);
	return store(inverse, limbs);
}

int gpusched_scalar_root_of_unity(enum gpusched_curve curve, uint32_t log_size, void *root)
{
	uint64_t limbs[SCALAR_LIMBS];
	const struct field *field;
	int error = find_scalar_field(curve, &field);

	if (error)
		return error;
	if (log_size > field->two_adicity)
		return fail(EINVAL,
			    "the field has no root of unity of order 2^%u: the most is 2^%u",
			    log_size, field->two_adicity);
	field_root_of_unity(field, limbs, log_size);
	return store(root, limbs);
}
