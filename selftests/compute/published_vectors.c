// SPDX-License-Identifier: GPL-2.0
/* The vectors of Ethereum's KZG ceremony, EIP-2537 and EIP-196, from $VECTORS. */
#include <ctype.h>
#include <jansson.h>
#include "compute/fixture.h"

#define BLOB_LOG 12
#define BLOB ((size_t)1 << BLOB_LOG)
/* EIP-2537 pads a coordinate of 48 bytes to 64. */
#define EIP2537_PADDING 16

#define NEEDS_VECTORS()                                                                            \
	do {                                                                                       \
		if (!getenv("VECTORS") || !*getenv("VECTORS"))                                     \
			SKIP(return, "VECTORS is not set");                                        \
	} while (0)

static FILE *open_vectors(const char *name)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", getenv("VECTORS"), name);
	file = fopen(path, "r");
	must(file ? 0 : -errno);
	return file;
}

/* Returns the count of bytes. */
static size_t parse_hex(const char *text, unsigned char *bytes, size_t most)
{
	size_t count = 0;

	text += strncmp(text, "0x", 2) ? 0 : 2;
	for (; count < most && isxdigit(text[0]) && isxdigit(text[1]); text += 2)
		bytes[count++] = strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	return count;
}

static struct scalar parse_scalar(const char *text)
{
	unsigned char bytes[32] = { 0 };
	struct scalar scalar = { 0 };

	must(parse_hex(text, bytes, sizeof(bytes)) == sizeof(bytes) ? 0 : -EILSEQ);
	for (int i = 0; i < 32; i++)
		scalar.limbs[i / 8] |= (uint64_t)bytes[31 - i] << i % 8 * 8;
	return scalar;
}

static const char *next_line(FILE *file)
{
	static char line[256];

	must(fgets(line, sizeof(line), file) ? 0 : -ENODATA);
	return line;
}

static void read_scalars(const char *name, struct scalar *scalars, size_t count)
{
	FILE *file = open_vectors(name);

	for (size_t i = 0; i < count; i++)
		scalars[i] = parse_scalar(next_line(file));
	fclose(file);
}

static struct point g1_sum(struct gpusched_stream *stream, enum gpusched_curve curve,
			   const struct point *points, const struct scalar *scalars, size_t count)
{
	struct gpusched_points array = { sizeof(array), curve, GPUSCHED_G1,
					 points,	count, sizeof(*points) };
	struct gpusched_msm_args args = { sizeof(args), .count = count, .points = &array,
					  .scalars = scalars };
	struct point sum;

	memset(&sum, POISON, sizeof(sum));
	must(gpusched_msm(stream, &args, &sum));
	return sum;
}

static bool encodes_as(enum gpusched_curve curve, struct point point, const char *hex)
{
	unsigned char wanted[GPUSCHED_MAX_POINT_SIZE], got[GPUSCHED_MAX_POINT_SIZE];
	size_t size = parse_hex(hex, wanted, sizeof(wanted));

	return gpusched_point_encode(curve, GPUSCHED_G1, &point, 0, got) == (int)size &&
	       !memcmp(got, wanted, size);
}

DEVICE_TEST(kzg_commitments)
{
	static struct point points[BLOB];
	static struct scalar blob[BLOB];
	char name[64];
	FILE *file;

	NEEDS_VECTORS();
	file = open_vectors("kzg/points.txt");
	for (size_t i = 0; i < BLOB; i++) {
		unsigned char bytes[48];
		size_t size = parse_hex(next_line(file), bytes, sizeof(bytes));

		must(gpusched_point_decode(GPUSCHED_BLS12_381, GPUSCHED_G1, bytes, size,
					   &points[i]));
	}
	fclose(file);
	for (const char *number = "0256"; *number; number++) {
		struct point sum;

		snprintf(name, sizeof(name), "kzg/blob%c.scalars.txt", *number);
		read_scalars(name, blob, BLOB);
		sum = g1_sum(self->rig.stream, GPUSCHED_BLS12_381, points, blob, BLOB);
		snprintf(name, sizeof(name), "kzg/blob%c.commitment.txt", *number);
		file = open_vectors(name);
		EXPECT_TRUE(encodes_as(GPUSCHED_BLS12_381, sum, next_line(file)));
		fclose(file);
	}
}

DEVICE_TEST(kzg_extension)
{
	static struct scalar values[2 * BLOB], wanted[2 * BLOB];
	struct gpusched_ntt_args args = {
		.size = sizeof(args),
		.flags = GPUSCHED_NTT_INVERSE | GPUSCHED_NTT_REVERSED_INPUT,
		.curve = GPUSCHED_BLS12_381,
		.log_size = BLOB_LOG,
		.values = values,
	};

	NEEDS_VECTORS();
	read_scalars("kzg/blob2.scalars.txt", values, BLOB);
	read_scalars("kzg/blob2.extension.txt", wanted, 2 * BLOB);
	must(gpusched_scalars_to_montgomery(args.curve, values, BLOB, values));
	must(gpusched_ntt(self->rig.stream, &args));
	args.flags = 0;
	args.log_size++;
	must(gpusched_ntt(self->rig.stream, &args));
	must(gpusched_scalars_from_montgomery(args.curve, values, 2 * BLOB, values));
	EXPECT_EQ(0, memcmp(values, wanted, sizeof(values)));
}

static json_t *load_cases(const char *name)
{
	FILE *file = open_vectors(name);
	json_t *cases = json_loadf(file, 0, NULL);

	fclose(file);
	must(json_array_size(cases) ? 0 : -ENODATA);
	return cases;
}

static const char *member(const json_t *cases, size_t index, const char *key)
{
	return json_string_value(json_object_get(json_array_get(cases, index), key));
}

/* Rewrites EIP-2537's 128 bytes as Zcash's 96, for the library to decode. */
static int decode_eip2537(const char *hex, struct point *point)
{
	static const unsigned char zeros[96];
	unsigned char bytes[96];

	parse_hex(hex + 2 * EIP2537_PADDING, bytes, 48);
	parse_hex(hex + 2 * (64 + EIP2537_PADDING), bytes + 48, 48);
	if (!memcmp(bytes, zeros, sizeof(bytes)))
		bytes[0] = 0x40;
	return gpusched_point_decode(GPUSCHED_BLS12_381, GPUSCHED_G1, bytes, sizeof(bytes), point);
}

DEVICE_TEST(eip2537_sums)
{
	const size_t term_digits = 2 * (128 + 32);
	json_t *cases;

	NEEDS_VECTORS();
	cases = load_cases("eip2537/blsG1MultiExp.json");
	EXPECT_EQ(154, json_array_size(cases));
	for (size_t i = 0; i < json_array_size(cases); i++) {
		const char *input = member(cases, i, "Input");
		const size_t count = strlen(input) / term_digits;
		struct point *points = allocate(count * sizeof(*points)), sum, wanted;
		struct scalar *scalars = allocate(count * sizeof(*scalars));

		for (size_t j = 0; j < count; j++, input += term_digits) {
			must(decode_eip2537(input, &points[j]));
			scalars[j] = parse_scalar(input + 2 * 128);
		}
		sum = g1_sum(self->rig.stream, GPUSCHED_BLS12_381, points, scalars, count);
		must(decode_eip2537(member(cases, i, "Expected"), &wanted));
		EXPECT_EQ(0, memcmp(&sum, &wanted, 96))
		TH_LOG("%s", member(cases, i, "Name"));
		release(points, count * sizeof(*points));
		release(scalars, count * sizeof(*scalars));
	}
	json_decref(cases);
}

/* The file's other refusals are of the precompile's framing, which the library doesn't read. */
TEST(eip2537_refusals_of_points)
{
	static const char *const causes[][2] = {
		{ "invalid fp.Element encoding", "y is not under the field's modulus" },
		{ "invalid point: not on curve", "not on the curve" },
		{ "g1 point is not on correct subgroup", "not in the subgroup" },
	};
	size_t refused = 0;
	struct point point;
	json_t *cases;

	NEEDS_VECTORS();
	cases = load_cases("eip2537/fail-blsG1MultiExp.json");
	for (size_t i = 0; i < json_array_size(cases); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(causes); j++) {
			if (strcmp(member(cases, i, "ExpectedError"), causes[j][0]) != 0)
				continue;
			EXPECT_EQ(-EINVAL, decode_eip2537(member(cases, i, "Input"), &point));
			EXPECT_NE(NULL, strstr(gpusched_last_error(), causes[j][1]));
			refused++;
		}
	}
	EXPECT_EQ(ARRAY_SIZE(causes), refused);
	json_decref(cases);
}

DEVICE_TEST(eip196_products)
{
	json_t *cases;

	NEEDS_VECTORS();
	cases = load_cases("eip196/bn256ScalarMul.json");
	for (size_t i = 0; i < json_array_size(cases); i++) {
		const char *input = member(cases, i, "Input");
		const struct scalar scalar = parse_scalar(input + 2 * 64);
		unsigned char bytes[64];
		struct point point;

		must(gpusched_point_decode(GPUSCHED_BN254, GPUSCHED_G1, bytes,
					   parse_hex(input, bytes, sizeof(bytes)), &point));
		point = g1_sum(self->rig.stream, GPUSCHED_BN254, &point, &scalar, 1);
		EXPECT_TRUE(encodes_as(GPUSCHED_BN254, point, member(cases, i, "Expected")))
		TH_LOG("%s", member(cases, i, "Name"));
	}
	json_decref(cases);
}

TEST_HARNESS_MAIN
