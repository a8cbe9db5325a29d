// SPDX-License-Identifier: GPL-2.0
/* A card sums the heads of its buckets by affine additions, but only in long MSMs. */
#include "compute/fixture.h"
#include "compute/terms.h"
#include "msm/cuda_plan.h"

static bool plan_has_heads(struct gpusched_stream *stream, const struct terms *terms)
{
	const struct msm_job job = {
		.count = terms->recipe.count,
		.points_on_device = true,
		.scalars_on_device = true,
		.tables = 1,
	};
	const struct msm_conditions conditions = {
		.job = &job,
		.group = curve_group(terms->points.curve, terms->points.group),
		.card = stream_card(stream),
		.batch = 1,
		.memory = SIZE_MAX,
		.census.density = 1,
	};
	struct msm_plan plan;

	must(msm_choose_plan(&conditions, &plan));
	return plan.shape.most_heads > 0;
}

DEVICE_TEST(are_exact_on_awkward_points)
{
	static const struct recipe recipes[] = {
		{ .group = 0, .points = DISTINCT_POINTS, .scalars = UNIFORM },
		{ .group = 3, .points = MIXED_POINTS, .scalars = UNIFORM },
		{ .group = 2, .points = OPPOSITE_PAIRS, .scalars = EQUAL_PAIRS },
		{ .group = 1, .points = ONE_POINT, .scalars = UNIFORM },
		{ .group = 0, .points = DISTINCT_POINTS, .scalars = FEW_VALUES },
	};
	unsigned int log_size = bounded_log(22);
	/* A simulated card has time for each recipe on one group. */
	size_t rounds = log_size == 22 ? GROUPS : 1;

	if (variant->backend != GPUSCHED_BACKEND_CUDA)
		SKIP(return, "a CPU device has no such step");
	for (size_t i = 0; i < ARRAY_SIZE(recipes) * rounds; i++) {
		struct recipe recipe = recipes[i % ARRAY_SIZE(recipes)];
		struct terms terms;

		recipe.group = (recipe.group + i / ARRAY_SIZE(recipes)) % GROUPS;
		recipe.count = ((size_t)(recipe.group % 2 ? 1 : 2) << (log_size - 1)) + i;
		recipe.placement = ON_DEVICE;
		terms_make(&terms, self->rig.stream, recipe);
		EXPECT_TRUE(plan_has_heads(self->rig.stream, &terms));
		EXPECT_TRUE(terms_sum_right(&terms));
		terms_free(&terms);
	}
}

TEST_HARNESS_MAIN
