// SPDX-License-Identifier: GPL-2.0
/* Leases and eviction: SIGTERM and SIGCONT, then SIGKILL, and the cards only after death. */
#include "suite.h"

ARBITER_WITH_CARDS(ending, 1)

#define LONG_GRACE POLICY(.grace_ms = 1000000)

static void report_signal(int number)
{
	int64_t value = -number;

	if (write(parent.line, &value, sizeof(value)) < 0)
		_exit(1);
}

/* The signal is held back until the id has been told. */
static struct gpusched_claim *hold_and_report_sigterm(const void *options)
{
	struct gpusched_claim *claim;
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	signal(SIGTERM, report_signal);
	claim = hold_and_tell(options);
	sigprocmask(SIG_UNBLOCK, &term, NULL);
	return claim;
}

/* Each time it is told, it renews and reports the result. */
static void outlast_sigterm(const void *options)
{
	struct gpusched_claim *claim = hold_and_report_sigterm(options);

	while (hear(parent))
		tell(parent, gpusched_claim_renew(claim));
	gpusched_claim_release(claim);
	hear(parent);
}

TEST_F(ending, by_eviction_sends_sigterm)
{
	struct peer holder = spawn(hold_until_told, OPTIONS());
	uint64_t id = hear(holder);
	struct gpusched_claim *waiter = enqueue(OPTIONS());

	set_policy(LONG_GRACE);
	ASSERT_EQ(0, gpusched_evict(rig.arbiter, id));
	EXPECT_EQ(128 + SIGTERM, reap(holder));
	EXPECT_EQ(1, granted(waiter));
	EXPECT_EQ(1, counters().evictions);
	EXPECT_EQ(-ENOENT, gpusched_evict(rig.arbiter, id));
}

TEST_F(ending, wakes_a_stopped_holder_and_leaves_it_the_card_while_it_lives)
{
	struct peer holder = spawn(outlast_sigterm, OPTIONS());
	uint64_t id = hear(holder);
	struct gpusched_claim *waiter = enqueue(OPTIONS());

	set_policy(LONG_GRACE);
	kill(holder.pid, SIGSTOP);
	await(process_state(holder.pid) == 'T');
	ASSERT_EQ(0, gpusched_evict(rig.arbiter, id));
	EXPECT_EQ(-SIGTERM, hear(holder));
	EXPECT_EQ(GPUSCHED_WHY_EVICTED, entry_of(id).state.why);
	EXPECT_TRUE(waits(waiter));
	tell(holder, 0);
	EXPECT_EQ(1, granted(waiter));
}

TEST_F(ending, sends_sigkill_after_the_grace_period)
{
	struct peer holder = spawn(outlast_sigterm, OPTIONS());
	uint64_t id = hear(holder), start = monotonic_ns();
	struct gpusched_claim *waiter = enqueue(OPTIONS());

	set_policy(POLICY(.grace_ms = 200));
	ASSERT_EQ(0, gpusched_evict(rig.arbiter, id));
	EXPECT_EQ(1, granted(waiter));
	EXPECT_LE(start + 200 * MILLISECOND, monotonic_ns());
	EXPECT_EQ('Z', process_state(holder.pid));
	EXPECT_EQ(128 + SIGKILL, reap(holder));
}

TEST_F(ending, a_waiter_only_cancels_its_claim)
{
	struct gpusched_claim *waiter;

	hold(OPTIONS());
	waiter = enqueue(OPTIONS());
	ASSERT_EQ(0, gpusched_evict(rig.arbiter, gpusched_claim_id(waiter)));
	EXPECT_EQ(-ECANCELED, gpusched_claim_wait(waiter, patient_deadline()));
	EXPECT_EQ(GPUSCHED_WHY_EVICTED, state_of(waiter).why);
}

ARBITER_WITH_CARDS(lease, 1)

TEST_F(lease, that_runs_out_ends_the_owner_and_cannot_be_renewed)
{
	uint64_t start = monotonic_ns(), id;
	struct gpusched_claim *waiter;
	struct peer holder;

	set_policy(LONG_GRACE);
	holder = spawn(outlast_sigterm, OPTIONS(.lease_ns = 100 * MILLISECOND));
	id = hear(holder);
	waiter = enqueue(OPTIONS());
	EXPECT_EQ(-SIGTERM, hear(holder));
	EXPECT_LE(start + 100 * MILLISECOND, monotonic_ns());
	tell(holder, 1);
	EXPECT_EQ(-ECANCELED, hear(holder));
	EXPECT_EQ(GPUSCHED_WHY_LEASE_EXPIRED, entry_of(id).state.why);
	EXPECT_EQ(1, counters().expiries);
	EXPECT_TRUE(waits(waiter));
	kill(holder.pid, SIGKILL);
	EXPECT_EQ(1, granted(waiter));
}

TEST_F(lease, starts_afresh_when_renewed)
{
	struct gpusched_claim *claim = hold(OPTIONS(.lease_ns = 1000 * SECOND));
	uint64_t before = monotonic_ns();

	EXPECT_GT(before + 1000 * SECOND, state_of(claim).lease_end_ns);
	ASSERT_EQ(0, gpusched_claim_renew(claim));
	EXPECT_LE(before + 1000 * SECOND, state_of(claim).lease_end_ns);
}

TEST_F(lease, does_not_run_in_the_queue)
{
	struct gpusched_claim *waiter;

	hold(OPTIONS());
	waiter = enqueue(OPTIONS(.lease_ns = MILLISECOND));
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(waiter, monotonic_ns() + 50 * MILLISECOND));
	EXPECT_EQ(0, counters().expiries);
	release(waiter);
}

TEST_HARNESS_MAIN
