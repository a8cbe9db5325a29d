// SPDX-License-Identifier: GPL-2.0
/* Calls that are cancelled, or asked to yield, after they have begun to read their input. */
#include "compute/fixture.h"
#include "compute/rival.h"
#include "compute/terms.h"
#include "compute/transforms.h"
#include "compute/tripwire.h"

/* On one thread and a tight budget, each back end needs several pieces for these. */
#define TERMS 4201
#define SHORT_TERMS 40
#define MSM_BATCH 64
#define NTT_LOG_SIZE 8
#define NTT_BATCH 300

static void tighten(struct rig *rig, size_t resident_bytes, bool can_yield)
{
	rig_configure(rig, (struct rig_settings){ .budget = tight_budget(rig) + resident_bytes,
						  .threads = 1,
						  .can_yield = can_yield });
}

static void make_batch(struct transforms *batch, struct rig *rig)
{
	transforms_make(batch, rig->stream,
			(struct gpusched_ntt_args){
				.flags = GPUSCHED_NTT_COSET,
				.curve = GPUSCHED_BLS12_381,
				.log_size = NTT_LOG_SIZE,
				.batch = NTT_BATCH,
			},
			false);
}

DEVICE_TEST(msm_of_host_points_yields_and_goes_on)
{
	struct rival rival = { .rig = &self->rig };
	struct terms terms;

	tighten(&self->rig, TERMS * sizeof(struct scalar), true);
	terms_make(&terms, self->rig.stream,
		   (struct recipe){
			   .group = 2, .count = TERMS, .placement = STRIDED | DEVICE_SCALARS });
	tripwire_set(terms.point_bytes, ask_to_yield, take_turn, &rival);
	EXPECT_TRUE(terms_sum_right(&terms));
	ASSERT_TRUE(rival.was_granted);
	tripwire_join();
	terms_free(&terms);
}

/* Strided bases are borrowed, and the others are restored from a copy. */
DEVICE_TEST(msm_of_resident_bases_yields_and_goes_on)
{
	struct recipe recipe = { .group = 2, .count = TERMS };

	tighten(&self->rig, TERMS * gpusched_point_size(GPUSCHED_BN254, GPUSCHED_G1), true);
	for (int borrow = 0; borrow < 2; borrow++) {
		struct rival rival = { .rig = &self->rig };
		struct terms terms;

		recipe.placement = RESIDENT_BASES | (borrow ? STRIDED : 0);
		terms_make(&terms, self->rig.stream, recipe);
		if (!borrow)
			memset(terms.point_bytes, POISON, TERMS * terms.point_size);
		tripwire_set(terms.scalars, ask_to_yield, take_turn, &rival);
		EXPECT_TRUE(terms_sum_right(&terms));
		ASSERT_TRUE(rival.was_granted);
		tripwire_join();
		terms_free(&terms);
	}
}

DEVICE_TEST(msm_batch_yields_and_goes_on_without_its_tables)
{
	const struct recipe recipe = {
		.group = 2, .count = SHORT_TERMS, .placement = RESIDENT_BASES, .batch = MSM_BATCH
	};
	struct rival rival = { .rig = &self->rig };
	struct terms terms;

	tighten(&self->rig, 0, true);
	terms_make(&terms, self->rig.stream, recipe);
	must(gpusched_bases_precompute(terms.stream, terms.args.bases, 0, &terms.table_bytes));
	EXPECT_EQ(variant->backend == GPUSCHED_BACKEND_CUDA, terms.table_bytes > 0);
	tripwire_set(terms.scalars, ask_to_yield, take_turn, &rival);
	EXPECT_TRUE(terms_sum_right(&terms));
	ASSERT_TRUE(rival.was_granted);
	tripwire_join();
	must(gpusched_bases_precompute(terms.stream, terms.args.bases, 0, NULL));
	terms.args.batch = 1;
	memset(terms.sums + terms.point_size, POISON, terms.sums_size - terms.point_size);
	EXPECT_TRUE(terms_sum_right(&terms));
	terms_free(&terms);
}

DEVICE_TEST(ntt_batch_yields_and_goes_on)
{
	struct rival rival = { .rig = &self->rig };
	struct transforms batch;

	tighten(&self->rig, 0, true);
	make_batch(&batch, &self->rig);
	tripwire_set(batch.output, ask_to_yield, take_turn, &rival);
	EXPECT_TRUE(transforms_run_right(&batch));
	ASSERT_TRUE(rival.was_granted);
	tripwire_join();
	transforms_free(&batch);
}

static void *take_turn_on_thread(void *rival)
{
	take_turn(rival);
	return NULL;
}

/* No host memory is read, so the request comes just before the call. */
DEVICE_TEST(ntt_of_a_buffer_yields_and_goes_on)
{
	const struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254,
						.log_size = 9,
						.batch = 3 };
	struct rival rival = { .rig = &self->rig };
	struct transforms batch;

	rig_configure(&self->rig, (struct rig_settings){ .can_yield = true });
	EXPECT_TRUE(transforms_right(self->rig.stream, args, true));
	transforms_make(&batch, self->rig.stream, args, true);
	ask_to_yield(&rival);
	must(-pthread_create(&rival.thread, NULL, take_turn_on_thread, &rival));
	EXPECT_TRUE(transforms_run_right(&batch));
	ASSERT_TRUE(rival.was_granted);
	pthread_join(rival.thread, NULL);
	transforms_free(&batch);
}

DEVICE_TEST(cancelled_msm_leaves_its_result_alone)
{
	for (int can_yield = 0; can_yield < 2; can_yield++) {
		struct point sum, before;
		struct terms terms;

		tighten(&self->rig, 0, can_yield);
		terms_make(&terms, self->rig.stream, (struct recipe){ .group = 2, .count = TERMS });
		memset(&before, POISON, sizeof(before));
		sum = before;
		tripwire_set(terms.scalars, cancel_work, NULL, &self->rig);
		EXPECT_EQ(-ECANCELED, gpusched_msm(terms.stream, &terms.args, &sum));
		tripwire_join();
		EXPECT_EQ(0, memcmp(&sum, &before, sizeof(sum)));
		terms_free(&terms);
	}
}

DEVICE_TEST(cancelled_msm_batch_leaves_all_results_alone)
{
	const struct recipe recipe = {
		.group = 2, .count = SHORT_TERMS, .placement = RESIDENT_BASES, .batch = MSM_BATCH
	};
	struct terms terms;
	void *sums;

	tighten(&self->rig, 0, false);
	terms_make(&terms, self->rig.stream, recipe);
	sums = allocate(terms.sums_size);
	memset(terms.sums, POISON, terms.sums_size);
	tripwire_set(terms.scalars, cancel_work, NULL, &self->rig);
	EXPECT_EQ(-ECANCELED, gpusched_msm(terms.stream, &terms.args, sums));
	tripwire_join();
	EXPECT_EQ(0, memcmp(sums, terms.sums, terms.sums_size));
	release(sums, terms.sums_size);
	terms_free(&terms);
}

DEVICE_TEST(cancelled_ntt_batch_leaves_no_transform_half_done)
{
	const size_t size = (size_t)1 << NTT_LOG_SIZE;
	struct transforms batch;
	size_t done = 0;

	tighten(&self->rig, 0, false);
	make_batch(&batch, &self->rig);
	tripwire_set(batch.output, cancel_work, NULL, &self->rig);
	EXPECT_EQ(-ECANCELED, transforms_run(&batch));
	tripwire_join();
	while (done < NTT_BATCH && transform_is_right(&batch, done))
		done++;
	EXPECT_GT(done, 0);
	EXPECT_LT(done, NTT_BATCH);
	EXPECT_EQ(0, memcmp(batch.input + done * size, batch.output + done * size,
			    (NTT_BATCH - done) * size * sizeof(struct scalar)));
	transforms_free(&batch);
}

TEST_HARNESS_MAIN
