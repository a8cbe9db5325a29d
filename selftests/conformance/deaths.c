// SPDX-License-Identifier: GPL-2.0
/* A claim ends when its process dies, and no sooner. */
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "suite.h"

ARBITER_WITH_CARDS(owner, 1)

struct contest {
	struct peer holder;
	struct gpusched_claim *waiter;
};

static struct contest wait_behind(void (*body)(const void *))
{
	struct peer holder = spawn(body, OPTIONS());

	hear(holder);
	return (struct contest){ holder, enqueue(OPTIONS()) };
}

static bool inherits_from_the_dead(struct gpusched_claim *waiter)
{
	return granted(waiter) == 1 && gpusched_claim_card(waiter, 0)->last_holder_died;
}

/* A wrongful grant would follow at once, so a short look is enough to catch one. */
static bool goes_on_waiting(struct gpusched_claim *waiter)
{
	return gpusched_claim_wait(waiter, monotonic_ns() + 100 * MILLISECOND) == -ETIMEDOUT;
}

TEST_F(owner, exits)
{
	struct contest contest = wait_behind(hold_until_told);

	tell(contest.holder, 0);
	EXPECT_EQ(0, reap(contest.holder));
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
	EXPECT_EQ(1, counters().deaths);
}

TEST_F(owner, is_killed)
{
	struct contest contest = wait_behind(hold_until_told);

	kill(contest.holder.pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(contest.holder));
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
}

static void hold_and_crash(const void *options)
{
	hold_until_told(options);
	__builtin_trap();
}

TEST_F(owner, crashes)
{
	struct contest contest = wait_behind(hold_and_crash);

	tell(contest.holder, 0);
	EXPECT_LT(128, reap(contest.holder));
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
}

TEST_F(owner, is_a_zombie_that_nobody_reaps)
{
	struct contest contest = wait_behind(hold_until_told);

	kill(contest.holder.pid, SIGKILL);
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
	EXPECT_EQ('Z', process_state(contest.holder.pid));
}

static void hold_and_fork(const void *options)
{
	hold(options);
	if (fork())
		pause();
	tell(parent, 0);
	tell(parent, hear(parent));
}

TEST_F(owner, leaves_a_forked_child_behind)
{
	struct contest contest = wait_behind(hold_and_fork);

	kill(contest.holder.pid, SIGKILL);
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
	tell(contest.holder, 42);
	EXPECT_EQ(42, hear(contest.holder));
}

static void let_a_child_release(const void *options)
{
	struct gpusched_claim *claim = hold(options);

	if (!fork()) {
		gpusched_claim_release(claim);
		_exit(0);
	}
	wait(NULL);
	tell(parent, 0);
	hear(parent);
}

TEST_F(owner, keeps_its_claim_when_a_child_releases_and_exits)
{
	EXPECT_TRUE(goes_on_waiting(wait_behind(let_a_child_release).waiter));
}

static void release_beside_a_child(const void *options)
{
	struct gpusched_claim *claim = hold(options);

	spawn(hold_until_told, OPTIONS(.flags = GPUSCHED_NO_LOCK));
	tell(parent, 0);
	hear(parent);
	gpusched_claim_release(claim);
	hear(parent);
}

TEST_F(owner, releases_while_a_child_has_the_descriptor)
{
	struct contest contest = wait_behind(release_beside_a_child);

	tell(contest.holder, 0);
	EXPECT_EQ(1, granted(contest.waiter));
	EXPECT_FALSE(gpusched_claim_card(contest.waiter, 0)->last_holder_died);
}

static void *hold_in_thread(void *options)
{
	return hold(options);
}

static void claim_in_a_thread_that_exits(const void *options)
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, hold_in_thread, (void *)options));
	must(!pthread_join(thread, NULL));
	tell(parent, 0);
	hear(parent);
}

TEST_F(owner, outlives_the_thread_that_claimed)
{
	struct contest contest = wait_behind(claim_in_a_thread_that_exits);

	EXPECT_TRUE(goes_on_waiting(contest.waiter));
	tell(contest.holder, 0);
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
}

static void *exit_thread_when_told(void *unused)
{
	hear(parent);
	syscall(SYS_exit, 0);
	return unused;
}

static void end_the_main_thread(const void *options)
{
	pthread_t thread;

	hold_and_tell(options);
	must(!pthread_create(&thread, NULL, exit_thread_when_told, NULL));
	syscall(SYS_exit, 0);
}

TEST_F(owner, outlives_its_main_thread)
{
	struct contest contest = wait_behind(end_the_main_thread);

	await(process_state(contest.holder.pid) == 'Z');
	EXPECT_TRUE(goes_on_waiting(contest.waiter));
	tell(contest.holder, 0);
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
}

TEST_F(owner, is_stopped_and_keeps_its_card)
{
	struct contest contest = wait_behind(hold_until_told);

	kill(contest.holder.pid, SIGSTOP);
	await(process_state(contest.holder.pid) == 'T');
	EXPECT_TRUE(goes_on_waiting(contest.waiter));
	kill(contest.holder.pid, SIGKILL);
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
}

TEST_F(owner, dies_while_it_is_traced)
{
	struct contest contest = wait_behind(hold_until_told);

	if (ptrace(PTRACE_SEIZE, contest.holder.pid, NULL, NULL))
		SKIP(return, "ptrace is not allowed here");
	kill(contest.holder.pid, SIGKILL);
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
}

static void wait_for_the_card(const void *options)
{
	struct gpusched_claim *claim = enqueue(options);

	tell(parent, (int64_t)gpusched_claim_id(claim));
	gpusched_claim_wait(claim, GPUSCHED_FOREVER);
}

TEST_F(owner, dies_in_the_queue)
{
	struct gpusched_claim *holder = hold(OPTIONS()), *second;
	struct peer first = spawn(wait_for_the_card, OPTIONS());
	uint64_t id = hear(first);

	second = enqueue(OPTIONS());
	kill(first.pid, SIGKILL);
	await(!entry_of(id).size);
	release(holder);
	EXPECT_FALSE(inherits_from_the_dead(second));
	EXPECT_EQ(0, counters().deaths);
}

TEST_F(owner, is_not_reported_dead_beyond_the_next_holder)
{
	struct contest contest = wait_behind(hold_until_told);

	kill(contest.holder.pid, SIGKILL);
	EXPECT_TRUE(inherits_from_the_dead(contest.waiter));
	release(contest.waiter);
	EXPECT_FALSE(inherits_from_the_dead(hold(OPTIONS())));
}

TEST_HARNESS_MAIN
