// SPDX-License-Identifier: GPL-2.0
/* Transforms of host values that are larger than the budget. */
#include <gpusched/memory.h>
#include "compute/fixture.h"
#include "compute/polynomial.h"
#include "compute/rival.h"
#include "compute/transforms.h"
#include "compute/tripwire.h"

#define LEAST_BUDGET (64 * KIB)

static const enum gpusched_curve curves[] = { GPUSCHED_BLS12_381, GPUSCHED_BN254 };

static bool stayed_within(struct rig *rig, size_t budget)
{
	struct gpusched_memory_stats stats = { .size = sizeof(stats) };

	must(gpusched_memory_get_stats(rig->stream, GPUSCHED_MEMORY_DEVICE, &stats));
	return stats.peak_reserved <= budget;
}

DEVICE_TEST(takes_every_combination_of_flags)
{
	rig_configure(&self->rig, (struct rig_settings){ .budget = LEAST_BUDGET });
	for (uint64_t flags = 0; flags < NTT_FLAG_COMBINATIONS; flags++) {
		const struct gpusched_ntt_args args = { .flags = flags,
							.curve = curves[flags / 3 % 2],
							.log_size = 11 + flags % 3 / 2 };

		EXPECT_TRUE(transforms_right(self->rig.stream, args, false));
	}
	EXPECT_TRUE(stayed_within(&self->rig, LEAST_BUDGET));
}

DEVICE_TEST(takes_batches_roots_and_shifts)
{
	rig_configure(&self->rig, (struct rig_settings){ .budget = LEAST_BUDGET });
	for (size_t i = 0; i < 4; i++) {
		struct scalar root, shift = from_integer(curves[i / 2], 1234567);
		const struct gpusched_ntt_args args = {
			.flags = GPUSCHED_NTT_COSET | (i % 2 ? GPUSCHED_NTT_INVERSE : 0),
			.curve = curves[i / 2],
			.log_size = 11,
			.batch = 2,
			.first_value = 5,
			.root = &root,
			.shift = &shift,
		};

		must(gpusched_scalar_root_of_unity(args.curve, args.log_size, &root));
		must(gpusched_scalar_power(args.curve, &root, 5, &root));
		EXPECT_TRUE(transforms_right(self->rig.stream, args, false));
	}
}

/* At 64 times the budget, the rows are split again. */
DEVICE_TEST(takes_many_times_the_budget)
{
	struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254, .log_size = 17 };

	rig_configure(&self->rig, (struct rig_settings){ .budget = LEAST_BUDGET });
	EXPECT_TRUE(transforms_right(self->rig.stream, args, false));
	args.flags = GPUSCHED_NTT_COSET | GPUSCHED_NTT_INVERSE | GPUSCHED_NTT_REVERSED_INPUT;
	args.log_size = 14;
	EXPECT_TRUE(transforms_right(self->rig.stream, args, false));
	EXPECT_TRUE(stayed_within(&self->rig, LEAST_BUDGET));
}

DEVICE_TEST(reorders_in_several_steps)
{
	const struct gpusched_ntt_args args = { .curve = GPUSCHED_BLS12_381, .log_size = 23 };

	if (variant->backend == GPUSCHED_BACKEND_CPU || bounded_log(23) < 23)
		SKIP(return, "it needs a real card");
	rig_configure(&self->rig, (struct rig_settings){ .budget = 100 * MIB });
	EXPECT_TRUE(transforms_right(self->rig.stream, args, false));
}

DEVICE_TEST(pauses_within_a_transform)
{
	const struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254, .log_size = 13 };
	struct rival rival = { .rig = &self->rig };
	struct transforms transforms;

	if (variant->backend == GPUSCHED_BACKEND_CPU)
		SKIP(return, "the CPU transforms in place, in one piece");
	rig_configure(&self->rig,
		      (struct rig_settings){ .budget = LEAST_BUDGET, .can_yield = true });
	transforms_make(&transforms, self->rig.stream, args, false);
	tripwire_set(transforms.output, ask_to_yield, take_turn, &rival);
	EXPECT_TRUE(transforms_run_right(&transforms));
	ASSERT_TRUE(rival.was_granted);
	tripwire_join();

	tripwire_set(transforms.output, cancel_work, NULL, &self->rig);
	EXPECT_EQ(-ECANCELED, transforms_run(&transforms));
	tripwire_join();
	transforms_free(&transforms);
}

DEVICE_TEST(too_small_a_budget_is_refused_with_the_values_intact)
{
	const struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254, .log_size = 12 };
	struct transforms transforms;

	if (variant->backend == GPUSCHED_BACKEND_CPU)
		SKIP(return, "the CPU needs no device memory");
	rig_configure(&self->rig, (struct rig_settings){ .budget = LEAST_BUDGET / 2 });
	transforms_make(&transforms, self->rig.stream, args, false);
	EXPECT_EQ(-ENOMEM, transforms_run(&transforms));
	EXPECT_EQ(0, memcmp(transforms.input, transforms.output, sizeof(struct scalar) << 12));
	transforms_free(&transforms);
}

TEST_HARNESS_MAIN
