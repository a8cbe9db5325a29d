// SPDX-License-Identifier: GPL-2.0
/* Who is asked to yield, and what happens when they do, or don't. */
#include <poll.h>

#include "suite.h"

ARBITER_WITH_CARDS(yielding, 3)

#define YIELDER(...) OPTIONS(.flags = GPUSCHED_CAN_YIELD, __VA_ARGS__)
#define URGENT(...) OPTIONS(.priority = GPUSCHED_URGENT, __VA_ARGS__)
#define PATIENT_POLICY POLICY(.yield_ms = 1000000)

static void yield_without_waiting(struct gpusched_claim *claim)
{
	must(gpusched_claim_yield(claim, GPUSCHED_NO_WAIT) == -EAGAIN);
}

TEST_F(yielding, returns_a_holder_to_its_old_place)
{
	struct gpusched_claim *holder = hold(YIELDER(ON(0))), *later = enqueue(OPTIONS(ON(0)));
	struct gpusched_claim *urgent;

	EXPECT_FALSE(is_asked(holder));
	urgent = enqueue(URGENT(ON(0)));
	EXPECT_EQ(GPUSCHED_WHY_YIELDING, state_of(urgent).why);
	await(gpusched_claim_should_yield(holder));
	yield_without_waiting(holder);
	EXPECT_EQ(0b001, granted(urgent));
	release(urgent);
	EXPECT_EQ(0b001, granted(holder));
	EXPECT_FALSE(is_asked(holder));
	EXPECT_TRUE(waits(later));
	EXPECT_EQ(1, counters().yields);
}

static void yield_when_asked(const void *options)
{
	struct gpusched_claim *claim = hold_and_tell(options);

	while (gpusched_claim_update(claim) != GPUSCHED_ASKED_TO_YIELD)
		must(is_ready(gpusched_claim_fd(claim), POLLIN, PATIENCE));
	must(!gpusched_claim_yield(claim, GPUSCHED_FOREVER));
	tell(parent, gpusched_claim_card(claim, 0)->id);
}

TEST_F(yielding, is_one_call_that_may_end_on_another_card)
{
	struct gpusched_claim *others = hold(OPTIONS(ON(1, 2), .min_cards = 2)), *urgent;
	struct peer holder = spawn(yield_when_asked, YIELDER());

	hear(holder);
	ASSERT_EQ(0, gpusched_claim_acquire(URGENT(), patient_deadline(), &urgent));
	EXPECT_EQ(0b001, granted(urgent));
	release(others);
	EXPECT_EQ(1, hear(holder));
}

TEST_F(yielding, is_asked_of_just_enough_holders_of_the_lowest_priority)
{
	struct gpusched_claim *high = hold(YIELDER(.priority = GPUSCHED_HIGH));
	struct gpusched_claim *background = hold(YIELDER(.priority = GPUSCHED_BACKGROUND));
	struct gpusched_claim *normal = hold(YIELDER());

	set_policy(PATIENT_POLICY);
	enqueue(URGENT(.min_cards = 2, .max_cards = 3));
	EXPECT_TRUE(is_asked(background));
	EXPECT_TRUE(is_asked(normal));
	EXPECT_FALSE(is_asked(high));
}

TEST_F(yielding, spares_a_holder_that_another_makes_needless)
{
	struct gpusched_claim *pair = hold(YIELDER(.min_cards = 2)), *single = hold(YIELDER());

	set_policy(PATIENT_POLICY);
	enqueue(URGENT(.min_cards = 2));
	EXPECT_TRUE(is_asked(pair));
	EXPECT_FALSE(is_asked(single));
}

TEST_F(yielding, is_asked_of_just_enough_shares)
{
	struct gpusched_claim *shares[3];

	set_policy(PATIENT_POLICY);
	for (int i = 0; i < 3; i++)
		shares[i] = hold(YIELDER(ON(0), .memory = 5 * GIB));
	enqueue(URGENT(ON(0), .memory = 6 * GIB));
	EXPECT_EQ(1, is_asked(shares[0]) + is_asked(shares[1]) + is_asked(shares[2]));
}

TEST_F(yielding, is_not_asked_of_equals_or_of_those_who_cannot)
{
	hold(YIELDER(ON(0), .priority = GPUSCHED_URGENT));
	hold(OPTIONS(ON(1), .priority = GPUSCHED_BACKGROUND));
	enqueue(URGENT(ON(0, 1)));
	EXPECT_EQ(0, counters().yield_requests);
}

TEST_F(yielding, is_not_asked_for_until_it_would_help)
{
	struct gpusched_claim *willing = hold(YIELDER()), *unwilling = hold(OPTIONS());

	enqueue(URGENT(.min_cards = GPUSCHED_EVERY_CARD));
	EXPECT_FALSE(is_asked(willing));
	release(unwilling);
	EXPECT_TRUE(is_asked(willing));
}

TEST_F(yielding, is_asked_of_another_when_one_does_not_answer)
{
	struct gpusched_claim *deaf = hold(YIELDER(ON(0), .priority = GPUSCHED_BACKGROUND));
	struct gpusched_claim *other = hold(YIELDER(ON(1))), *urgent;
	uint64_t start = monotonic_ns();

	set_policy(POLICY(.yield_ms = 100));
	urgent = enqueue(URGENT(ON(0, 1)));
	EXPECT_TRUE(is_asked(deaf));
	await(gpusched_claim_should_yield(other));
	EXPECT_LE(start + 100 * MILLISECOND, monotonic_ns());
	yield_without_waiting(other);
	EXPECT_EQ(0b010, granted(urgent));
	EXPECT_EQ(GPUSCHED_PHASE_HELD, state_of(deaf).phase);
	EXPECT_FALSE(is_asked(deaf));
}

TEST_F(yielding, is_called_off_when_the_waiter_leaves)
{
	struct gpusched_claim *holder = hold(YIELDER(ON(0))), *urgent = enqueue(URGENT(ON(0)));

	await(gpusched_claim_should_yield(holder));
	release(urgent);
	await(!gpusched_claim_should_yield(holder));
	EXPECT_EQ(0, gpusched_claim_yield(holder, GPUSCHED_NO_WAIT));
}

TEST_HARNESS_MAIN
