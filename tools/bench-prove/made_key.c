// SPDX-License-Identifier: MIT
#include <err.h>
#include <gpusched/sample.h>
#include <stdlib.h>
#include "circuit.h"

static FILE *start_container(struct made_file *file, const char *magic, uint32_t sections)
{
	FILE *out = file_start(file);

	fputs(magic, out);
	put_u32(out, 1);
	put_u32(out, sections);
	return out;
}

static void start_section(FILE *out, uint32_t type, uint64_t size)
{
	put_u32(out, type);
	fwrite(&size, sizeof(size), 1, out);
}

static void put_modulus(FILE *out, const struct field *field)
{
	put_u32(out, field->limbs * sizeof(uint64_t));
	fwrite(field->modulus, sizeof(uint64_t), field->limbs, out);
}

static void make_wtns(struct made_key *made, const struct circuit *circuit)
{
	FILE *out = start_container(&made->wtns, "wtns", 2);

	start_section(out, 1, 2 * sizeof(uint32_t) + sizeof(struct value));
	put_modulus(out, made->field);
	put_u32(out, circuit->size);
	start_section(out, 2, circuit->size * sizeof(struct value));
	for (size_t i = 0; i < circuit->size; i++) {
		struct value value = canonical(made->field, circuit->witness[i]);

		fwrite(&value, sizeof(value), 1, out);
	}
	file_end(out);
}

static void put_header(FILE *out, const struct made_key *made, size_t size)
{
	const struct group *g1 = curve_group(made->curve, GPUSCHED_G1);
	const struct trapdoor *trapdoor = &made->trapdoor;

	start_section(out, ZKEY_PROTOCOL, sizeof(uint32_t));
	put_u32(out, 1);
	start_section(out, ZKEY_HEADER,
		      5 * sizeof(uint32_t) + g1->coordinate_size + sizeof(struct value) +
			      9 * g1->affine_size);
	put_modulus(out, g1->base_field);
	put_modulus(out, made->field);
	put_u32(out, size);
	put_u32(out, MADE_INPUTS - 1);
	put_u32(out, size);
	put_multiples(out, made, GPUSCHED_G1, &trapdoor->alpha, 1);
	put_multiples(out, made, GPUSCHED_G1, &trapdoor->beta, 1);
	put_multiples(out, made, GPUSCHED_G2, &trapdoor->beta, 1);
	put_multiples(out, made, GPUSCHED_G2, &trapdoor->gamma, 1);
	put_multiples(out, made, GPUSCHED_G1, &trapdoor->delta, 1);
	put_multiples(out, made, GPUSCHED_G2, &trapdoor->delta, 1);
}

static void put_points(FILE *out, const struct made_key *made, uint32_t type,
		       const struct value *logarithms, size_t count)
{
	enum gpusched_group group = type == ZKEY_FIRST_SUM + SUM_B2 ? GPUSCHED_G2 : GPUSCHED_G1;

	start_section(out, type, count * gpusched_point_size(made->curve, group));
	put_multiples(out, made, group, logarithms, count);
}

static void divide(const struct field *field, struct value *values, size_t count,
		   struct value divisor)
{
	const struct value factor = inverse(field, divisor);

	for (size_t i = 0; i < count; i++)
		values[i] = times(field, values[i], factor);
}

/* Overwrites the columns of C with beta A + alpha B + C, and sums the witness's polynomials. */
static void combine_columns(struct made_key *made, const struct circuit *circuit)
{
	const struct field *field = made->field;

	made->a = made->b = made->inputs = (struct value){ 0 };
	for (size_t i = 0; i < circuit->size; i++) {
		struct value a = circuit->columns[0][i], b = circuit->columns[1][i];
		struct value *c = &circuit->columns[2][i], signal = circuit->witness[i];

		*c = plus(field, *c, times(field, made->trapdoor.beta, a));
		*c = plus(field, *c, times(field, made->trapdoor.alpha, b));
		made->a = plus(field, made->a, times(field, signal, a));
		made->b = plus(field, made->b, times(field, signal, b));
		if (i < MADE_INPUTS)
			made->inputs = plus(field, made->inputs, times(field, signal, *c));
	}
}

static void make_zkey(struct made_key *made, const struct circuit *circuit)
{
	FILE *out = start_container(&made->zkey, "zkey", ZKEY_FIRST_SUM + SUMS - 1);
	struct value *odd = lagrange_values(made, made->log_size + 1, 1, 2);
	struct value *combined = circuit->columns[2];
	const size_t size = circuit->size;

	divide(made->field, combined, MADE_INPUTS, made->trapdoor.gamma);
	divide(made->field, combined + MADE_INPUTS, size - MADE_INPUTS, made->trapdoor.delta);
	divide(made->field, odd, size, made->trapdoor.delta);

	put_header(out, made, size);
	put_points(out, made, ZKEY_PUBLIC_POINTS, combined, MADE_INPUTS);
	start_section(out, ZKEY_COEFFICIENTS, sizeof(uint32_t) + circuit->coefficients.size);
	put_u32(out, circuit->coefficients.size / COEFFICIENT_SIZE);
	fwrite(circuit->coefficients.bytes, circuit->coefficients.size, 1, out);
	put_points(out, made, ZKEY_FIRST_SUM + SUM_A, circuit->columns[0], size);
	put_points(out, made, ZKEY_FIRST_SUM + SUM_B1, circuit->columns[1], size);
	put_points(out, made, ZKEY_FIRST_SUM + SUM_B2, circuit->columns[1], size);
	put_points(out, made, ZKEY_FIRST_SUM + SUM_C, combined + MADE_INPUTS, size - MADE_INPUTS);
	put_points(out, made, ZKEY_FIRST_SUM + SUM_H, odd, size);
	file_end(out);
	free(odd);
}

void made_key_make(struct made_key *made)
{
	const struct gpusched_sample sample = {
		.size = sizeof(sample),
		.curve = made->curve,
		.count = sizeof(struct trapdoor) / sizeof(struct value),
	};
	struct circuit circuit;

	if (gpusched_sample_scalars(NULL, &sample, &made->trapdoor))
		errx(1, "%s", gpusched_last_error());
	made->field = scalar_field(made->curve);
	circuit_make(&circuit, made);
	combine_columns(made, &circuit);
	make_wtns(made, &circuit);
	make_zkey(made, &circuit);
	circuit_free(&circuit);
}

void made_key_free(struct made_key *made)
{
	free(made->zkey.bytes);
	free(made->wtns.bytes);
}

static void multiply_generator(const struct made_key *made, enum gpusched_group id,
			       struct value logarithm, void *point)
{
	const struct group *group = curve_group(made->curve, id);
	struct value scalar = canonical(made->field, logarithm);
	struct any_xyzz product;

	group->multiply(&product, group->generator, scalar.limbs);
	group->to_affine(point, &product);
}

/* In logarithms, the verifier checks that a b = alpha beta + inputs + c delta. */
void made_key_proof(const struct made_key *made, const struct blinding *blinding,
		    struct gpusched_proof *proof)
{
	const struct trapdoor *trapdoor = &made->trapdoor;
	const struct field *field = made->field;
	struct value r, s, a, b, c;

	field_to_montgomery(field, r.limbs, blinding->r);
	field_to_montgomery(field, s.limbs, blinding->s);
	a = plus(field, plus(field, trapdoor->alpha, made->a), times(field, r, trapdoor->delta));
	b = plus(field, plus(field, trapdoor->beta, made->b), times(field, s, trapdoor->delta));
	c = minus(field, times(field, a, b), times(field, trapdoor->alpha, trapdoor->beta));
	c = times(field, minus(field, c, made->inputs), inverse(field, trapdoor->delta));

	*proof = (struct gpusched_proof){ 0 };
	multiply_generator(made, GPUSCHED_G1, a, proof->a);
	multiply_generator(made, GPUSCHED_G2, b, proof->b);
	multiply_generator(made, GPUSCHED_G1, c, proof->c);
}
