// SPDX-License-Identifier: GPL-2.0
#include "compute/fixture.h"
#include "compute/terms.h"

/* This ties the sums by logarithms, which the other tests rely on, to the definition. */
DEVICE_TEST(sums_multiples_of_points)
{
	for (unsigned int group = 0; group < GROUPS; group++) {
		struct point sum = { 0 }, product;
		struct terms terms;

		terms_make(&terms, self->rig.stream,
			   (struct recipe){ .group = group, .count = 19 });
		for (size_t i = 0; i < terms.recipe.count; i++) {
			const char *point = terms.point_bytes + i * terms.point_size;
			const struct gpusched_points *kind = &terms.points;

			ASSERT_EQ(0, gpusched_point_check(kind->curve, kind->group, point));
			must(gpusched_point_multiply(kind->curve, kind->group, point,
						     &terms.scalars[i], &product));
			must(gpusched_point_add(kind->curve, kind->group, &sum, &product, &sum));
		}
		EXPECT_NE(0, sum.limbs[0]);
		EXPECT_EQ(0, memcmp(&sum, terms.sums, terms.point_size));
		EXPECT_TRUE(terms_sum_right(&terms));
		terms_free(&terms);
	}
}

DEVICE_TEST(takes_any_length)
{
	static const size_t counts[] = { 0, 1, 2, 3, 31, 32, 33, 255, 1025, 4099, 16385 };

	for (unsigned int group = 0; group < GROUPS; group++)
		for (size_t i = 0; i < ARRAY_SIZE(counts) && counts[i] < odd_count(14); i++)
			EXPECT_TRUE(sums_right(self->rig.stream, (struct recipe){
									 .group = group,
									 .count = counts[i],
								 }));
}

DEVICE_TEST(no_terms_sum_to_infinity_wherever_they_lie)
{
	for (unsigned int placement = 0; placement < PLACEMENTS; placement++)
		EXPECT_TRUE(
			sums_right(self->rig.stream, (struct recipe){ .placement = placement }));
}

DEVICE_TEST(takes_every_pattern_of_points_with_every_pattern_of_scalars)
{
	struct recipe recipe = { .count = odd_count(6) + 1 };

	for (recipe.group = 0; recipe.group < GROUPS; recipe.group++)
		for (recipe.points = 0; recipe.points < POINT_PATTERNS; recipe.points++)
			for (recipe.scalars = 0; recipe.scalars < SCALAR_PATTERNS; recipe.scalars++)
				EXPECT_TRUE(sums_right(self->rig.stream, recipe));
}

/* Long enough for wide windows, full batches and crowded buckets. */
DEVICE_TEST(takes_long_skewed_sums)
{
	static const struct recipe recipes[] = {
		{ .points = DISTINCT_POINTS, .scalars = ALL_EQUAL },
		{ .points = DISTINCT_POINTS, .scalars = WITNESS },
		{ .points = DISTINCT_POINTS, .scalars = BOUNDARIES },
		{ .points = ONE_POINT, .scalars = ALL_EQUAL },
		{ .points = OPPOSITE_PAIRS, .scalars = EQUAL_PAIRS },
		{ .points = MIXED_POINTS, .scalars = UNIFORM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(recipes) * GROUPS; i++) {
		struct recipe recipe = recipes[i / GROUPS];

		recipe.group = i % GROUPS;
		recipe.count = odd_count(12);
		EXPECT_TRUE(sums_right(self->rig.stream, recipe));
	}
}

/* Long enough for a card to take a census, and to sum the common scalar's points apart. */
DEVICE_TEST(takes_a_scalar_that_most_terms_share)
{
	static const unsigned int placements[GROUPS] = { ON_HOST, ON_DEVICE,
							 ON_DEVICE | MONTGOMERY_SCALARS,
							 STRIDED | MONTGOMERY_SCALARS };
	struct recipe recipe = { .count = max_size(odd_count(16), 515), .scalars = MOSTLY_EQUAL };

	for (recipe.group = 0; recipe.group < GROUPS; recipe.group++) {
		recipe.placement = placements[recipe.group];
		EXPECT_TRUE(sums_right(self->rig.stream, recipe));
	}
}

DEVICE_TEST(takes_operands_in_every_place_and_form)
{
	struct recipe recipe = { .count = odd_count(6) };

	for (recipe.group = 0; recipe.group < GROUPS; recipe.group++)
		for (recipe.placement = 0; recipe.placement < PLACEMENTS; recipe.placement++)
			EXPECT_TRUE(sums_right(self->rig.stream, recipe));
}

/* Arrays of bytes, such as blst's scalars, have no alignment. */
DEVICE_TEST(takes_unaligned_scalars_and_montgomery_limbs_beyond_r)
{
	struct recipe recipe = { .count = odd_count(6), .scalars = R_AND_MORE };

	for (recipe.group = 0; recipe.group < GROUPS; recipe.group += 2) {
		struct gpusched_sample sample = { sizeof(sample), .group = GPUSCHED_G1,
						  .count = recipe.count };
		struct terms terms;

		terms_make(&terms, self->rig.stream, recipe);
		sample.curve = terms.points.curve;
		terms.args.flags = GPUSCHED_MSM_MONTGOMERY;
		terms.args.scalars =
			memmove((char *)terms.scalars + 1, terms.scalars, recipe.count * 32);
		must(gpusched_sample_points(NULL, &sample, terms.point_bytes));
		must(gpusched_sample_sum(NULL, &sample, terms.args.scalars, terms.args.flags,
					 terms.sums));
		EXPECT_TRUE(terms_sum_right(&terms));
		terms_free(&terms);
	}
}

DEVICE_TEST(streams_terms_that_exceed_the_budget)
{
	struct recipe recipe = { .count = odd_count(14) };

	rig_configure(&self->rig, (struct rig_settings){ .budget = tight_budget(&self->rig) });
	for (recipe.group = 0; recipe.group < GROUPS; recipe.group++) {
		recipe.scalars = recipe.group % 2 ? WITNESS : UNIFORM;
		recipe.placement = recipe.group / 2 ? STRIDED | MONTGOMERY_SCALARS : ON_HOST;
		EXPECT_TRUE(sums_right(self->rig.stream, recipe));
	}
}

DEVICE_TEST(takes_any_number_of_threads)
{
	static const unsigned int threads[] = { 1, 3, 64 };

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		rig_configure(&self->rig, (struct rig_settings){ .threads = threads[i] });
		EXPECT_TRUE(sums_right(self->rig.stream, (struct recipe){ .count = 2 }));
		EXPECT_TRUE(
			sums_right(self->rig.stream, (struct recipe){ .count = odd_count(13) }));
	}
}

DEVICE_TEST(bases_outlive_their_points_and_their_stream)
{
	struct gpusched_stream *maker;
	struct terms terms;

	must(gpusched_stream_create(self->rig.runtime, 0, &maker));
	terms_make(&terms, maker, (struct recipe){ .count = 50, .placement = RESIDENT_BASES });
	gpusched_stream_free(maker);
	memset(terms.point_bytes, POISON, terms.recipe.count * terms.point_size);
	terms.stream = self->rig.stream;
	EXPECT_TRUE(terms_sum_right(&terms));
	terms_free(&terms);
}

static void *sum_on_thread(void *terms)
{
	return terms_sum_right(terms) ? terms : NULL;
}

DEVICE_TEST(threads_share_operands_on_streams_of_their_own)
{
	struct terms shared, copies[4];
	pthread_t threads[ARRAY_SIZE(copies)];

	terms_make(&shared, self->rig.stream,
		   (struct recipe){ .count = odd_count(11), .placement = ON_DEVICE });
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		copies[i] = shared;
		must(gpusched_stream_create(self->rig.runtime, 0, &copies[i].stream));
		must(-pthread_create(&threads[i], NULL, sum_on_thread, &copies[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		void *right;

		pthread_join(threads[i], &right);
		EXPECT_NE(NULL, right);
		gpusched_stream_free(copies[i].stream);
	}
	terms_free(&shared);
}

TEST_HARNESS_MAIN
