// SPDX-License-Identifier: MIT
/* The innermost loops of a CPU device. They agree with kernels/array/elements.cuh. */
#include <math.h>
#include <string.h>
#include "array/cpu.h"
#include "field/montgomery.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH(T, step, expression)                                                                  \
	case step:                                                                                 \
		for (size_t i = 0; i < row.count; i++) {                                           \
			const T a = ((const T *)row.inputs[0])[i * row.strides[0]];                \
			const T b = ((const T *)row.inputs[1])[i * row.strides[1]];                \
			const T c = ((const T *)row.inputs[2])[i * row.strides[2]];                \
                                                                                                   \
			(void)b, (void)c;                                                          \
			((T *)row.result)[i * row.result_stride] = (expression);                   \
		}                                                                                  \
		break

/* Integers add and multiply as @T, which is unsigned so that they wrap, and compare as @S. */
#define NUMBER_ROWS(name, T, S, is_nan, absolute, quotient, fused)                                 \
	static void name##_row(enum array_step step, struct row row)                               \
	{                                                                                          \
		switch (step) {                                                                    \
			EACH(T, STEP_COPY, a);                                                     \
			EACH(T, STEP_NEGATE, -a);                                                  \
			EACH(T, STEP_ABSOLUTE, absolute);                                          \
			EACH(T, STEP_ADD, a + b);                                                  \
			EACH(T, STEP_SUBTRACT, a - b);                                             \
			EACH(T, STEP_MULTIPLY, (a * b));                                           \
			EACH(T, STEP_DIVIDE, quotient);                                            \
			EACH(T, STEP_MINIMUM, (S)a < (S)b || is_nan ? a : b);                      \
			EACH(T, STEP_MAXIMUM, (S)a > (S)b || is_nan ? a : b);                      \
			EACH(T, STEP_MULTIPLY_SUBTRACT, fused);                                    \
		}                                                                                  \
	}                                                                                          \
	static void name##_accumulate(void *sums, const void *factor, const void *terms,           \
				      size_t count)                                                \
	{                                                                                          \
		const T scale = *(const T *)factor;                                                \
                                                                                                   \
		for (size_t i = 0; i < count; i++)                                                 \
			((T *)sums)[i] += scale * ((const T *)terms)[i];                           \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

static uint64_t divide_down(int64_t a, int64_t b)
{
	if (b == 0 || b == -1)
		return (uint64_t)a * (uint64_t)b;
	return a / b - (a % b && (a < 0) != (b < 0));
}

/* clang-format off */
NUMBER_ROWS(float32, float, float, isnan(a), fabsf(a), a / b, fmaf(a, b, -c))
NUMBER_ROWS(float64, double, double, isnan(a), fabs(a), a / b, fma(a, b, -c))
NUMBER_ROWS(int32, uint32_t, int32_t, false, a >> 31 ? -a : a,
	    divide_down((int32_t)a, (int32_t)b), a * b - c)
NUMBER_ROWS(int64, uint64_t, int64_t, false, a >> 63 ? -a : a, divide_down(a, b), a * b - c)

static const struct {
	void (*row)(enum array_step step, struct row row);
	void (*accumulate)(void *sums, const void *factor, const void *terms, size_t count);
} numbers[] = {
	[GPUSCHED_FLOAT32] = { float32_row, float32_accumulate },
	[GPUSCHED_FLOAT64] = { float64_row, float64_accumulate },
	[GPUSCHED_INT32] = { int32_row, int32_accumulate },
	[GPUSCHED_INT64] = { int64_row, int64_accumulate },
};
/* clang-format on */

static void field_step(const struct field *field, enum array_step step, uint64_t *result,
		       const uint64_t *const *inputs)
{
	uint64_t product[SCALAR_LIMBS];

	switch (step) {
	case STEP_NEGATE:
		field_neg(field, result, inputs[0]);
		break;
	case STEP_ADD:
		mont_add(result, inputs[0], inputs[1], field, SCALAR_LIMBS);
		break;
	case STEP_SUBTRACT:
		mont_sub(result, inputs[0], inputs[1], field, SCALAR_LIMBS);
		break;
	case STEP_MULTIPLY:
		mont_mul(result, inputs[0], inputs[1], field, SCALAR_LIMBS);
		break;
	case STEP_MULTIPLY_SUBTRACT:
		mont_mul(product, inputs[0], inputs[1], field, SCALAR_LIMBS);
		mont_sub(result, product, inputs[2], field, SCALAR_LIMBS);
		break;
	default:
		memmove(result, inputs[0], GPUSCHED_SCALAR_SIZE);
	}
}

void cpu_row(const struct element_type *type, enum array_step step, const struct row *row)
{
	if (!type->field) {
		numbers[type->id].row(step, *row);
		return;
	}
	for (size_t limb = 0; limb < row->count * SCALAR_LIMBS; limb += SCALAR_LIMBS) {
		const uint64_t *inputs[ARRAY_INPUTS];

		for (size_t i = 0; i < ARRAY_INPUTS; i++)
			inputs[i] = (const uint64_t *)row->inputs[i] + limb * row->strides[i];
		field_step(type->field, step, (uint64_t *)row->result + limb * row->result_stride,
			   inputs);
	}
}

void cpu_row_accumulate(const struct element_type *type, void *sums, const void *factor,
			const void *terms, size_t count)
{
	if (!type->field) {
		numbers[type->id].accumulate(sums, factor, terms, count);
		return;
	}
	for (size_t limb = 0; limb < count * SCALAR_LIMBS; limb += SCALAR_LIMBS) {
		uint64_t product[SCALAR_LIMBS], *sum = (uint64_t *)sums + limb;

		mont_mul(product, factor, (const uint64_t *)terms + limb, type->field,
			 SCALAR_LIMBS);
		mont_add(sum, sum, product, type->field, SCALAR_LIMBS);
	}
}
