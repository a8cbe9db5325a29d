// SPDX-License-Identifier: MIT
/* Each constraint defines the next signal, as a product of two sums of earlier ones. */
#include "circuit.h"

#include <err.h>
#include <stdlib.h>

#define TERMS_IN_ROW 2
#define TERMS_IN_LONG_ROW 100
#define LONG_ROW_PERIOD 250
/* Among bits, the signals that are uniform, such as the input. */
#define UNIFORM_PERIOD 10

struct builder {
	struct circuit *circuit;
	const struct field *field;
	const struct value *lagrange;
	FILE *out;
	unsigned short random[3];
	struct value coefficient;
};

void *zeroed(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		errx(1, "out of memory");
	return memory;
}

FILE *file_start(struct made_file *file)
{
	FILE *out = open_memstream(&file->bytes, &file->size);

	if (!out)
		errx(1, "out of memory");
	return out;
}

void file_end(FILE *out)
{
	if (ferror(out) || fclose(out))
		errx(1, "out of memory");
}

/* Gives the term's value. */
static struct value add_term(struct builder *builder, uint32_t matrix, size_t row, size_t signal,
			     struct value coefficient)
{
	const struct field *field = builder->field;
	struct value *column = &builder->circuit->columns[matrix][signal];
	struct value stored;

	*column = plus(field, *column, times(field, coefficient, builder->lagrange[row]));
	field_to_montgomery(field, stored.limbs, coefficient.limbs);
	put_u32(builder->out, matrix);
	put_u32(builder->out, row);
	put_u32(builder->out, signal);
	fwrite(&stored, sizeof(stored), 1, builder->out);
	return times(field, coefficient, builder->circuit->witness[signal]);
}

static size_t earlier_signal(struct builder *builder, size_t row)
{
	return nrand48(builder->random) % (row + MADE_INPUTS);
}

static struct value add_uniform_sum(struct builder *builder, uint32_t matrix, size_t row)
{
	const bool is_long = row % LONG_ROW_PERIOD == UNIFORM_PERIOD - 1 && !matrix;
	const struct field *field = builder->field;
	struct value sum = { 0 };

	for (int i = 0; i < (is_long ? TERMS_IN_LONG_ROW : TERMS_IN_ROW); i++) {
		size_t signal = i ? earlier_signal(builder, row) : 1;

		builder->coefficient =
			times(field, builder->coefficient, builder->circuit->made->trapdoor.gamma);
		sum = plus(field, sum,
			   add_term(builder, matrix, row, signal, builder->coefficient));
	}
	return sum;
}

/* Products of these are NOR gates, which keep a mix of zeros and ones. */
static struct value add_negated_bit(struct builder *builder, uint32_t matrix, size_t row)
{
	const struct field *field = builder->field;
	const struct value one = integer(field, 1);
	size_t signal = earlier_signal(builder, row);
	struct value sum = add_term(builder, matrix, row, 0, one);

	signal -= signal % UNIFORM_PERIOD == 1;
	return plus(field, sum,
		    add_term(builder, matrix, row, signal, minus(field, (struct value){ 0 }, one)));
}

static void add_constraint(struct builder *builder, size_t row)
{
	struct circuit *circuit = builder->circuit;
	const size_t signal = row + MADE_INPUTS;
	const bool is_bit = circuit->made->bits && signal % UNIFORM_PERIOD != 1;
	struct value sums[2];

	for (uint32_t matrix = 0; matrix < 2; matrix++)
		sums[matrix] = (is_bit ? add_negated_bit : add_uniform_sum)(builder, matrix, row);
	circuit->witness[signal] = times(builder->field, sums[0], sums[1]);
	circuit->columns[2][signal] = builder->lagrange[row];
}

void circuit_make(struct circuit *circuit, const struct made_key *made)
{
	const size_t size = (size_t)1 << made->log_size;
	const struct value one = integer(made->field, 1);
	struct value *lagrange = lagrange_values(made, made->log_size, 0, 1);
	struct builder builder = {
		.circuit = circuit, .field = made->field, .lagrange = lagrange, .coefficient = one
	};

	*circuit = (struct circuit){ .made = made, .size = size };
	circuit->witness = zeroed(size, sizeof(struct value));
	for (int matrix = 0; matrix < 3; matrix++)
		circuit->columns[matrix] = zeroed(size, sizeof(struct value));
	circuit->witness[0] = one;
	circuit->witness[1] = inverse(made->field, integer(made->field, 3));

	builder.out = file_start(&circuit->coefficients);
	for (size_t row = 0; row < size - MADE_INPUTS; row++)
		add_constraint(&builder, row);
	for (size_t input = 0; input < MADE_INPUTS; input++)
		add_term(&builder, 0, size - MADE_INPUTS + input, input, one);
	file_end(builder.out);
	free(lagrange);
}

void circuit_free(struct circuit *circuit)
{
	free(circuit->witness);
	for (int matrix = 0; matrix < 3; matrix++)
		free(circuit->columns[matrix]);
	free(circuit->coefficients.bytes);
}
