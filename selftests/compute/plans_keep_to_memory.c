// SPDX-License-Identifier: GPL-2.0
/* Planning needs no card, so these cover sizes and cards that no other test can run. */
#include <kselftest_harness.h>
#include "common/util.h"
#include "msm/cuda_plan.h"

static const struct card_properties cards[] = {
	{ .multiprocessors = 40, .max_shared_bytes = 64 * KIB },
	{ .multiprocessors = 132, .max_shared_bytes = 227 * KIB },
	{ .multiprocessors = 188, .max_shared_bytes = 99 * KIB },
};

#define SHAPES (8 * ARRAY_SIZE(cards))

/* The plan's memory, or SIZE_MAX if there is none. Bits of @shape pick the group and placement. */
static size_t planned(size_t shape, size_t count, size_t memory, size_t *inputs)
{
	const struct msm_job job = {
		.curve = shape & 1 ? GPUSCHED_BN254 : GPUSCHED_BLS12_381,
		.group = shape & 2 ? GPUSCHED_G2 : GPUSCHED_G1,
		.count = count,
		.points_on_device = shape & 4,
		.scalars_on_device = shape & 4,
		.tables = 1,
	};
	const struct msm_conditions conditions = {
		.job = &job,
		.group = curve_group(job.curve, job.group),
		.card = &cards[shape / 8],
		.batch = 1,
		.memory = memory,
		.census.density = 1,
	};
	struct msm_plan plan;

	*inputs = count * (conditions.group->affine_size + GPUSCHED_SCALAR_SIZE);
	return msm_choose_plan(&conditions, &plan) ? SIZE_MAX : plan.memory;
}

TEST(an_empty_card_gives_twice_the_inputs_or_4_gib)
{
	for (size_t shape = 0; shape < SHAPES; shape++)
		for (size_t count = 1; count <= (size_t)1 << 28; count *= 2) {
			size_t inputs, memory = planned(shape, count, 140 * GIB, &inputs);

			EXPECT_LE(memory, max_size(2 * inputs, 4 * GIB));
		}
}

TEST(any_count_fits_a_small_budget)
{
	for (size_t shape = 0; shape < SHAPES; shape++)
		for (size_t count = 1; count <= (size_t)1 << 28; count *= 7)
			for (size_t budget = 2 * MIB, inputs; budget < 4 * GIB; budget *= 9)
				EXPECT_LE(planned(shape, count, budget, &inputs), budget);
}

TEST_HARNESS_MAIN
