// SPDX-License-Identifier: MIT
/* The batch of template/affine.h, for chords only. Each lane has its own chain of products. */
#include "curve/lanes_batch.h"

#ifdef __x86_64__
#include <string.h>
#include "common/util.h"
#include "field/lanes.h"
#include "field/montgomery.h"

struct batch {
	struct lane_field field;
	const struct group *group;
	const struct affine_addition *additions;
	size_t count;
};

struct coordinates {
	struct lanes c[2];
};

/* Eight additions. */
struct operands {
	void *out[LANES];
	const void *a[LANES];
	const void *b[LANES];
	unsigned int subtract_mask;
	struct coordinates a_x, b_x, run;
};

static void load(const struct batch *batch, struct coordinates *out, const void *const *points,
		 size_t offset)
{
	for (unsigned int i = 0; i < batch->group->degree; i++)
		lanes_load(&batch->field, &out->c[i], points,
			   offset + i * batch->group->coordinate_size / 2);
}

static void store(const struct batch *batch, void *const *points, size_t offset,
		  const struct coordinates *a)
{
	for (unsigned int i = 0; i < batch->group->degree; i++)
		lanes_store(&batch->field, points, offset + i * batch->group->coordinate_size / 2,
			    &a->c[i]);
}

static void sub(const struct batch *batch, struct coordinates *out, const struct coordinates *a,
		const struct coordinates *b)
{
	for (unsigned int i = 0; i < batch->group->degree; i++)
		lanes_sub(&batch->field, &out->c[i], &a->c[i], &b->c[i]);
}

static void mul(const struct batch *batch, struct coordinates *out, const struct coordinates *a,
		const struct coordinates *b)
{
	const struct lane_field *field = &batch->field;
	struct lanes low, high, a_sum, b_sum;

	if (batch->group->degree == 1) {
		lanes_mul(field, &out->c[0], &a->c[0], &b->c[0]);
		return;
	}
	lanes_add(field, &a_sum, &a->c[0], &a->c[1]);
	lanes_add(field, &b_sum, &b->c[0], &b->c[1]);
	lanes_mul(field, &low, &a->c[0], &b->c[0]);
	lanes_mul(field, &high, &a->c[1], &b->c[1]);
	lanes_mul(field, &a_sum, &a_sum, &b_sum);
	lanes_sub(field, &out->c[0], &low, &high);
	lanes_add(field, &low, &low, &high);
	lanes_sub(field, &out->c[1], &a_sum, &low);
}

static void invert(const struct batch *batch, struct coordinates *a)
{
	const struct lane_field *field = &batch->field;
	struct lanes norm, high;

	if (batch->group->degree == 1) {
		lanes_invert(field, &a->c[0]);
		return;
	}
	lanes_mul(field, &norm, &a->c[0], &a->c[0]);
	lanes_mul(field, &high, &a->c[1], &a->c[1]);
	lanes_add(field, &norm, &norm, &high);
	lanes_invert(field, &norm);
	lanes_mul(field, &a->c[0], &a->c[0], &norm);
	lanes_mul(field, &a->c[1], &a->c[1], &norm);
	lanes_negate(field, &a->c[1], (1 << LANES) - 1);
}

/* Lanes past the end repeat the last addition. */
static void load_operands(const struct batch *batch, size_t step, struct operands *operands)
{
	operands->subtract_mask = 0;
	for (size_t lane = 0; lane < LANES; lane++) {
		const struct affine_addition *addition =
			&batch->additions[min_size(step * LANES + lane, batch->count - 1)];

		operands->out[lane] = addition->out;
		operands->a[lane] = addition->a;
		operands->b[lane] = addition->b;
		operands->subtract_mask |= (unsigned int)addition->subtract << lane;
	}
	load(batch, &operands->a_x, operands->a, 0);
	load(batch, &operands->b_x, operands->b, 0);
	sub(batch, &operands->run, &operands->b_x, &operands->a_x);
}

static void add_chords(const struct batch *batch, const struct operands *operands,
		       const struct coordinates *inverse_run)
{
	const size_t y_offset = batch->group->coordinate_size;
	struct coordinates a_y, slope, x, y;

	load(batch, &a_y, operands->a, y_offset);
	load(batch, &slope, operands->b, y_offset);
	for (unsigned int i = 0; i < batch->group->degree; i++)
		lanes_negate(&batch->field, &slope.c[i], operands->subtract_mask);
	sub(batch, &slope, &slope, &a_y);
	mul(batch, &slope, &slope, inverse_run);
	mul(batch, &x, &slope, &slope);
	sub(batch, &x, &x, &operands->a_x);
	sub(batch, &x, &x, &operands->b_x);
	sub(batch, &y, &operands->a_x, &x);
	mul(batch, &y, &y, &slope);
	sub(batch, &y, &y, &a_y);
	store(batch, operands->out, 0, &x);
	store(batch, operands->out, y_offset, &y);
}

/* @scratch keeps the product before each step but the first. It is smaller than eight points. */
static void run(const struct batch *batch, char *scratch)
{
	const size_t steps = div_round_up(batch->count, LANES), degree = batch->group->degree;
	const size_t part_size = batch->field.digits * sizeof(__m512i);
	struct coordinates product, inverse;
	struct operands operands;

	load_operands(batch, 0, &operands);
	product = operands.run;
	for (size_t step = 1; step < steps; step++) {
		for (size_t i = 0; i < degree; i++, scratch += part_size)
			memcpy(scratch, &product.c[i], part_size);
		load_operands(batch, step, &operands);
		mul(batch, &product, &product, &operands.run);
	}
	invert(batch, &product);
	for (size_t step = steps - 1; step; step--) {
		for (size_t i = degree; i--;)
			memcpy(&inverse.c[i], scratch -= part_size, part_size);
		mul(batch, &inverse, &inverse, &product);
		mul(batch, &product, &product, &operands.run);
		add_chords(batch, &operands, &inverse);
		load_operands(batch, step - 1, &operands);
	}
	add_chords(batch, &operands, &product);
}

/* One limb of each x rules out infinity, doubling and cancelling. */
static bool is_ordinary(const struct affine_addition *addition)
{
	const uint64_t a = *(const uint64_t *)addition->a, b = *(const uint64_t *)addition->b;

	return a && b && a != b;
}

size_t add_batch_in_lanes(const struct group *group, struct affine_addition *additions,
			  size_t count, void *scratch)
{
	struct batch batch;
	size_t ordinary = 0;

	if (!cpu_has_ifma)
		return 0;
	while (ordinary < count) {
		struct affine_addition held = additions[ordinary];

		if (is_ordinary(&held)) {
			ordinary++;
		} else {
			additions[ordinary] = additions[--count];
			additions[count] = held;
		}
	}
	if (ordinary < LANES)
		return 0;
	batch = (struct batch){ .group = group, .additions = additions, .count = ordinary };
	lane_field_init(&batch.field, group->base_field);
	run(&batch, scratch);
	return ordinary;
}
#endif
