// SPDX-License-Identifier: MIT
/* snarkjs's proof.json and public.json, which hold nothing but numbers and fixed words. */
#include <stdio.h>
#include <stdlib.h>
#include "common/error.h"
#include "groth16/zkey.h"

#define BILLION 1000000000u
/* Each group of nine digits takes over 29 bits. */
#define MAX_DIGIT_GROUPS (64 * MAX_LIMBS / 29 + 1)

static void put_number(FILE *out, const uint64_t *limbs, unsigned int count)
{
	uint32_t words[2 * MAX_LIMBS], groups[MAX_DIGIT_GROUPS];
	unsigned int length = 2 * count, made = 0;

	memcpy(words, limbs, count * sizeof(*limbs));
	do {
		uint64_t rest = 0;

		for (unsigned int i = length; i--;) {
			rest = rest << 32 | words[i];
			words[i] = rest / BILLION;
			rest %= BILLION;
		}
		groups[made++] = rest;
		while (length && !words[length - 1])
			length--;
	} while (length);
	fprintf(out, "\"%u", groups[--made]);
	while (made)
		fprintf(out, "%09u", groups[--made]);
	fputc('"', out);
}

static void put_coordinate(FILE *out, const struct group *group, const uint64_t *coordinate)
{
	const struct field *field = group->base_field;
	uint64_t canonical[MAX_LIMBS];

	for (size_t part = 0; part < group->degree; part++) {
		if (group->degree > 1)
			fputs(part ? ", " : "[", out);
		field_from_montgomery(field, canonical, coordinate + part * field->limbs);
		put_number(out, canonical, field->limbs);
	}
	if (group->degree > 1)
		fputc(']', out);
}

/* As x, y and z, which is 1 but at infinity. */
static void put_point(FILE *out, const struct group *group, const void *point)
{
	static const struct any_affine zero;
	const bool infinite = !memcmp(point, &zero, group->affine_size);
	const uint64_t *x = point, *y = x + group->coordinate_size / sizeof(*x);
	struct any_affine one = { 0 };

	memcpy(&one, group->base_field->one, group->base_field->limbs * sizeof(uint64_t));
	fputs("[\n  ", out);
	put_coordinate(out, group, x);
	fputs(",\n  ", out);
	put_coordinate(out, group, infinite ? one.limbs : y);
	fputs(",\n  ", out);
	put_coordinate(out, group, infinite ? zero.limbs : one.limbs);
	fputs("\n ]", out);
}

static void put_proof(FILE *out, const struct gpusched_zkey *key, const void *data)
{
	const struct gpusched_proof *proof = data;

	fputs("{\n \"pi_a\": ", out);
	put_point(out, curve_group(key->curve, GPUSCHED_G1), proof->a);
	fputs(",\n \"pi_b\": ", out);
	put_point(out, curve_group(key->curve, GPUSCHED_G2), proof->b);
	fputs(",\n \"pi_c\": ", out);
	put_point(out, curve_group(key->curve, GPUSCHED_G1), proof->c);
	fprintf(out, ",\n \"protocol\": \"groth16\",\n \"curve\": \"%s\"\n}\n",
		key->curve == GPUSCHED_BN254 ? "bn128" : "bls12381");
}

static void put_public_signals(FILE *out, const struct gpusched_zkey *key, const void *witness)
{
	uint64_t value[SCALAR_LIMBS];

	fputc('[', out);
	for (size_t i = 1; i <= key->public_signals; i++) {
		memcpy(value, (const char *)witness + i * sizeof(value), sizeof(value));
		field_reduce(scalar_field(key->curve), value, value);
		fputs(i > 1 ? ",\n " : "\n ", out);
		put_number(out, value, SCALAR_LIMBS);
	}
	fputs(key->public_signals ? "\n]\n" : "]\n", out);
}

static int make_text(void (*put)(FILE *out, const struct gpusched_zkey *key, const void *data),
		     const struct gpusched_zkey *key, const void *data, char **text)
{
	size_t size;
	bool failed;
	FILE *out;

	if (text)
		*text = NULL;
	if (!key || !data || !text)
		return fail(EINVAL, "an argument for writing JSON is NULL");
	out = open_memstream(text, &size);
	if (out) {
		put(out, key, data);
		failed = ferror(out);
		if (!fclose(out) && !failed && *text)
			return 0;
	}
	free(*text);
	*text = NULL;
	return fail(ENOMEM, "no host memory for JSON");
}

int gpusched_proof_json(const struct gpusched_zkey *key, const struct gpusched_proof *proof,
			char **text)
{
	return make_text(put_proof, key, proof, text);
}

int gpusched_public_json(const struct gpusched_zkey *key, const void *witness, char **text)
{
	return make_text(put_public_signals, key, witness, text);
}
