// SPDX-License-Identifier: GPL-2.0
/* Asking for cards, waiting for them, and being refused. */
#include <poll.h>
#include <sys/time.h>

#include "suite.h"

ARBITER_WITH_CARDS(claims, 4)

#define EVERY_CARD OPTIONS(.min_cards = GPUSCHED_EVERY_CARD)

TEST_F(claims, take_as_many_cards_as_they_ask_for)
{
	EXPECT_EQ(0b0001, granted(hold(OPTIONS())));
	EXPECT_EQ(0b0110, granted(hold(OPTIONS(.min_cards = 2))));
	EXPECT_EQ(0b1000, granted(hold(OPTIONS(.min_cards = 1, .max_cards = 3))));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
}

TEST_F(claims, take_all_cards_and_give_them_back)
{
	struct gpusched_claim *all = hold(EVERY_CARD);

	EXPECT_EQ(0b1111, granted(all));
	release(all);
	EXPECT_EQ(0, try_claim(EVERY_CARD));
}

TEST_F(claims, take_named_cards)
{
	EXPECT_EQ(0b1010, granted(hold(OPTIONS(ON(3, 1), .min_cards = 2))));
	EXPECT_EQ(0b0100, granted(hold(OPTIONS(ON(1, 2, 3), .max_cards = 3))));
}

TEST_F(claims, are_granted_whole_or_not_at_all)
{
	struct gpusched_claim *first = hold(OPTIONS(ON(0))), *second = hold(OPTIONS(ON(1)));
	struct gpusched_claim *all = enqueue(EVERY_CARD);

	release(first);
	EXPECT_TRUE(waits(all));
	EXPECT_EQ(0, state_of(all).cards.count);
	release(second);
	EXPECT_EQ(0b1111, granted(all));
}

TEST_F(claims, that_only_try_leave_no_trace)
{
	struct gpusched_status *status;

	hold(OPTIONS(ON(0), .flags = GPUSCHED_CAN_YIELD));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(0), .priority = GPUSCHED_URGENT)));
	ASSERT_EQ(0, gpusched_status_read(rig.arbiter, &status));
	EXPECT_EQ(1, status->claim_count);
	EXPECT_EQ(0, status->counters.yield_requests);
}

TEST_F(claims, time_out_no_sooner_than_their_deadline)
{
	struct gpusched_claim *claim;
	uint64_t deadline;

	hold(OPTIONS(ON(0)));
	deadline = monotonic_ns() + 30 * MILLISECOND;
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_acquire(EVERY_CARD, deadline, &claim));
	EXPECT_LE(deadline, monotonic_ns());
	await(!try_claim(OPTIONS(.min_cards = 3)));
}

TEST_F(claims, keep_their_place_when_a_wait_times_out)
{
	struct gpusched_claim *holder = hold(EVERY_CARD);
	struct gpusched_claim *first = enqueue(EVERY_CARD), *second = enqueue(EVERY_CARD);

	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(first, monotonic_ns() + MILLISECOND));
	release(holder);
	EXPECT_TRUE(waits(second));
	/* The grant wins over a deadline that has passed. */
	EXPECT_EQ(0, gpusched_claim_wait(first, 1));
}

static void ignore(int number)
{
	(void)number;
}

static void start_signals(void)
{
	struct itimerval often = { { .tv_usec = 20000 }, { .tv_usec = 20000 } };

	must(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	must(!setitimer(ITIMER_REAL, &often, NULL));
}

TEST_F(claims, keep_their_deadline_through_signals)
{
	struct gpusched_claim *holder = hold(EVERY_CARD), *plain = enqueue(EVERY_CARD);
	struct gpusched_claim *interruptible = enqueue(OPTIONS(.flags = GPUSCHED_INTERRUPTIBLE));
	uint64_t deadline = monotonic_ns() + 100 * MILLISECOND;

	start_signals();
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(plain, deadline));
	EXPECT_LE(deadline, monotonic_ns());
	EXPECT_EQ(-EINTR, gpusched_claim_wait(interruptible, patient_deadline()));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	release(holder);
	EXPECT_EQ(0b1111, granted(plain));
}

static void wait_for_ever(const void *unused)
{
	struct gpusched_claim *claim = enqueue(OPTIONS());

	(void)unused;
	tell(parent, 0);
	tell(parent, gpusched_claim_wait(claim, GPUSCHED_FOREVER));
}

TEST_F(claims, wake_a_sleeping_waiter)
{
	struct gpusched_claim *holder = hold(EVERY_CARD);
	struct peer waiter = spawn(wait_for_ever, NULL);

	hear(waiter);
	await(process_state(waiter.pid) == 'S');
	release(holder);
	EXPECT_EQ(0, hear(waiter));
}

TEST_F(claims, can_be_polled)
{
	struct gpusched_claim *holder = hold(EVERY_CARD), *waiter = enqueue(OPTIONS());
	int fd = gpusched_claim_fd(waiter);

	ASSERT_LE(0, fd);
	EXPECT_EQ(GPUSCHED_WAITING, gpusched_claim_update(waiter));
	EXPECT_FALSE(is_ready(fd, POLLIN, 0));
	release(holder);
	EXPECT_TRUE(is_ready(fd, POLLIN, PATIENCE));
	EXPECT_EQ(GPUSCHED_HELD, gpusched_claim_update(waiter));
}

TEST_F(claims, are_listed_with_their_owner)
{
	struct peer holder = spawn(hold_until_told, OPTIONS(ON(2), .name = "sealing"));
	struct gpusched_claim_entry held = entry_of(hear(holder));
	struct gpusched_claim *waiter = enqueue(OPTIONS(ON(2), .priority = GPUSCHED_HIGH));
	struct gpusched_claim_entry waiting = entry_of(gpusched_claim_id(waiter));

	EXPECT_EQ(holder.pid, held.pid);
	EXPECT_EQ(geteuid(), held.uid);
	EXPECT_STREQ("sealing", held.terms.name);
	EXPECT_EQ(GPUSCHED_PHASE_HELD, held.state.phase);
	EXPECT_EQ(1, held.state.cards.count);
	EXPECT_EQ(2, held.state.cards.ids[0]);
	EXPECT_EQ(getpid(), waiting.pid);
	EXPECT_EQ(GPUSCHED_PRIORITY_HIGH, waiting.terms.priority);
	EXPECT_EQ(GPUSCHED_WHY_BUSY, waiting.state.why);
	EXPECT_LT(held.state.arrived_ns, waiting.state.arrived_ns);
}

TEST_F(claims, without_a_lock_exclude_nobody_but_show)
{
	struct gpusched_claim *before = hold(OPTIONS(.flags = GPUSCHED_NO_LOCK));

	EXPECT_EQ(0b1111, granted(hold(EVERY_CARD)));
	EXPECT_EQ(0, try_claim(OPTIONS(.flags = GPUSCHED_NO_LOCK)));
	EXPECT_EQ(getpid(), entry_of(gpusched_claim_id(before)).pid);
}

#define WHY(name) gpusched_why_text(GPUSCHED_WHY_##name)

static bool is_refused(const struct gpusched_claim_options *options, const char *reason)
{
	struct gpusched_claim *claim;

	return gpusched_claim_acquire(options, GPUSCHED_FOREVER, &claim) == -ENXIO &&
	       strstr(gpusched_last_error(), reason);
}

TEST_F(claims, that_can_never_be_met_are_refused_with_the_reason)
{
	set_policy(POLICY(.num_rules = 1, .rules = { { 3, GPUSCHED_PRIORITY_HIGH, 0 } }));
	EXPECT_TRUE(is_refused(OPTIONS(.min_cards = 5), WHY(TOO_FEW_CARDS)));
	EXPECT_TRUE(is_refused(OPTIONS(ON(1, 1), .min_cards = 2), WHY(TOO_FEW_CARDS)));
	EXPECT_TRUE(is_refused(OPTIONS(ON(0, 4)), WHY(UNKNOWN_CARD)));
	EXPECT_TRUE(is_refused(OPTIONS(.memory = CARD_MEMORY + 1), WHY(MEMORY)));
	EXPECT_TRUE(is_refused(OPTIONS(.group = "nowhere"), "no group named nowhere"));
	EXPECT_TRUE(is_refused(OPTIONS(.min_cards = 4), WHY(RESERVED)));
	for (uint32_t id = 0; id < 4; id++)
		ASSERT_EQ(0, gpusched_card_remove(rig.arbiter, id));
	EXPECT_TRUE(is_refused(EVERY_CARD, WHY(NO_CARDS)));
}

TEST_F(claims, may_not_wait_for_ever_for_their_own_thread)
{
	struct gpusched_claim *claim;

	hold(OPTIONS(ON(0)));
	EXPECT_EQ(-EDEADLK, gpusched_claim_acquire(EVERY_CARD, GPUSCHED_FOREVER, &claim));
	EXPECT_EQ(0, gpusched_claim_acquire(OPTIONS(), GPUSCHED_FOREVER, &claim));
}

TEST_F(claims, have_names_of_up_to_63_bytes)
{
	char name[GPUSCHED_NAME_SIZE + 1] = {};
	struct gpusched_claim_entry entry;

	memset(name, 'n', GPUSCHED_NAME_SIZE);
	EXPECT_EQ(-EINVAL, try_claim(OPTIONS(.name = name)));
	entry = entry_of(gpusched_claim_id(hold(OPTIONS(.name = name + 1))));
	EXPECT_STREQ(name + 1, entry.terms.name);
}

TEST_F(claims, of_one_user_are_limited)
{
	struct gpusched_claim *first;

	set_policy(POLICY(.claims_per_user = 2));
	first = hold(OPTIONS(ON(0)));
	enqueue(OPTIONS(ON(0)));
	EXPECT_EQ(-EDQUOT, try_claim(OPTIONS()));
	release(first);
	EXPECT_EQ(0, try_claim(OPTIONS()));
}

TEST_HARNESS_MAIN
