// SPDX-License-Identifier: GPL-2.0
/* The cost model picks few plans for short sums. Here the linker lets the test pick instead. */
#include "compute/fixture.h"
#include "compute/terms.h"
#include "msm/cuda_plan.h"

#define HALVED 0

static struct {
	unsigned int table_step; /* or HALVED; with no @width, the model chooses */
	unsigned int width;
} forced;

static struct msm_params followed;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_msm_choose_plan(const struct msm_conditions *conditions, struct msm_plan *plan);

int __wrap_msm_choose_plan(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	int error = __real_msm_choose_plan(conditions, plan);

	if (!error && forced.width) {
		plan->shape = forced.table_step == HALVED
				      ? msm_halved_shape(conditions->group)
				      : msm_table_shape(conditions, forced.table_step);
		plan->shape.windows = div_round_up(plan->shape.span, forced.width);
		error = msm_complete_plan(conditions, plan) ? 0 : -ENOMEM;
	}
	followed = plan->shape;
	return error;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool sums_right_by(const struct terms *terms, unsigned int table_step, unsigned int width)
{
	bool right;

	forced.table_step = table_step;
	forced.width = width;
	right = terms_sum_right(terms);
	forced.width = 0;
	return right && followed.halved == (table_step == HALVED);
}

DEVICE_TEST(whole_and_halved_scalars_give_the_same_sums)
{
	static const struct recipe recipes[] = {
		{ .points = DISTINCT_POINTS, .scalars = UNIFORM, .placement = ON_DEVICE },
		{ .points = MIXED_POINTS, .scalars = BOUNDARIES, .placement = STRIDED },
	};

	if (variant->backend != GPUSCHED_BACKEND_CUDA)
		SKIP(return, "a CPU device has plans of its own");
	for (unsigned int i = 0; i < GROUPS * ARRAY_SIZE(recipes); i++) {
		struct recipe recipe = recipes[i / GROUPS];
		struct terms terms;

		recipe.group = i % GROUPS;
		recipe.count = bounded_log(16) < 16 ? 100 : odd_count(16);
		terms_make(&terms, self->rig.stream, recipe);
		EXPECT_TRUE(sums_right_by(&terms, 1, 4 + i % 3));
		EXPECT_TRUE(sums_right_by(&terms, HALVED, 4 + i % 3));
		terms_free(&terms);
	}
}

DEVICE_TEST(any_share_of_the_tables_gives_the_same_sum)
{
	const struct recipe recipe = { .group = 2, .count = 9, .placement = ON_DEVICE | STRIDED };
	struct terms terms;
	size_t used, tables;

	if (variant->backend != GPUSCHED_BACKEND_CUDA)
		SKIP(return, "a CPU device makes no tables");
	terms_make(&terms, self->rig.stream, recipe);
	must(gpusched_bases_precompute(terms.stream, terms.args.bases, 0, &used));
	tables = used / (terms.points.count * terms.point_size);
	ASSERT_GT(tables, 4);
	/* Steps that don't divide the tables leave the last span partly empty. */
	for (unsigned int step = 1; step <= tables; step += 1 + step / 2) {
		EXPECT_TRUE(sums_right_by(&terms, step, 5));
		EXPECT_EQ(div_round_up(tables, step), followed.tables);
	}
	EXPECT_TRUE(sums_right_by(&terms, HALVED, 5));
	terms_free(&terms);
}

DEVICE_TEST(ones_are_summed_apart_and_zeros_never)
{
	static const enum scalar_pattern patterns[] = { WITNESS, ZEROS };

	if (variant->backend != GPUSCHED_BACKEND_CUDA)
		SKIP(return, "a CPU device takes no census");
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		const struct recipe recipe = {
			.group = 2,
			.count = (size_t)256 * stream_card(self->rig.stream)->multiprocessors,
			.scalars = patterns[i],
			.placement = ON_DEVICE | MONTGOMERY_SCALARS,
		};

		EXPECT_TRUE(sums_right(self->rig.stream, recipe));
		EXPECT_EQ(patterns[i] == WITNESS, followed.has_common);
	}
}

TEST_HARNESS_MAIN
