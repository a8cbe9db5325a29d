// SPDX-License-Identifier: GPL-2.0
/* Claims and bellperson's three lock files exclude each other, both ways. */
#include <fcntl.h>
#include <gpusched/discovery.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "conformance/suite.h"
#include "neighbours.h"

ARBITER_WITH_CARDS(files, 2)

/* For as long as a holder takes to notice the priority file, many times over. */
static bool is_left_alone(struct gpusched_claim *claim)
{
	for (int i = 0; i < 20; i++, usleep(3000))
		if (gpusched_claim_should_yield(claim))
			return false;
	return true;
}

TEST(files_are_named_as_bellperson_names_them)
{
	struct gpusched_card card = { .pci = "0001:3b:0a.0" };
	char path[128];

	setenv("TMPDIR", "/scratch", 1);
	ASSERT_EQ(0,
		  gpusched_lock_file_path(GPUSCHED_LOCK_FILE_ONE_CARD, &card, path, sizeof(path)));
	EXPECT_STREQ("/scratch/bellman.gpu.lock.3b:0a", path);
	gpusched_virtual_card(171, &card);
	unsetenv("TMPDIR");
	ASSERT_EQ(0,
		  gpusched_lock_file_path(GPUSCHED_LOCK_FILE_ONE_CARD, &card, path, sizeof(path)));
	EXPECT_STREQ("/tmp/bellman.gpu.lock.76697274-0000-8000-8000-0000000000ab", path);
	EXPECT_EQ(-ENAMETOOLONG,
		  gpusched_lock_file_path(GPUSCHED_LOCK_FILE_PRIORITY, NULL, path, 9));
}

TEST_F(files, keep_old_provers_off_claimed_cards)
{
	struct gpusched_claim *claim = hold(OPTIONS(ON(1)));

	EXPECT_FALSE(old_prover_can_lock(ALL_CARDS_FILE, LOCK_EX));
	EXPECT_FALSE(old_prover_can_lock(card_file(1), LOCK_EX));
	EXPECT_TRUE(old_prover_can_lock(card_file(0), LOCK_EX));
	release(claim);
	EXPECT_TRUE(old_prover_can_lock(ALL_CARDS_FILE, LOCK_EX));
	EXPECT_TRUE(old_prover_can_lock(card_file(1), LOCK_EX));
}

TEST_F(files, for_all_cards_holds_up_every_claim_until_its_deadline)
{
	int old = old_prover_lock(ALL_CARDS_FILE, LOCK_EX);
	uint64_t deadline = gpusched_deadline_after(0.1);
	struct gpusched_claim *claim;

	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
	ASSERT_EQ(0, gpusched_claim_submit(OPTIONS(), &claim));
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(claim, deadline));
	EXPECT_GE(monotonic_ns(), deadline);
	EXPECT_EQ(0, gpusched_claim_card_count(claim));
	close(old);
	EXPECT_NE(0, granted(claim));
	EXPECT_EQ(0, counters().yields);
}

TEST_F(files, for_one_card_sends_a_claim_to_another)
{
	ASSERT_GE(old_prover_lock(card_file(0), LOCK_EX), 0);
	EXPECT_EQ(-EAGAIN, try_claim(EVERY_CARD));
	EXPECT_TRUE(old_prover_can_lock(ALL_CARDS_FILE, LOCK_EX));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(0))));
	EXPECT_EQ(0b10, granted(hold(OPTIONS())));
}

TEST_F(files, leave_a_claim_its_place)
{
	int old = old_prover_lock(card_file(0), LOCK_EX);
	struct gpusched_claim *first, *second;

	ASSERT_EQ(0, gpusched_claim_submit(OPTIONS(ON(0)), &first));
	second = enqueue(OPTIONS(ON(0), .flags = GPUSCHED_IGNORE_LOCK_FILES));
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(first, gpusched_deadline_after(0.1)));
	close(old);
	EXPECT_EQ(0b01, granted(first));
	EXPECT_TRUE(waits(second));
}

TEST_F(files, wake_a_poller_once_they_are_free)
{
	int old = old_prover_lock(ALL_CARDS_FILE, LOCK_EX);
	struct gpusched_claim *claim;

	ASSERT_EQ(0, gpusched_claim_submit(OPTIONS(), &claim));
	EXPECT_EQ(GPUSCHED_WAITING, gpusched_claim_update(claim));
	close(old);
	do
		must(is_ready(gpusched_claim_fd(claim), POLLIN, PATIENCE));
	while (gpusched_claim_update(claim) == GPUSCHED_WAITING);
	EXPECT_EQ(1, gpusched_claim_card_count(claim));
}

TEST_F(files, are_nothing_to_a_claim_without_a_lock)
{
	struct gpusched_claim *claim = hold(OPTIONS(.flags = GPUSCHED_NO_LOCK));

	ASSERT_GE(old_prover_lock(ALL_CARDS_FILE, LOCK_EX), 0);
	release(claim);
	EXPECT_EQ(0, try_claim(OPTIONS(.flags = GPUSCHED_NO_LOCK)));
}

TEST_F(files, for_priority_counts_as_an_urgent_claim)
{
	struct gpusched_claim *holder = hold(OPTIONS(.flags = GPUSCHED_CAN_YIELD, ON(0)));
	int old, fd = gpusched_claim_fd(holder);

	EXPECT_TRUE(is_left_alone(holder));
	old = old_prover_lock(PRIORITY_FILE, LOCK_EX);
	do
		must(is_ready(fd, POLLIN, PATIENCE));
	while (gpusched_claim_update(holder) == GPUSCHED_HELD);
	EXPECT_TRUE(gpusched_claim_should_yield(holder));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(.priority = GPUSCHED_HIGH, ON(1))));
	EXPECT_EQ(0, try_claim(OPTIONS(.priority = GPUSCHED_URGENT, ON(1))));
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_yield(holder, gpusched_deadline_after(0.05)));
	EXPECT_TRUE(old_prover_can_lock(ALL_CARDS_FILE, LOCK_EX));
	close(old);
	EXPECT_EQ(0b01, granted(holder));
	EXPECT_TRUE(is_left_alone(holder));
}

TEST_F(files, for_priority_holds_up_a_claim_that_was_waiting_already)
{
	struct gpusched_claim *holder = hold(EVERY_CARD), *waiter = enqueue(EVERY_CARD);
	int old = old_prover_lock(PRIORITY_FILE, LOCK_EX);

	release(holder);
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(waiter, gpusched_deadline_after(0.05)));
	close(old);
	EXPECT_EQ(0b11, granted(waiter));
}

TEST_F(files, for_priority_is_taken_by_an_urgent_claim_that_an_old_prover_holds_up)
{
	struct gpusched_claim *bystander = hold(OPTIONS(.flags = GPUSCHED_CAN_YIELD, ON(0)));
	int old = old_prover_lock(card_file(1), LOCK_EX);
	struct gpusched_claim *urgent;

	ASSERT_EQ(0, gpusched_claim_submit(OPTIONS(.priority = GPUSCHED_URGENT, ON(1)), &urgent));
	EXPECT_FALSE(old_prover_can_lock(PRIORITY_FILE, LOCK_SH));
	EXPECT_TRUE(is_left_alone(bystander));
	close(old);
	EXPECT_EQ(0b10, granted(urgent));
	EXPECT_FALSE(old_prover_can_lock(PRIORITY_FILE, LOCK_SH));
	release(urgent);
	EXPECT_TRUE(old_prover_can_lock(PRIORITY_FILE, LOCK_EX));
}

TEST_F(files, that_are_links_or_pipes_are_neither_followed_nor_removed)
{
	struct stat status;

	ASSERT_EQ(0, symlink("target", ALL_CARDS_FILE));
	ASSERT_EQ(0, mkfifo(card_file(0), 0666));
	EXPECT_EQ(0, try_claim(EVERY_CARD));
	EXPECT_EQ(-1, lstat("target", &status));
	EXPECT_EQ(0, lstat(ALL_CARDS_FILE, &status));
	EXPECT_EQ(0, lstat(card_file(1), &status));
}

static void be_old_prover_of_another_user(const void *file)
{
	become_user(1001, 1001);
	while (hear(parent))
		tell(parent, old_prover_lock(file, LOCK_EX));
}

static void be_claimant_of_another_user(const void *options)
{
	struct gpusched_claim *claim;

	become_user(1002, 1002);
	while (hear(parent))
		tell(parent, gpusched_claim_acquire(options, GPUSCHED_NO_WAIT, &claim));
}

static int64_t ask(struct peer peer)
{
	tell(peer, 1);
	return hear(peer);
}

static bool regular_files_are_protected(void)
{
	int fd = open("/proc/sys/fs/protected_regular", O_RDONLY | O_CLOEXEC);
	char level = 0;

	return fd >= 0 && read(fd, &level, 1) == 1 && close(fd) == 0 && level == '2';
}

/* selftests/claims/in_qemu sets the sysctl. */
TEST_F(files, work_across_users_in_a_sticky_folder)
{
	const char *names[] = { ALL_CARDS_FILE, card_file(0), PRIORITY_FILE };

	NEEDS_ROOT();
	ASSERT_EQ(0, chmod(".", 01777));
	if (rig.is_module)
		ASSERT_EQ(0, chmod(GPUSCHED_MODULE_NODE, 0666));
	if (getenv("GUEST_KERNEL"))
		ASSERT_TRUE(regular_files_are_protected());
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct peer old = spawn(be_old_prover_of_another_user, names[i]);
		struct peer ours = spawn(be_claimant_of_another_user, OPTIONS(ON(0)));

		/* The old prover's own file, which O_CREAT would keep us from opening. */
		unlink(names[i]);
		ASSERT_GE(ask(old), 0);
		EXPECT_EQ(-EAGAIN, ask(ours));
		kill_peers();

		/* Root's file, as it is made at boot. */
		ASSERT_EQ(0, chown(names[i], 0, 0) || chmod(names[i], 0666));
		old = spawn(be_old_prover_of_another_user, names[i]);
		ours = spawn(be_claimant_of_another_user, OPTIONS(ON(0)));
		EXPECT_EQ(0, ask(ours));
		EXPECT_EQ(strcmp(names[i], PRIORITY_FILE) != 0, ask(old) == -EWOULDBLOCK);
		kill_peers();
		await(try_claim(OPTIONS(ON(0))) == 0);
	}
}

TEST_HARNESS_MAIN
