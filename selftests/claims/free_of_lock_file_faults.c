// SPDX-License-Identifier: GPL-2.0
/* Ten faults of bellperson's lock files, and claims without them. msm_keeps_to_its_share has the
 * 11th. */
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "conformance/suite.h"
#include "neighbours.h"

ARBITER_WITH_CARDS(fault, 2)

static void claim_as_user(const void *user)
{
	become_user(*(const uid_t *)user, *(const uid_t *)user);
	umask(077);
	release(hold(EVERY_CARD));
}

TEST_F(fault, 1_a_file_that_another_user_left_stops_nobody)
{
	uid_t first = 1001, second = 1002;
	struct stat status;

	NEEDS_ROOT();
	if (rig.is_module)
		ASSERT_EQ(0, chmod(GPUSCHED_MODULE_NODE, 0666));
	close(open(ALL_CARDS_FILE, O_CREAT | O_WRONLY, 0644));
	close(open(card_file(0), O_CREAT | O_WRONLY, 0600));
	EXPECT_EQ(0, reap(spawn(claim_as_user, &first)));
	EXPECT_EQ(0, reap(spawn(claim_as_user, &second)));
	ASSERT_EQ(0, stat(card_file(1), &status));
	EXPECT_EQ(0666, status.st_mode & 0777);
}

static void hold_and_fork(const void *options)
{
	pid_t child;

	hold(options);
	child = fork();
	if (child == 0)
		tell(parent, getpid());
	hear(parent);
}

TEST_F(fault, 2_a_forked_child_keeps_neither_cards_nor_files_of_its_dead_parent)
{
	struct peer holder = spawn(hold_and_fork, EVERY_CARD);
	pid_t child = (pid_t)hear(holder);
	struct gpusched_claim *next = enqueue(EVERY_CARD);

	kill(holder.pid, SIGKILL);
	EXPECT_EQ(0b11, granted(next));
	release(next);
	EXPECT_TRUE(old_prover_can_lock(ALL_CARDS_FILE, LOCK_EX));
	EXPECT_TRUE(old_prover_can_lock(card_file(0), LOCK_EX));
	EXPECT_FALSE(has_ended(child));
	kill(child, SIGKILL);
}

TEST_F(fault, 3_a_stopped_holder_is_named_and_can_be_evicted)
{
	struct peer holder = spawn(hold_until_told, OPTIONS(.min_cards = 2, .name = "sector 7"));
	uint64_t id = hear(holder);
	struct gpusched_claim *next = enqueue(OPTIONS());
	struct gpusched_claim_entry entry;

	kill(holder.pid, SIGSTOP);
	await(process_state(holder.pid) == 'T');
	entry = entry_of(id);
	EXPECT_EQ(holder.pid, entry.pid);
	EXPECT_STREQ("sector 7", entry.terms.name);
	EXPECT_EQ(0, gpusched_evict(rig.arbiter, id));
	EXPECT_EQ(0b01, granted(next));
	EXPECT_EQ(128 + SIGTERM, reap(holder));
}

TEST_F(fault, 3_a_hung_holder_loses_its_cards_with_its_lease)
{
	struct peer holder =
		spawn(hold_until_told, OPTIONS(.min_cards = 2, .lease_ns = 200 * MILLISECOND));

	await(counters().expiries == 1);
	EXPECT_EQ(128 + SIGTERM, reap(holder));
	await(try_claim(EVERY_CARD) == 0);
}

TEST_F(fault, 4_deleting_every_file_admits_no_second_holder)
{
	struct peer holder = spawn(hold_until_told, EVERY_CARD);
	glob_t files;

	hear(holder);
	ASSERT_EQ(0, glob("*", 0, NULL, &files));
	ASSERT_GE(files.gl_pathc, 3);
	for (size_t i = 0; i < files.gl_pathc; i++)
		ASSERT_EQ(0, unlink(files.gl_pathv[i]));
	globfree(&files);
	EXPECT_NE(0, try_claim(OPTIONS()));
	if (!rig.is_module) {
		await(access("socket", F_OK) == 0);
		restart_broker();
	}
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
}

static void hold_with_own_tmpdir(const void *options)
{
	must(mkdir("elsewhere", 0700) == 0);
	setenv("TMPDIR", "elsewhere", 1);
	hold_until_told(options);
}

TEST_F(fault, 5_processes_with_different_tmpdirs_meet)
{
	hear(spawn(hold_with_own_tmpdir, EVERY_CARD));
	EXPECT_TRUE(old_prover_can_lock(ALL_CARDS_FILE, LOCK_EX));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
}

static void hold_in_container(const void *options)
{
	enter_container();
	hold_until_told(options);
}

static void wait_in_container(const void *options)
{
	struct gpusched_claim *claim;

	enter_container();
	claim = enqueue(options);
	tell(parent, 0);
	tell(parent, (int64_t)granted(claim));
}

TEST_F(fault, 5_processes_in_different_containers_meet)
{
	struct peer holder, waiter;
	pid_t holder_pid;

	if (!can_make_containers())
		SKIP(return, "this user can't make pid and mount namespaces");
	holder = spawn(hold_in_container, EVERY_CARD);
	holder_pid = (pid_t)hear(holder);
	EXPECT_EQ(holder_pid, entry_of(hear(holder)).pid);
	waiter = spawn(wait_in_container, OPTIONS());
	hear(waiter);
	hear(waiter);
	kill(holder_pid, SIGKILL);
	EXPECT_EQ(0b01, hear(waiter));
}

TEST_F(fault, 6_claims_for_all_cards_and_for_one_exclude_each_other)
{
	struct gpusched_claim *claim = hold(EVERY_CARD);

	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(1))));
	release(claim);
	hold(OPTIONS(ON(1)));
	EXPECT_EQ(-EAGAIN, try_claim(EVERY_CARD));
}

TEST_F(fault, 7_with_no_card_free_a_prover_waits_or_is_refused)
{
	struct gpusched_claim *first, *second, *third;

	setenv("BELLPERSON_GPUS_PER_LOCK", "1", 1);
	first = hold(NULL);
	second = hold(NULL);
	EXPECT_EQ(0b01, granted(first));
	EXPECT_EQ(-EAGAIN, try_claim(NULL));
	third = enqueue(NULL);
	EXPECT_EQ(0, gpusched_claim_card_count(third));
	release(second);
	EXPECT_EQ(0b10, granted(third));
}

TEST_F(fault, 8_waiters_are_served_in_order_and_can_time_out)
{
	struct gpusched_claim *claims[6], *late;

	claims[0] = hold(EVERY_CARD);
	for (size_t i = 1; i < ARRAY_SIZE(claims); i++)
		claims[i] = enqueue(EVERY_CARD);
	EXPECT_EQ(-ETIMEDOUT,
		  gpusched_claim_acquire(OPTIONS(), gpusched_deadline_after(0.02), &late));
	for (size_t i = 1; i < ARRAY_SIZE(claims); i++) {
		EXPECT_TRUE(waits(claims[i]));
		release(claims[i - 1]);
		EXPECT_EQ(0b11, granted(claims[i]));
	}
}

TEST_F(fault, 9_an_urgent_job_stalls_only_the_card_that_it_needs)
{
	struct gpusched_claim *bystander = hold(OPTIONS(.flags = GPUSCHED_CAN_YIELD, ON(0)));
	struct gpusched_claim *in_the_way = hold(OPTIONS(.flags = GPUSCHED_CAN_YIELD, ON(1)));
	struct gpusched_claim *urgent = enqueue(OPTIONS(.priority = GPUSCHED_URGENT, ON(1)));

	await(gpusched_claim_should_yield(in_the_way));
	EXPECT_EQ(-EAGAIN, gpusched_claim_yield(in_the_way, GPUSCHED_NO_WAIT));
	EXPECT_EQ(0b10, granted(urgent));
	EXPECT_EQ(GPUSCHED_HELD, gpusched_claim_update(bystander));
	EXPECT_EQ(1, counters().yield_requests);
	EXPECT_TRUE(old_prover_can_lock(PRIORITY_FILE, LOCK_SH));
}

TEST_F(fault, 10_claiming_twice_in_one_thread_is_refused)
{
	struct gpusched_claim *claim = hold(OPTIONS(ON(0))), *second;

	EXPECT_EQ(-EDEADLK, gpusched_claim_acquire(EVERY_CARD, GPUSCHED_FOREVER, &second));
	EXPECT_EQ(-EDEADLK, gpusched_claim_acquire(OPTIONS(ON(0)), GPUSCHED_FOREVER, &second));
	EXPECT_EQ(NULL, second);
	ASSERT_EQ(0, gpusched_claim_acquire(OPTIONS(), GPUSCHED_FOREVER, &second));
	release(claim);
	release(second);
	hold(OPTIONS(.memory = 10 * GIB, ON(0)));
	EXPECT_EQ(-EDEADLK, gpusched_claim_acquire(OPTIONS(.memory = 7 * GIB, ON(0)),
						   GPUSCHED_FOREVER, &second));
}

static void release_when_waited_for(const void *options)
{
	struct gpusched_claim *claim = hold_and_tell(options);

	await(entry_of(gpusched_claim_id(claim) + 1).size && process_state(parent.pid) == 'S');
	release(claim);
}

TEST_F(fault, 10_but_a_thread_may_wait_for_what_others_hold)
{
	struct gpusched_claim *claim;

	hold(OPTIONS(ON(0)));
	hear(spawn(release_when_waited_for, OPTIONS(ON(1))));
	ASSERT_EQ(0, gpusched_claim_acquire(OPTIONS(), GPUSCHED_FOREVER, &claim));
	EXPECT_EQ(0b10, granted(claim));
}

TEST_HARNESS_MAIN
