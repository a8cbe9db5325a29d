// SPDX-License-Identifier: GPL-2.0
/* The netlink dumps, read with libnl. */
#include <sched.h>

#include "conformance/suite.h"

ARBITER_WITH_CARDS(dump, 64)

TEST_F(dump, spans_many_messages_in_the_order_of_the_queue)
{
	struct gpusched_status *status;
	uint64_t ids[200];

	ids[0] = gpusched_claim_id(hold(OPTIONS(ON(63), .name = "first")));
	for (size_t i = 1; i < ARRAY_SIZE(ids); i++)
		ids[i] = gpusched_claim_id(enqueue(OPTIONS(ON(63))));
	ASSERT_EQ(0, gpusched_status_dump(&status));
	ASSERT_EQ(64, status->card_count);
	ASSERT_EQ(ARRAY_SIZE(ids), status->claim_count);
	for (uint32_t i = 0; i < 64; i++)
		EXPECT_EQ(i, status->cards[i]->id);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		EXPECT_EQ(ids[i], status->claims[i]->state.id);
	EXPECT_EQ(getpid(), status->claims[0]->pid);
	EXPECT_STREQ("first", status->claims[0]->terms.name);
}

static void dump_from_inside(const void *unused)
{
	struct gpusched_status *status;

	(void)unused;
	must(!gpusched_status_dump(&status) && status->claim_count == 1);
	must(!status->claims[0]->pid && !status->claims[0]->terms.name[0] &&
	     status->claims[0]->uid);
}

TEST_F(dump, hides_the_owners_that_the_asker_cannot_see)
{
	hold(OPTIONS(.name = "private"));
	ASSERT_EQ(0, unshare(CLONE_NEWPID | CLONE_NEWNET));
	EXPECT_EQ(0, reap(spawn(dump_from_inside, NULL)));
}

TEST_HARNESS_MAIN
