// SPDX-License-Identifier: GPL-2.0
/* The order of the queue, and shares of a card. */
#include "suite.h"

ARBITER_WITH_CARDS(queue, 2)

TEST_F(queue, is_in_order_of_priority_then_arrival)
{
	static const int priorities[] = { GPUSCHED_BACKGROUND, GPUSCHED_NORMAL, GPUSCHED_URGENT,
					  GPUSCHED_HIGH,       GPUSCHED_NORMAL, GPUSCHED_URGENT,
					  GPUSCHED_NORMAL };
	static const int order[] = { 2, 5, 3, 1, 4, 6, 0 };
	struct gpusched_claim *holder = hold(OPTIONS(ON(0))), *waiters[ARRAY_SIZE(order)];
	struct gpusched_status *status;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		waiters[i] = enqueue(OPTIONS(ON(0), .priority = priorities[i]));
	ASSERT_EQ(0, gpusched_status_read(rig.arbiter, &status));
	ASSERT_EQ(1 + ARRAY_SIZE(order), status->claim_count);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		release(holder);
		holder = waiters[order[i]];
		EXPECT_EQ(gpusched_claim_id(holder), status->claims[1 + i]->state.id);
		ASSERT_FALSE(waits(holder));
	}
}

TEST_F(queue, does_not_let_small_claims_starve_one_for_all_cards)
{
	struct gpusched_claim *holder = hold(OPTIONS());
	struct gpusched_claim *all = enqueue(OPTIONS(.min_cards = GPUSCHED_EVERY_CARD));
	struct gpusched_claim *small = enqueue(OPTIONS());

	EXPECT_EQ(GPUSCHED_WHY_BUSY, state_of(all).why);
	EXPECT_EQ(GPUSCHED_WHY_BEHIND, state_of(small).why);
	EXPECT_EQ(gpusched_claim_id(all), state_of(small).behind);
	release(holder);
	EXPECT_EQ(0b11, granted(all));
	EXPECT_TRUE(waits(small));
}

TEST_F(queue, lets_a_higher_priority_pass_one_for_all_cards)
{
	hold(OPTIONS(ON(0)));
	enqueue(OPTIONS(.min_cards = GPUSCHED_EVERY_CARD));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
	EXPECT_EQ(0, try_claim(OPTIONS(.priority = GPUSCHED_HIGH)));
}

TEST_F(queue, lets_a_claim_take_cards_that_none_ahead_could_use)
{
	hold(OPTIONS(ON(0)));
	enqueue(OPTIONS(ON(0), .priority = GPUSCHED_URGENT));
	EXPECT_EQ(0b10, granted(hold(OPTIONS(.priority = GPUSCHED_BACKGROUND))));
}

TEST_F(queue, moves_on_when_its_head_leaves)
{
	struct gpusched_claim *both, *small;

	hold(OPTIONS(ON(0)));
	both = enqueue(OPTIONS(.min_cards = 2));
	small = enqueue(OPTIONS());
	release(both);
	EXPECT_EQ(0b10, granted(small));
	EXPECT_EQ(1, counters().abandoned);
}

TEST_F(queue, counts_the_time_that_claims_wait)
{
	struct gpusched_claim *holder = hold(OPTIONS(ON(0))), *waiter = enqueue(OPTIONS(ON(0)));
	struct gpusched_counters totals;

	usleep(20000);
	release(holder);
	granted(waiter);
	totals = counters();
	EXPECT_EQ(2, totals.grants);
	EXPECT_EQ(1, totals.releases);
	EXPECT_LE(20 * MILLISECOND, totals.wait_ns);
	EXPECT_EQ(1, totals.waits[0]);
	EXPECT_EQ(0, totals.waits[1]);
}

ARBITER_WITH_CARDS(shares, 2)

TEST_F(shares, fill_a_card_to_the_byte)
{
	struct gpusched_claim *most = hold(OPTIONS(ON(0), .memory = CARD_MEMORY - 1)), *waiter;

	EXPECT_EQ(CARD_MEMORY - 1, gpusched_claim_budget(most));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(0), .memory = 2)));
	hold(OPTIONS(ON(0), .memory = 1));
	waiter = enqueue(OPTIONS(ON(0), .memory = 1));
	release(most);
	EXPECT_EQ(0b01, granted(waiter));
}

TEST_F(shares, do_not_mix_with_whole_cards)
{
	hold(OPTIONS(ON(0), .memory = 1));
	hold(OPTIONS(ON(1)));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(1), .memory = 1)));
}

TEST_F(shares, are_packed_so_that_whole_cards_stay_free)
{
	hold(OPTIONS(ON(1), .memory = 4 * GIB));
	EXPECT_EQ(0b10, granted(hold(OPTIONS(.memory = 12 * GIB))));
	EXPECT_EQ(0b01, granted(hold(OPTIONS())));
}

TEST_F(shares, do_not_starve_a_claim_for_the_whole_card)
{
	struct gpusched_claim *share = hold(OPTIONS(ON(0), .memory = GIB));
	struct gpusched_claim *whole = enqueue(OPTIONS(ON(0)));

	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(0), .memory = GIB)));
	release(share);
	EXPECT_EQ(0b01, granted(whole));
}

TEST_F(shares, go_only_to_cards_that_are_large_enough)
{
	ASSERT_EQ(0, add_card(100, 80 * GIB, NULL));
	EXPECT_EQ(0b100, granted(hold(OPTIONS(.memory = 60 * GIB))));
	enqueue(OPTIONS(.memory = 60 * GIB));
	EXPECT_EQ(0, try_claim(OPTIONS(.min_cards = 2)));
}

TEST_HARNESS_MAIN
