// SPDX-License-Identifier: MIT
/* The two long loops of a set-up whose trapdoor is known. */
#include <stdlib.h>
#include "circuit.h"
#include "common/util.h"
#include "runtime/work.h"

#define VALUES_IN_TASK ((size_t)256)
#define BYTE_VALUES 256

struct basis {
	const struct made_key *made;
	struct value root;
	struct value factor; /* (tau^n - 1) / n */
	size_t first;
	size_t step;
	size_t count;
	struct value *values;
};

/* The polynomial that is 1 at the root's power x is factor * x / (tau - x). */
static void evaluate_basis(void *context, size_t task)
{
	const struct basis *basis = context;
	const struct field *field = basis->made->field;
	const size_t start = task * VALUES_IN_TASK;
	struct value x, stride;

	field_pow(field, x.limbs, basis->root.limbs, basis->first + start * basis->step);
	field_pow(field, stride.limbs, basis->root.limbs, basis->step);
	for (size_t i = start; i < min_size(start + VALUES_IN_TASK, basis->count); i++) {
		basis->values[i] =
			times(field, times(field, basis->factor, x),
			      inverse(field, minus(field, basis->made->trapdoor.tau, x)));
		x = times(field, x, stride);
	}
}

struct value *lagrange_values(const struct made_key *made, unsigned int log_size, size_t first,
			      size_t step)
{
	const struct field *field = made->field;
	const size_t size = (size_t)1 << log_size;
	struct basis basis = { .made = made, .first = first, .step = step, .count = size / step };

	snarkjs_root(field, basis.root.limbs, log_size);
	field_pow(field, basis.factor.limbs, made->trapdoor.tau.limbs, size);
	basis.factor = times(field, minus(field, basis.factor, integer(field, 1)),
			     inverse(field, integer(field, size)));
	basis.values = zeroed(basis.count, sizeof(*basis.values));
	stream_parallel(made->stream, div_round_up(basis.count, VALUES_IN_TASK), evaluate_basis,
			&basis);
	return basis.values;
}

struct multiples {
	const struct group *group;
	struct any_affine (*table)[BYTE_VALUES]; /* for each byte of a scalar */
	const struct value *values;
	size_t count;
	char *points;
};

static void fill_table_row(void *context, size_t byte)
{
	const struct multiples *multiples = context;
	const struct group *group = multiples->group;
	struct any_affine *row = multiples->table[byte];
	struct value unit = { 0 };
	struct any_xyzz sum;

	((unsigned char *)&unit)[byte] = 1;
	group->multiply(&sum, group->generator, unit.limbs);
	for (int digit = 1; digit < BYTE_VALUES; digit++) {
		group->to_affine(&row[digit], &sum);
		group->add_affine(&sum, &row[1]);
	}
}

static void add_table_entries(void *context, size_t task)
{
	const struct multiples *multiples = context;
	const struct group *group = multiples->group;
	const size_t start = task * VALUES_IN_TASK;
	const size_t count = min_size(VALUES_IN_TASK, multiples->count - start);
	struct affine_addition additions[VALUES_IN_TASK];
	struct any_affine scratch[VALUES_IN_TASK];
	struct value scalars[VALUES_IN_TASK];

	for (size_t i = 0; i < count; i++)
		scalars[i] = canonical(group->scalar_field, multiples->values[start + i]);
	for (size_t byte = 0; byte < sizeof(*scalars); byte++) {
		for (size_t i = 0; i < count; i++) {
			char *point = multiples->points + (start + i) * group->affine_size;
			unsigned char digit = ((unsigned char *)&scalars[i])[byte];

			additions[i] = (struct affine_addition){
				.out = point, .a = point, .b = &multiples->table[byte][digit]
			};
		}
		group->add_batch(additions, count, scratch);
	}
}

void put_multiples(FILE *out, const struct made_key *made, enum gpusched_group id,
		   const struct value *values, size_t count)
{
	/* Made once for each group. */
	static struct any_affine(*tables[GPUSCHED_BN254 + 1][GPUSCHED_G2 + 1])[BYTE_VALUES];
	const struct group *group = curve_group(made->curve, id);
	struct multiples multiples = {
		.group = group,
		.table = tables[made->curve][id],
		.values = values,
		.count = count,
		.points = zeroed(count, group->affine_size),
	};

	if (!multiples.table) {
		multiples.table = zeroed(sizeof(*values), sizeof(*multiples.table));
		stream_parallel(made->stream, sizeof(*values), fill_table_row, &multiples);
		tables[made->curve][id] = multiples.table;
	}
	stream_parallel(made->stream, div_round_up(count, VALUES_IN_TASK), add_table_entries,
			&multiples);
	fwrite(multiples.points, group->affine_size, count, out);
	free(multiples.points);
}
