// SPDX-License-Identifier: GPL-2.0
/* Registering, listing and removing cards. */
#include "suite.h"

ARBITER_WITH_CARDS(cards, 2)

TEST_F(cards, are_listed_by_number)
{
	struct gpusched_card card = { .pci = "0000:3b:00.0", .name = "H100", .memory = 80 * GIB };
	struct gpusched_status *status;
	uint32_t id = 99;

	ASSERT_EQ(0, gpusched_card_remove(rig.arbiter, 0));
	ASSERT_EQ(0, gpusched_card_add(rig.arbiter, &card, &id));
	ASSERT_EQ(0, gpusched_status_read(rig.arbiter, &status));
	ASSERT_EQ(2, status->card_count);
	EXPECT_EQ(1, status->cards[0]->id);
	EXPECT_EQ(CARD_MEMORY, status->cards[0]->memory);
	EXPECT_EQ(id, status->cards[1]->id);
	EXPECT_EQ(80 * GIB, status->cards[1]->memory);
	EXPECT_STREQ("0000:3b:00.0", status->cards[1]->pci);
	EXPECT_STREQ("H100", status->cards[1]->name);
}

TEST_F(cards, are_known_by_uuid)
{
	uint32_t first, again = 99;

	ASSERT_EQ(0, add_card(100, GIB, &first));
	EXPECT_EQ(-EEXIST, add_card(100, 2 * GIB, &again));
	EXPECT_EQ(first, again);
}

TEST_F(cards, without_a_uuid_are_known_by_their_whole_address)
{
	struct gpusched_card card = { .pci = "0000:3b:00.0" }, other = { .pci = "0001:3b:00.0" };

	ASSERT_EQ(0, gpusched_card_add(rig.arbiter, &card, NULL));
	EXPECT_EQ(-EEXIST, gpusched_card_add(rig.arbiter, &card, NULL));
	EXPECT_EQ(0, gpusched_card_add(rig.arbiter, &other, NULL));
}

TEST_F(cards, never_get_a_used_number)
{
	uint32_t id;

	ASSERT_EQ(0, gpusched_card_remove(rig.arbiter, 1));
	ASSERT_EQ(0, add_card(1, GIB, &id));
	EXPECT_EQ(2, id);
	EXPECT_EQ(-ENXIO, try_claim(OPTIONS(ON(1))));
	EXPECT_EQ(-ENOENT, gpusched_card_remove(rig.arbiter, 1));
	EXPECT_EQ(-ENOENT, gpusched_card_drain(rig.arbiter, 1, true));
}

TEST_F(cards, number_at_most_64)
{
	for (uint32_t serial = 2; serial < 64; serial++)
		ASSERT_EQ(0, add_card(serial, GIB, NULL));
	EXPECT_EQ(-ENOSPC, add_card(64, GIB, NULL));
	EXPECT_EQ(~0ULL, granted(hold(OPTIONS(.min_cards = GPUSCHED_EVERY_CARD))));
}

TEST_F(cards, stay_while_held)
{
	struct gpusched_claim *holder = hold(OPTIONS(ON(0)));

	EXPECT_EQ(-EBUSY, gpusched_card_remove(rig.arbiter, 0));
	release(holder);
	EXPECT_EQ(0, gpusched_card_remove(rig.arbiter, 0));
}

TEST_F(cards, that_go_refuse_the_waiters_that_needed_them)
{
	struct gpusched_claim *holder = hold(OPTIONS(ON(0)));
	struct gpusched_claim *both = enqueue(OPTIONS(.min_cards = 2));
	struct gpusched_claim *either = enqueue(OPTIONS());

	ASSERT_EQ(0, gpusched_card_remove(rig.arbiter, 1));
	EXPECT_EQ(-ENXIO, gpusched_claim_wait(both, patient_deadline()));
	EXPECT_EQ(GPUSCHED_WHY_TOO_FEW_CARDS, state_of(both).why);
	release(holder);
	EXPECT_EQ(0b01, granted(either));
}

TEST_F(cards, that_come_serve_waiters)
{
	struct gpusched_claim *waiter;

	hold(OPTIONS(.min_cards = 2));
	waiter = enqueue(OPTIONS());
	ASSERT_EQ(0, add_card(100, GIB, NULL));
	EXPECT_EQ(0b100, granted(waiter));
}

TEST_F(cards, when_drained_keep_their_holder_and_get_no_other)
{
	struct gpusched_claim *holder = hold(OPTIONS(ON(0)));
	struct gpusched_claim *waiter = enqueue(OPTIONS(ON(0)));

	ASSERT_EQ(0, gpusched_card_drain(rig.arbiter, 0, true));
	EXPECT_EQ(GPUSCHED_PHASE_HELD, state_of(holder).phase);
	release(holder);
	EXPECT_EQ(GPUSCHED_WHY_DRAINED, state_of(waiter).why);
	ASSERT_EQ(0, gpusched_card_drain(rig.arbiter, 0, false));
	EXPECT_EQ(0b01, granted(waiter));
}

TEST_F(cards, when_drained_do_not_stall_the_rest)
{
	struct gpusched_claim *both, *all;

	ASSERT_EQ(0, gpusched_card_drain(rig.arbiter, 0, true));
	both = enqueue(OPTIONS(.min_cards = 2));
	all = hold(OPTIONS(.min_cards = GPUSCHED_EVERY_CARD));
	EXPECT_EQ(0b10, granted(all));
	ASSERT_EQ(0, gpusched_card_drain(rig.arbiter, 0, false));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
	release(all);
	EXPECT_EQ(0b11, granted(both));
}

TEST_F(cards, count_the_time_that_they_are_held)
{
	uint64_t start = monotonic_ns();
	struct gpusched_claim *holder = hold(OPTIONS(ON(1)));
	struct gpusched_status *status;

	usleep(20000);
	release(holder);
	ASSERT_EQ(0, gpusched_status_read(rig.arbiter, &status));
	EXPECT_EQ(0, status->cards[0]->busy_ns);
	EXPECT_LE(20 * MILLISECOND, status->cards[1]->busy_ns);
	EXPECT_GE(monotonic_ns() - start, status->cards[1]->busy_ns);
}

TEST_HARNESS_MAIN
