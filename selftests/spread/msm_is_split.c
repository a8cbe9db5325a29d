// SPDX-License-Identifier: GPL-2.0
/* MSMs on logical devices, against the sums that their points' logarithms give. */
#include <gpusched/memory.h>
#include <gpusched/spread.h>
#include <math.h>
#include <poll.h>
#include "compute/fixture.h"
#include "compute/rival.h"
#include "compute/terms.h"
#include "compute/tripwire.h"

/* Just enough for two devices to be timed, on 512 points each. */
#define TIMED_TERMS ((size_t)1 << 15)
#define PROBE_TERMS 512

static struct gpusched_spread *open_spread(struct rig *rig, struct rig_settings settings)
{
	struct gpusched_spread *spread;

	rig_configure(rig, settings);
	must(gpusched_spread_open(rig->runtime, &spread));
	return spread;
}

static struct gpusched_spread_msm_args args_of(const struct terms *terms,
					       struct gpusched_spread_bases *bases)
{
	return (struct gpusched_spread_msm_args){
		.size = sizeof(struct gpusched_spread_msm_args),
		.flags = terms->args.flags,
		.count = terms->args.count,
		.points = bases ? NULL : &terms->points,
		.bases = bases,
		.first_point = terms->args.first_point,
		.scalars = terms->scalars + terms->args.first_scalar,
	};
}

static bool is_right(struct gpusched_spread *spread, const struct terms *terms,
		     struct gpusched_spread_bases *bases)
{
	const struct gpusched_spread_msm_args args = args_of(terms, bases);
	struct point sum;

	memset(&sum, POISON, sizeof(sum));
	must(gpusched_spread_msm(spread, &args, &sum));
	return !memcmp(&sum, terms->sums, terms->point_size);
}

static size_t in_use(struct rig *rig, unsigned int device)
{
	struct gpusched_memory_stats stats = { .size = sizeof(stats) };

	must(gpusched_memory_get_stats(gpusched_runtime_stream(rig->runtime, device),
				       GPUSCHED_MEMORY_DEVICE, &stats));
	return stats.in_use;
}

DEVICE_TEST(takes_any_count_of_devices)
{
	/* A simulated card is slow for each sum, however short. */
	const unsigned int most = bounded_log(8) < 8 ? 3 : 8;

	for (unsigned int devices = 1; devices <= most; devices++) {
		struct gpusched_spread *spread =
			open_spread(&self->rig, (struct rig_settings){ .devices = devices });

		for (size_t i = 0; i < 2; i++) {
			const struct recipe recipe = {
				.group = (devices + 1) % GROUPS,
				.count = i ? odd_count(10) : devices - 1,
				.points = MIXED_POINTS,
				.placement = devices % 2 ? STRIDED | MONTGOMERY_SCALARS : ON_HOST,
			};
			struct gpusched_spread_bases *bases;
			struct terms terms;

			terms_make(&terms, self->rig.stream, recipe);
			EXPECT_TRUE(is_right(spread, &terms, NULL));
			must(gpusched_spread_bases_create(spread, &terms.points, 0, &bases));
			if (devices == 2)
				must(gpusched_spread_bases_precompute(bases, 0));
			EXPECT_TRUE(is_right(spread, &terms, bases));
			gpusched_spread_bases_free(bases);
			terms_free(&terms);
		}
		gpusched_spread_close(spread);
	}
}

DEVICE_TEST(parts_follow_the_speeds_or_else_the_memory)
{
	const double speeds[] = { 3, 0, 1 };
	struct gpusched_spread *spread =
		open_spread(&self->rig, (struct rig_settings){ .devices = 3 });
	struct gpusched_spread_bases *bases;
	struct terms terms;

	terms_make(&terms, self->rig.stream, (struct recipe){ .group = 2, .count = 256 });
	must(gpusched_spread_set_speeds(spread, speeds, 3));
	must(gpusched_spread_bases_create(spread, &terms.points, 0, &bases));
	EXPECT_EQ(192 * terms.point_size, in_use(&self->rig, 0));
	EXPECT_EQ(0, in_use(&self->rig, 1));
	EXPECT_EQ(64 * terms.point_size, in_use(&self->rig, 2));
	gpusched_spread_bases_free(bases);

	must(gpusched_memory_trim(self->rig.stream, GPUSCHED_MEMORY_DEVICE));
	must(gpusched_memory_set_cap(self->rig.stream, GPUSCHED_MEMORY_DEVICE, 4 * KIB));
	must(gpusched_spread_bases_create(spread, &terms.points, 0, &bases));
	EXPECT_LT(0, in_use(&self->rig, 1));
	EXPECT_TRUE(is_right(spread, &terms, bases));
	gpusched_spread_bases_free(bases);
	terms_free(&terms);
	gpusched_spread_close(spread);
}

/* Lasts many times as long as the call has so far, whatever the machine's speed. */
static void hold_up(void *context)
{
	const uint64_t *start = context;

	poll(NULL, 0, 500 + (int)((monotonic_ns() - *start) / 1000000) * 5);
}

DEVICE_TEST(a_slow_device_gets_less)
{
	struct gpusched_spread *spread;
	struct terms terms;
	uint64_t start;

	if (bounded_log(15) < 15)
		SKIP(return, "too long a sum for a simulated card");
	spread = open_spread(&self->rig, (struct rig_settings){ .devices = 2, .threads = 1 });
	terms_make(&terms, self->rig.stream, (struct recipe){ .group = 2, .count = TIMED_TERMS });
	EXPECT_TRUE(gpusched_spread_share(spread, 1) == 0.5);
	start = monotonic_ns();
	tripwire_set(terms.point_bytes + terms.point_size * 2 * PROBE_TERMS, hold_up, NULL, &start);
	EXPECT_TRUE(is_right(spread, &terms, NULL));
	tripwire_join();
	EXPECT_TRUE(gpusched_spread_share(spread, 1) < 0.4);
	terms_free(&terms);
	gpusched_spread_close(spread);
}

DEVICE_TEST(all_devices_yield_and_go_on)
{
	const struct rig_settings settings = { .budget = 2 * tight_budget(&self->rig),
					       .threads = 1,
					       .can_yield = true,
					       .devices = 2 };
	struct gpusched_spread *spread = open_spread(&self->rig, settings);
	struct rival rival = { .rig = &self->rig };
	struct terms terms;

	terms_make(&terms, self->rig.stream, (struct recipe){ .group = 2, .count = 8401 });
	tripwire_set(terms.point_bytes, ask_to_yield, take_turn, &rival);
	EXPECT_TRUE(is_right(spread, &terms, NULL));
	must(gpusched_runtime_yield(self->rig.runtime));
	tripwire_join();
	EXPECT_EQ(1, gpusched_runtime_yields(self->rig.runtime));
	terms_free(&terms);
	gpusched_spread_close(spread);
}

DEVICE_TEST(refuses_with_the_cause)
{
	const double unfit[][2] = { { 0, 0 }, { -1, 2 }, { NAN, 1 }, { INFINITY, 1 } };
	struct gpusched_spread *spread =
		open_spread(&self->rig, (struct rig_settings){ .devices = 2 });
	struct gpusched_spread_msm_args args;
	struct point sum = { { POISON } };
	struct terms terms;

	for (size_t i = 0; i < ARRAY_SIZE(unfit); i++)
		EXPECT_EQ(-EINVAL, gpusched_spread_set_speeds(spread, unfit[i], 2));
	terms_make(&terms, self->rig.stream, (struct recipe){ .group = 2, .count = 10 });
	args = args_of(&terms, NULL);
	args.first_point = 1;
	EXPECT_EQ(-EINVAL, gpusched_spread_msm(spread, &args, &sum));
	EXPECT_NE(NULL, strstr(gpusched_last_error(), "past the last of 10"));

	args.first_point = 0;
	must(gpusched_memory_set_cap(gpusched_runtime_stream(self->rig.runtime, 1),
				     GPUSCHED_MEMORY_DEVICE, 256));
	EXPECT_EQ(-ENOMEM, gpusched_spread_msm(spread, &args, &sum));
	EXPECT_EQ(gpusched_last_error(), strstr(gpusched_last_error(), "device 1: "));
	EXPECT_EQ(POISON, sum.limbs[0]);
	terms_free(&terms);
	gpusched_spread_close(spread);
}

TEST_HARNESS_MAIN
