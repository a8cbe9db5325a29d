// SPDX-License-Identifier: GPL-2.0
#include <gpusched/memory.h>
#include "compute/fixture.h"
#include "compute/terms.h"

static const struct recipe awkward[] = {
	{ .points = DISTINCT_POINTS, .scalars = UNIFORM, .placement = ON_DEVICE | STRIDED },
	{ .points = DISTINCT_POINTS, .scalars = BOUNDARIES, .placement = RESIDENT_BASES },
	{ .points = MIXED_POINTS, .scalars = R_AND_MORE, .placement = ON_DEVICE },
	{ .points = OPPOSITE_PAIRS,
	  .scalars = WITNESS,
	  .placement = RESIDENT_BASES | MONTGOMERY_SCALARS },
	{ .points = ONE_POINT, .scalars = ALL_EQUAL, .placement = RESIDENT_BASES | STRIDED },
	{ .points = ONLY_INFINITY, .scalars = UNIFORM, .placement = ON_DEVICE },
};

/* A simulated card fills tables so slowly that it gets each recipe on one group, and few terms. */
static bool is_bounded(void)
{
	return bounded_log(12) < 12;
}

static size_t awkward_cases(void)
{
	return ARRAY_SIZE(awkward) * (is_bounded() ? 1 : GROUPS);
}

static struct recipe awkward_recipe(size_t index, unsigned int log_size)
{
	struct recipe recipe = awkward[index % ARRAY_SIZE(awkward)];

	recipe.group = (index % ARRAY_SIZE(awkward) + index / ARRAY_SIZE(awkward) + 2) % GROUPS;
	recipe.count = is_bounded() ? 9 : odd_count(log_size);
	return recipe;
}

static size_t device_bytes(struct gpusched_stream *stream)
{
	struct gpusched_memory_stats stats = { .size = sizeof(stats) };

	must(gpusched_memory_get_stats(stream, GPUSCHED_MEMORY_DEVICE, &stats));
	return stats.in_use;
}

DEVICE_TEST(tables_keep_awkward_sums_exact)
{
	for (size_t i = 0; i < awkward_cases(); i++) {
		struct recipe recipe = awkward_recipe(i, 11);
		struct terms terms;

		recipe.tables = true;
		terms_make(&terms, self->rig.stream, recipe);
		EXPECT_EQ(variant->backend == GPUSCHED_BACKEND_CUDA, terms.table_bytes > 0);
		EXPECT_TRUE(terms_sum_right(&terms));
		terms_free(&terms);
	}
}

DEVICE_TEST(tables_stay_under_their_limit_and_go_with_their_bases)
{
	static const size_t limits[] = { 3, 1, 20 }; /* in copies of the points */
	const struct recipe recipe = { .group = 2,
				       .count = is_bounded() ? 8 : 4096,
				       .placement = RESIDENT_BASES };

	struct terms terms;

	terms_make(&terms, self->rig.stream, recipe);
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		const size_t points = recipe.count * terms.point_size;
		size_t used = SIZE_MAX;

		must(gpusched_bases_precompute(terms.stream, terms.args.bases, limits[i] * points,
					       &used));
		EXPECT_LE(used, limits[i] * points);

		EXPECT_TRUE(terms_sum_right(&terms));
		EXPECT_EQ(points + used, device_bytes(terms.stream));
	}
	terms_free(&terms);
	EXPECT_EQ(0, device_bytes(self->rig.stream));
}

DEVICE_TEST(cancelled_tables_leave_the_bases_usable)
{
	struct terms terms;

	terms_make(
		&terms, self->rig.stream,
		(struct recipe){ .group = 2, .count = 9, .placement = ON_DEVICE, .tables = true });
	gpusched_runtime_cancel(self->rig.runtime);
	EXPECT_EQ(-ECANCELED, gpusched_bases_precompute(terms.stream, terms.args.bases, 0, NULL));
	gpusched_runtime_resume(self->rig.runtime);
	EXPECT_TRUE(terms_sum_right(&terms));
	terms_free(&terms);
}

DEVICE_TEST(batches_keep_awkward_sums_apart)
{
	for (size_t i = 0; i < awkward_cases(); i++) {
		struct recipe recipe = awkward_recipe(i, 8);

		recipe.batch = 2 + i % 2;
		recipe.tables = i % 4 == 0;
		EXPECT_TRUE(sums_right(self->rig.stream, recipe));
	}
}

DEVICE_TEST(batches_take_host_points)
{
	struct recipe recipe = { .group = 2, .count = 33, .batch = 3 };

	EXPECT_TRUE(sums_right(self->rig.stream, recipe));
	recipe.placement = DEVICE_SCALARS | STRIDED;
	EXPECT_TRUE(sums_right(self->rig.stream, recipe));
}

DEVICE_TEST(batches_of_no_terms_give_infinities)
{
	for (unsigned int placement = ON_HOST; placement <= ON_DEVICE; placement++)
		EXPECT_TRUE(sums_right(self->rig.stream,
				       (struct recipe){ .placement = placement,
							.batch = 3,
							.tables = placement == ON_DEVICE }));
}

TEST_HARNESS_MAIN
