// SPDX-License-Identifier: GPL-2.0
/* Wherever the key lies, and whatever interrupts it, a proof is the one that its trapdoor gives. */
#include <gpusched/memory.h>
#include "compute/fixture.h"
#include "compute/tripwire.h"
#include "prove/case.h"

static const struct rig_settings roomy;

static unsigned int resident_sums(const struct gpusched_prover *prover)
{
	unsigned int count = 0;

	for (enum sum sum = 0; sum < SUMS; sum++)
		count += prover->bases[sum] != NULL;
	return count;
}

DEVICE_TEST(with_a_resident_key_and_its_tables)
{
	const bool cuda = variant->backend == GPUSCHED_BACKEND_CUDA;
	struct proof_case proof_case;
	size_t tables = POISON;

	case_make(&proof_case, &self->rig, GPUSCHED_BN254, bounded_log(13), true);
	case_load(&proof_case, &self->rig, roomy, 0);
	EXPECT_EQ(cuda ? SUMS : 0, resident_sums(proof_case.prover));
	EXPECT_EQ(cuda, proof_case.prover->second_stream != NULL);
	EXPECT_TRUE(proves_exactly(&proof_case));

	must(gpusched_prover_precompute(proof_case.prover, 3 * proof_case.key->memory_size,
					&tables));
	EXPECT_EQ(cuda, tables > 0);
	EXPECT_LE(tables, 3 * proof_case.key->memory_size);
	proof_case.prover->piece_size = 2 * KIB;
	EXPECT_TRUE(proves_exactly(&proof_case));
	case_free(&proof_case);
}

/* The pieces are shorter than the longest rows. */
DEVICE_TEST(with_a_streamed_key)
{
	struct proof_case proof_case;

	case_make(&proof_case, &self->rig, GPUSCHED_BLS12_381, bounded_log(11), false);
	case_load(&proof_case, &self->rig, roomy, GPUSCHED_PROVER_STREAM);
	EXPECT_EQ(0, resident_sums(proof_case.prover));
	EXPECT_LT(proof_case.key->points[SUM_B2].count, proof_case.key->signals * 3 / 4);
	proof_case.prover->piece_size = 2 * KIB;
	EXPECT_TRUE(proves_exactly(&proof_case));
	case_free(&proof_case);
}

DEVICE_TEST(inside_a_budget_that_leaves_no_room_for_the_key)
{
	const unsigned int log_size = bounded_log(12);
	const size_t workspace = (size_t)(1 + POLYNOMIALS) * GPUSCHED_SCALAR_SIZE << log_size;
	const size_t budget = tight_budget(&self->rig) + 2 * workspace;
	struct gpusched_memory_stats stats = { .size = sizeof(stats) };
	struct proof_case proof_case;

	case_make(&proof_case, &self->rig, GPUSCHED_BN254, log_size, false);
	case_load(&proof_case, &self->rig, (struct rig_settings){ .budget = budget }, 0);
	EXPECT_EQ(0, resident_sums(proof_case.prover));
	EXPECT_TRUE(proves_exactly(&proof_case));
	must(gpusched_memory_get_stats(self->rig.stream, GPUSCHED_MEMORY_DEVICE, &stats));
	EXPECT_LE(stats.peak_reserved, budget);

	case_load(&proof_case, &self->rig, (struct rig_settings){ .budget = workspace / 2 }, 0);
	EXPECT_EQ(-ENOMEM, gpusched_prove(proof_case.prover, proof_case.witness,
					  proof_case.key->signals, &(struct gpusched_proof){ 0 }));
	EXPECT_TRUE(strstr(gpusched_last_error(), "the witness and its polynomials need"));
	case_free(&proof_case);
}

DEVICE_TEST(after_a_yield_amid_the_constraints_or_the_sums)
{
	struct proof_case proof_case;
	const struct gpusched_zkey *key;

	case_make(&proof_case, &self->rig, GPUSCHED_BN254, bounded_log(10), true);
	key = proof_case.key;
	case_load(&proof_case, &self->rig, (struct rig_settings){ .can_yield = true },
		  GPUSCHED_PROVER_STREAM);
	proof_case.prover->piece_size = 2 * KIB;
	ASSERT_TRUE(proves_around_rival(&proof_case, &self->rig, key->matrix.coefficients + 8 * KIB,
					NULL));
	ASSERT_TRUE(proves_around_rival(&proof_case, &self->rig, key->points[SUM_A].data, NULL));
	EXPECT_EQ(2, gpusched_runtime_yields(self->rig.runtime));
	case_free(&proof_case);
}

/* The host reads the matrix's starts once the second stream's thread has been started. */
DEVICE_TEST(after_a_yield_of_a_resident_key_on_two_streams)
{
	struct proof_case proof_case;
	struct gpusched_zkey *key;
	size_t size;

	case_make(&proof_case, &self->rig, GPUSCHED_BN254, bounded_log(14), true);
	key = proof_case.key;
	size = key->signals * sizeof(*key->places);
	key->places = memcpy(allocate(size), key->places, size); /* off the tripwire's page */
	case_load(&proof_case, &self->rig, (struct rig_settings){ .can_yield = true }, 0);
	must(gpusched_prover_precompute(proof_case.prover, 0, NULL));
	ASSERT_TRUE(proves_around_rival(&proof_case, &self->rig, key->matrix.starts, NULL));
	release(key->places, size);
	case_free(&proof_case);
}

static void cancel(void *runtime)
{
	gpusched_runtime_cancel(runtime);
}

DEVICE_TEST(after_a_cancelled_proof_that_wrote_nothing)
{
	struct gpusched_proof proof, untouched;
	struct proof_case proof_case;

	memset(&proof, POISON, sizeof(proof));
	untouched = proof;
	case_make(&proof_case, &self->rig, GPUSCHED_BN254, 2, false);
	case_load(&proof_case, &self->rig, roomy, 0);
	tripwire_set(proof_case.witness, cancel, NULL, self->rig.runtime);
	EXPECT_EQ(-ECANCELED, gpusched_prove(proof_case.prover, proof_case.witness, 4, &proof));
	tripwire_join();
	EXPECT_EQ(0, memcmp(&proof, &untouched, sizeof(proof)));
	gpusched_runtime_resume(self->rig.runtime);
	EXPECT_TRUE(proves_exactly(&proof_case));
	case_free(&proof_case);
}

DEVICE_TEST(but_bad_arguments_are_refused)
{
	struct gpusched_prover *prover;
	struct proof_case proof_case;
	struct gpusched_proof proof;

	case_make(&proof_case, &self->rig, GPUSCHED_BN254, 2, false);
	case_load(&proof_case, &self->rig, roomy, 0);
	EXPECT_EQ(-EINVAL, gpusched_prove(proof_case.prover, proof_case.witness, 3, &proof));
	EXPECT_TRUE(strstr(gpusched_last_error(), "has 3 values, but the key needs 4"));
	EXPECT_EQ(-EINVAL, gpusched_prove(proof_case.prover, NULL, 4, &proof));
	EXPECT_EQ(-EINVAL, gpusched_prove(NULL, proof_case.witness, 4, &proof));
	EXPECT_EQ(-EINVAL, gpusched_prover_create(self->rig.stream, proof_case.key, 2, &prover));
	EXPECT_EQ(-EINVAL, gpusched_prover_create(NULL, proof_case.key, 0, &prover));
	EXPECT_EQ(NULL, prover);
	case_free(&proof_case);
}

TEST_HARNESS_MAIN
