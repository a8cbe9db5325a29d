// SPDX-License-Identifier: GPL-2.0
#include "compute/fixture.h"
#include "compute/polynomial.h"
#include "compute/transforms.h"

static const enum gpusched_curve curves[] = { GPUSCHED_BLS12_381, GPUSCHED_BN254 };

DEVICE_TEST(takes_every_combination_of_flags)
{
	static const unsigned int logs[] = { 0, 1, 2, 3, 4, 7, 10, 12 };

	for (size_t i = 0; i < ARRAY_SIZE(logs) * ARRAY_SIZE(curves); i++) {
		struct gpusched_ntt_args args = { .curve = curves[i % 2],
						  .log_size = bounded_log(logs[i / 2]) };

		for (; args.flags < NTT_FLAG_COMBINATIONS; args.flags++)
			EXPECT_TRUE(transforms_right(self->rig.stream, args, (i + i / 2) % 2));
	}
}

DEVICE_TEST(takes_every_size)
{
	for (unsigned int log_size = 0; log_size <= bounded_log(18); log_size++) {
		struct gpusched_ntt_args args = { .curve = curves[log_size % 2],
						  .log_size = log_size };

		EXPECT_TRUE(transforms_right(self->rig.stream, args, false));
		args.curve = curves[(log_size + 1) % 2];
		args.flags = GPUSCHED_NTT_REVERSED_INPUT | (log_size * 7 % NTT_FLAG_COMBINATIONS);
		EXPECT_TRUE(transforms_right(self->rig.stream, args, true));
	}
}

DEVICE_TEST(takes_batches_at_an_offset)
{
	static const unsigned int shapes[][2] = {
		{ 0, 5 }, { 1, 700 }, { 5, 37 }, { 9, 3 }, { 11, 3 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes) * 8; i++) {
		struct gpusched_ntt_args args = {
			.curve = curves[i / 8 % 2],
			.log_size = bounded_log(shapes[i / 8][0]),
			.batch = shapes[i / 8][1],
			.first_value = 3,
			.flags = GPUSCHED_NTT_COSET | (i & 1 ? GPUSCHED_NTT_INVERSE : 0) |
				 (i & 2 ? GPUSCHED_NTT_REVERSED_INPUT : 0) |
				 (i & 4 ? GPUSCHED_NTT_REVERSED_OUTPUT : 0),
		};

		EXPECT_TRUE(transforms_right(self->rig.stream, args, i % 3));
	}
}

/* One after another, so that a table kept for one root or shift would show in the next. */
DEVICE_TEST(takes_roots_and_shifts_of_the_caller)
{
	for (size_t i = 0; i < 16; i++) {
		struct scalar root, shift = from_integer(curves[i / 8], 1 + i % 4 * 1000);
		struct gpusched_ntt_args args = {
			.curve = curves[i / 8],
			.log_size = bounded_log(11),
			.flags = GPUSCHED_NTT_COSET | (i & 4 ? GPUSCHED_NTT_INVERSE : 0),
			.root = &root,
			.shift = &shift,
		};

		must(gpusched_scalar_root_of_unity(args.curve, args.log_size, &root));
		must(gpusched_scalar_power(args.curve, &root, 3 + i % 3 * 2, &root));
		EXPECT_TRUE(transforms_right(self->rig.stream, args, i % 2));
	}
}

DEVICE_TEST(takes_values_of_zero_and_r_minus_one)
{
	for (size_t i = 0; i < 6; i++) {
		struct gpusched_ntt_args args = { .curve = curves[i % 2],
						  .log_size = bounded_log(11) };
		struct transforms transforms;
		struct scalar most;

		must(gpusched_scalar_modulus(args.curve, &most));
		most.limbs[0]--;
		transforms_make(&transforms, self->rig.stream, args, false);
		for (size_t j = 0; j < transforms.length; j++) {
			transforms.input[j] = i / 2 > j % 2 ? most : (struct scalar){ 0 };
			transforms.output[j] = transforms.input[j];
		}
		EXPECT_TRUE(transforms_run_right(&transforms));
		transforms_free(&transforms);
	}
}

DEVICE_TEST(streams_a_batch_that_exceeds_the_budget)
{
	struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254, .log_size = 8, .batch = 67 };

	rig_configure(&self->rig, (struct rig_settings){ .budget = 256 * KIB });
	EXPECT_TRUE(transforms_right(self->rig.stream, args, false));
}

/* The other tests rest on this check. */
DEVICE_TEST(the_check_notices_one_wrong_value)
{
	for (size_t i = 0; i < 4; i++) {
		struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254,
						  .log_size = i / 2 ? 8 : 3,
						  .flags = i % 2 ? GPUSCHED_NTT_INVERSE : 0 };
		struct transforms transforms;

		transforms_make(&transforms, self->rig.stream, args, false);
		EXPECT_TRUE(transforms_run_right(&transforms));
		transforms.output[5].limbs[0] ^= 1;
		EXPECT_FALSE(transform_is_right(&transforms, 0));
		transforms_free(&transforms);
	}
}

TEST_HARNESS_MAIN
