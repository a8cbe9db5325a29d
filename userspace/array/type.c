// SPDX-License-Identifier: MIT
#include "array/type.h"
#include <math.h>
#include <string.h>
#include "common/error.h"
#include "common/util.h"

#define KERNELS(suffix)                                                                            \
	{                                                                                          \
		[KERNEL_DENSE] = ("array_dense_" suffix), [KERNEL_WIDE] = ("array_wide_" suffix),  \
		[KERNEL_NARROW] = ("array_narrow_" suffix),                                        \
		[KERNEL_REDUCE_WIDE] = ("array_reduce_wide_" suffix),                              \
		[KERNEL_REDUCE_NARROW] = ("array_reduce_narrow_" suffix),                          \
		[KERNEL_TOTALS] = ("array_totals_" suffix),                                        \
		[KERNEL_INVERT] = ("array_invert_" suffix),                                        \
		[KERNEL_MATMUL] = ("array_matmul_" suffix),                                        \
	}

static const struct element_type types[] = {
	{ GPUSCHED_FLOAT32, "float32", 4, true, NULL, KERNELS("float32") },
	{ GPUSCHED_FLOAT64, "float64", 8, true, NULL, KERNELS("float64") },
	{ GPUSCHED_INT32, "int32", 4, false, NULL, KERNELS("int32") },
	{ GPUSCHED_INT64, "int64", 8, false, NULL, KERNELS("int64") },
	{ GPUSCHED_BLS12_381_FR, "BLS12-381 scalars", 32, false, &bls12_381_fr,
	  KERNELS("bls12_381") },
	{ GPUSCHED_BN254_FR, "BN254 scalars", 32, false, &bn254_fr, KERNELS("bn254") },
};

int type_find(enum gpusched_type id, const struct element_type **type)
{
	size_t index = (size_t)id - GPUSCHED_FLOAT32;

	if (index >= ARRAY_SIZE(types))
		return fail(EINVAL, "there is no element type %d", id);
	*type = &types[index];
	return 0;
}

size_t gpusched_type_size(enum gpusched_type type)
{
	const struct element_type *found;

	return type_find(type, &found) ? 0 : found->size;
}

struct array_element type_element(const struct element_type *type, const void *value)
{
	struct array_element element;

	for (size_t at = 0; at < sizeof(element); at += type->size)
		memcpy((char *)&element + at, value, type->size);
	return element;
}

int type_check_scalar(const struct element_type *type, const void *value, const char *role)
{
	struct array_element element = type_element(type, value);

	if (type->field && !field_in_range(type->field, element.words))
		return fail(EINVAL, "%s is not under the modulus of %s", role, type->name);
	return 0;
}

int mode_check(const struct element_type *type, enum gpusched_mode mode)
{
	if ((unsigned int)mode > GPUSCHED_MAX)
		return fail(EINVAL, "there is no mode %d", mode);
	if (type->field && (mode == GPUSCHED_MIN || mode == GPUSCHED_MAX))
		return fail(EINVAL, "%s have no order, and so no %s", type->name,
			    mode == GPUSCHED_MIN ? "min" : "max");
	return 0;
}

enum array_step mode_step(enum gpusched_mode mode)
{
	static const enum array_step steps[] = {
		[GPUSCHED_REPLICA] = STEP_COPY,	 [GPUSCHED_SUM] = STEP_ADD,
		[GPUSCHED_PROD] = STEP_MULTIPLY, [GPUSCHED_MIN] = STEP_MINIMUM,
		[GPUSCHED_MAX] = STEP_MAXIMUM,
	};

	return steps[mode];
}

struct array_element mode_identity(const struct element_type *type, enum gpusched_mode mode)
{
	/* Adding -0, unlike +0, changes no float. */
	static const double floats[] = { 0, -0.0, 1, INFINITY, -INFINITY };
	static const int32_t shorts[] = { 0, 0, 1, INT32_MAX, INT32_MIN };
	static const int64_t longs[] = { 0, 0, 1, INT64_MAX, INT64_MIN };
	static const struct array_element zero;

	switch (type->id) {
	case GPUSCHED_FLOAT32:
		return type_element(type, &(float){ floats[mode] });
	case GPUSCHED_FLOAT64:
		return type_element(type, &floats[mode]);
	case GPUSCHED_INT32:
		return type_element(type, &shorts[mode]);
	case GPUSCHED_INT64:
		return type_element(type, &longs[mode]);
	default:
		return mode == GPUSCHED_PROD ? type_element(type, type->field->one) : zero;
	}
}
