// SPDX-License-Identifier: GPL-2.0
/* At full size these need 17 GiB of host memory, and 10 GiB on the card. */
#include "compute/fixture.h"
#include "compute/terms.h"
#include "compute/transforms.h"

#define CPU_LOG_REDUCTION 9

/* The CPU would take minutes, so its sizes are smaller unless a bound is given. */
static unsigned int large_log(const struct rig *rig, unsigned int log_size)
{
	if (rig->backend == GPUSCHED_BACKEND_CPU && !getenv("GPUSCHED_TEST_MAX_LOG"))
		return log_size - CPU_LOG_REDUCTION;
	return bounded_log(log_size);
}

DEVICE_TEST(msm_matches_known_logarithms)
{
	static const struct {
		unsigned int log_size;
		struct recipe recipe;
	} cases[] = {
		{ 24, { .scalars = UNIFORM, .placement = ON_HOST } },
		{ 22, { .scalars = UNIFORM, .placement = ON_DEVICE } },
		{ 22, { .scalars = WITNESS, .placement = RESIDENT_BASES } },
		{ 22, { .scalars = UNIFORM, .placement = ON_DEVICE, .tables = true } },
		{ 20,
		  { .scalars = WITNESS, .placement = RESIDENT_BASES | STRIDED, .tables = true } },
		{ 20, { .scalars = ALL_EQUAL, .placement = ON_DEVICE } },
		{ 20, { .scalars = MOSTLY_EQUAL, .placement = RESIDENT_BASES, .tables = true } },
		{ 22, { .scalars = FEW_VALUES, .placement = ON_DEVICE } },
		{ 20, { .scalars = R_AND_MORE, .placement = STRIDED } },
		{ 19, { .points = ONE_POINT, .scalars = ALL_EQUAL, .placement = ON_DEVICE } },
		{ 19, { .points = OPPOSITE_PAIRS, .scalars = EQUAL_PAIRS } },
		{ 19, { .points = MIXED_POINTS, .placement = ON_DEVICE | MONTGOMERY_SCALARS } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases) * GROUPS; i++) {
		struct recipe recipe = cases[i / GROUPS].recipe;

		recipe.group = i % GROUPS;
		recipe.count = ((size_t)1 << large_log(&self->rig, cases[i / GROUPS].log_size)) + i;
		EXPECT_TRUE(sums_right(self->rig.stream, recipe));
	}
}

DEVICE_TEST(many_short_msms_match_known_logarithms)
{
	struct recipe recipe = { .count = (size_t)1 << large_log(&self->rig, 12),
				 .batch = ((size_t)1 << large_log(&self->rig, 10)) + 1 };

	for (recipe.group = 0; recipe.group < GROUPS; recipe.group++) {
		recipe.tables = recipe.group % 3 == 0;
		recipe.placement = recipe.group / 2 ? RESIDENT_BASES : ON_DEVICE;
		EXPECT_TRUE(sums_right(self->rig.stream, recipe));
	}
}

DEVICE_TEST(msm_streams_through_a_quarter_of_its_size)
{
	const struct recipe recipe = { .count = (size_t)1 << large_log(&self->rig, 23) };

	rig_configure(&self->rig,
		      (struct rig_settings){
			      .budget = max_size(recipe.count * 32, tight_budget(&self->rig)) });
	EXPECT_TRUE(sums_right(self->rig.stream, recipe));
}

DEVICE_TEST(ntt_matches_the_definition)
{
	static const struct gpusched_ntt_args cases[] = {
		{ .log_size = 28, .curve = GPUSCHED_BN254 },
		{ .log_size = 26,
		  .curve = GPUSCHED_BLS12_381,
		  .flags =
			  GPUSCHED_NTT_INVERSE | GPUSCHED_NTT_COSET | GPUSCHED_NTT_REVERSED_INPUT },
		{ .log_size = 23,
		  .curve = GPUSCHED_BLS12_381,
		  .batch = 5,
		  .flags = GPUSCHED_NTT_COSET },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct gpusched_ntt_args args = cases[i];

		args.log_size = large_log(&self->rig, args.log_size);
		EXPECT_TRUE(transforms_right(self->rig.stream, args, i % 2));
	}
}

/* The second runtime is always a CPU device, which cuts its work differently. */
static struct gpusched_runtime *open_reference(void)
{
	const struct gpusched_runtime_options options = { sizeof(options), GPUSCHED_BACKEND_CPU,
							  .memory_budget = 8 * MIB };
	struct gpusched_runtime *runtime;

	must(gpusched_runtime_open(NULL, &options, &runtime));
	return runtime;
}

DEVICE_TEST(msm_equals_that_of_a_cpu_device)
{
	struct gpusched_runtime *reference = open_reference();
	struct recipe recipe = { .count = ((size_t)1 << large_log(&self->rig, 18)) - 1 };

	for (recipe.group = 0; recipe.group < GROUPS; recipe.group++) {
		struct terms terms;

		terms_make(&terms, self->rig.stream, recipe);
		memset(terms.sums, POISON, terms.sums_size);
		must(gpusched_msm(gpusched_runtime_stream(reference, 0), &terms.args, terms.sums));
		EXPECT_TRUE(terms_sum_right(&terms));
		terms_free(&terms);
	}
	gpusched_runtime_close(reference);
}

DEVICE_TEST(ntt_equals_that_of_a_cpu_device)
{
	struct gpusched_runtime *reference = open_reference();

	for (unsigned int flags = 0; flags < NTT_FLAG_COMBINATIONS; flags++) {
		const struct gpusched_ntt_args args = {
			.flags = flags,
			.curve = flags % 3 ? GPUSCHED_BLS12_381 : GPUSCHED_BN254,
			.log_size = large_log(&self->rig, 19 + flags % 5),
		};
		struct transforms ours, theirs;

		transforms_make(&ours, self->rig.stream, args, flags % 7 < 4);
		transforms_make(&theirs, gpusched_runtime_stream(reference, 0), args, false);
		must(transforms_run(&ours));
		must(transforms_run(&theirs));
		EXPECT_EQ(0,
			  memcmp(ours.output, theirs.output, ours.length * sizeof(struct scalar)))
		TH_LOG("flags %#x", flags);
		transforms_free(&ours);
		transforms_free(&theirs);
	}
	gpusched_runtime_close(reference);
}

TEST_HARNESS_MAIN
