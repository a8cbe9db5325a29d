// SPDX-License-Identifier: MIT
/* Powers by doubling: what a chunk has so far, times one constant, gives as much again. */
#include "array/array.h"

struct series {
	struct array_element base;
	struct array_element first;
};

static int extend(const struct element_type *type, const struct part *part, uint64_t filled,
		  uint64_t count, const struct array_element *factor)
{
	struct box run = box_whole(1, &count);
	struct view result = { .part = part, .offset = filled, .strides = { 1 } };
	struct view inputs[] = { { .part = part, .strides = { 1 } }, { .scalar = factor } };

	return step_run(type, STEP_MULTIPLY, &run, &result, inputs, ARRAY_SIZE(inputs));
}

static int fill_chunk(const struct gpusched_array *array, size_t index, const void *context)
{
	const struct series *series = context;
	const struct part *part = &array->parts[index];
	const struct field *field = array->type->field;
	struct view exponents = part_view(&(struct part){ .box = array->map->whole }, &part->box);
	struct box corner = box_slab(&part->box, 1, 0);
	struct array_element factor;
	uint64_t inner = 1;
	int err;

	field_pow(field, factor.words, series->base.words, exponents.offset);
	field_mul(field, factor.words, factor.words, series->first.words);
	err = step_fill(array->type, part, &corner, &factor);
	for (unsigned int axis = part->box.axes; axis--;) {
		uint64_t length = part->box.ranges[axis].count;

		field_pow(field, factor.words, series->base.words, exponents.strides[axis]);
		for (uint64_t done = 1; !err && done < length; done *= 2) {
			err = extend(array->type, part, done * inner,
				     min_size(done, length - done) * inner, &factor);
			field_sqr(field, factor.words, factor.words);
		}
		inner *= length;
	}
	return err;
}

int gpusched_array_powers(struct gpusched_array *result, const void *base, const void *first)
{
	struct series series;
	int err;

	if (!result || !base)
		return fail(EINVAL, "the %s is NULL", result ? "base" : "result");
	if (!result->type->field)
		return fail(EINVAL, "powers are not defined for %s", result->type->name);
	series.base = type_element(result->type, base);
	series.first = type_element(result->type, first ?: result->type->field->one);
	err = type_check_scalar(result->type, &series.base, "the base")
		      ?: type_check_scalar(result->type, &series.first, "the first element");
	return err ? err : array_rewrite(result, GPUSCHED_REPLICA, fill_chunk, &series);
}
