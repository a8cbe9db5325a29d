// SPDX-License-Identifier: MIT
/* The built-in element-wise operations. */
#include "array/array.h"

enum domain {
	ANY_TYPE,
	NUMBERS,
	FIELDS
};

static const struct operation {
	const char *name;
	size_t operands;
	enum array_step step;
	enum domain domain;
} operations[] = {
	[GPUSCHED_COPY] = { "copy", 1, STEP_COPY, ANY_TYPE },
	[GPUSCHED_NEGATE] = { "negate", 1, STEP_NEGATE, ANY_TYPE },
	[GPUSCHED_ABSOLUTE] = { "absolute", 1, STEP_ABSOLUTE, NUMBERS },
	[GPUSCHED_ADD] = { "add", 2, STEP_ADD, ANY_TYPE },
	[GPUSCHED_SUBTRACT] = { "subtract", 2, STEP_SUBTRACT, ANY_TYPE },
	[GPUSCHED_MULTIPLY] = { "multiply", 2, STEP_MULTIPLY, ANY_TYPE },
	[GPUSCHED_DIVIDE] = { "divide", 2, STEP_DIVIDE, ANY_TYPE },
	[GPUSCHED_MINIMUM] = { "minimum", 2, STEP_MINIMUM, NUMBERS },
	[GPUSCHED_MAXIMUM] = { "maximum", 2, STEP_MAXIMUM, NUMBERS },
	[GPUSCHED_MULTIPLY_SUBTRACT] = { "multiply-subtract", 3, STEP_MULTIPLY_SUBTRACT, ANY_TYPE },
	[GPUSCHED_INVERT] = { "invert", 1, STEP_COPY, FIELDS },
	[GPUSCHED_TO_MONTGOMERY] = { "to-Montgomery", 1, STEP_MULTIPLY, FIELDS },
	[GPUSCHED_FROM_MONTGOMERY] = { "from-Montgomery", 1, STEP_MULTIPLY, FIELDS },
};

static int check_operand(const struct gpusched_array *result,
			 const struct gpusched_operand *operand, size_t number, bool any_integer)
{
	const struct element_type *type = result->type;

	if (!operand->array == !operand->scalar)
		return fail(EINVAL, "operand %zu must be either an array or a scalar", number);
	if (operand->scalar)
		return any_integer ? 0
				   : type_check_scalar(type, operand->scalar, "a scalar operand");
	if (operand->array->type != type)
		return fail(EINVAL, "operand %zu holds %s, but the result holds %s", number,
			    operand->array->type->name, type->name);
	return array_check_broadcast(operand->array, number, result->map);
}

static int check_call(const struct gpusched_array *result, enum gpusched_operation id,
		      const struct gpusched_operand *operands, size_t count)
{
	const struct operation *operation;
	int err = 0;

	if (!result || !operands)
		return fail(EINVAL, "the %s NULL", result ? "operands are" : "result is");
	if ((size_t)id >= ARRAY_SIZE(operations))
		return fail(EINVAL, "there is no operation %d", id);
	operation = &operations[id];
	if (count != operation->operands)
		return fail(EINVAL, "%s takes %zu operands, not %zu", operation->name,
			    operation->operands, count);
	if (operation->domain == (result->type->field ? NUMBERS : FIELDS))
		return fail(EINVAL, "%s is not defined for %s", operation->name,
			    result->type->name);
	for (size_t i = 0; !err && i < count; i++)
		err = check_operand(result, &operands[i], i, id == GPUSCHED_TO_MONTGOMERY);
	return err;
}

struct computation {
	enum gpusched_operation id;
	const struct gpusched_operand *operands;
	size_t count;
	struct gathered gathered[ARRAY_INPUTS];
};

static int compute_chunk(const struct gpusched_array *array, size_t index, const void *context)
{
	const struct computation *work = context;
	const struct part *part = &array->parts[index];
	struct view result = part_view(part, &part->box), inputs[ARRAY_INPUTS] = { 0 };
	int err;

	for (size_t i = 0; i < work->count; i++) {
		inputs[i].scalar = work->operands[i].scalar;
		if (work->operands[i].array)
			inputs[i] = work->gathered[i].views[index];
	}
	if (work->id == GPUSCHED_INVERT && inputs->part && view_is_packed(inputs, &part->box))
		return part_invert(array->type, part, inputs);
	err = step_run(array->type, operations[work->id].step, &part->box, &result, inputs,
		       work->count);
	if (!err && work->id == GPUSCHED_INVERT)
		err = part_invert(array->type, part, &result);
	return err;
}

static int compute_parts(struct gpusched_array *result, enum gpusched_operation id,
			 const struct gpusched_operand *operands, size_t count)
{
	struct computation work = { .id = id, .operands = operands, .count = count };
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		if (operands[i].array)
			err = array_align(operands[i].array, result->map, &work.gathered[i]);
	if (!err)
		err = array_rewrite(result, GPUSCHED_REPLICA, compute_chunk, &work);
	for (size_t i = 0; i < count; i++)
		gathered_free(&work.gathered[i]);
	return err;
}

/* The divisor is inverted where it lies, before it is broadcast. */
static int divide_in_field(struct gpusched_array *result, const struct gpusched_operand *operands)
{
	const struct gpusched_array *divisor = operands[1].array;
	struct gpusched_operand factors[2] = { operands[0] };
	struct gpusched_array *inverses = NULL;
	struct array_element inverse;
	int err = 0;

	if (divisor) {
		err = gpusched_array_create(divisor->map, divisor->type->id, &inverses)
			      ?: compute_parts(inverses, GPUSCHED_INVERT, &operands[1], 1);
		factors[1].array = inverses;
	} else {
		inverse = type_element(result->type, operands[1].scalar);
		field_inverse(result->type->field, inverse.words, inverse.words);
		factors[1].scalar = &inverse;
	}
	if (!err)
		err = compute_parts(result, GPUSCHED_MULTIPLY, factors, 2);
	gpusched_array_free(inverses);
	return err;
}

/* Only a product's first factor must be under the modulus. */
static int change_form(struct gpusched_array *result, enum gpusched_operation id,
		       const struct gpusched_operand *operand)
{
	static const uint64_t one[SCALAR_LIMBS] = { 1 };
	struct gpusched_operand factors[] = {
		{ .scalar = id == GPUSCHED_TO_MONTGOMERY ? result->type->field->r_squared : one },
		*operand,
	};

	return compute_parts(result, id, factors, 2);
}

int gpusched_array_compute(struct gpusched_array *result, enum gpusched_operation operation,
			   const struct gpusched_operand *operands, size_t count)
{
	const struct gpusched_array *first;
	int err = check_call(result, operation, operands, count);

	if (err)
		return err;
	first = operands[0].array;
	if (operation == GPUSCHED_COPY && first && first->storage != result->storage &&
	    box_same_counts(&first->map->whole, &result->map->whole)) {
		result->storage->mode = GPUSCHED_REPLICA;
		return array_fetch(first, result->parts, result->map->count);
	}
	if (operation == GPUSCHED_DIVIDE && result->type->field)
		return divide_in_field(result, operands);
	if (operation == GPUSCHED_TO_MONTGOMERY || operation == GPUSCHED_FROM_MONTGOMERY)
		return change_form(result, operation, operands);
	return compute_parts(result, operation, operands, count);
}
