// SPDX-License-Identifier: GPL-2.0
/*
 * A dead holder's card moves on only after its other files have been released,
 * as a GPU driver's must be. This needs slow_release.ko, and so a guest.
 */
#include <fcntl.h>
#include <sys/file.h>

#include "suite.h"

#define SLOW_DEVICE "/dev/slow_release"

ARBITER_WITH_CARDS(slow_driver, 1)

/* Kernels differ in the order in which they release a dead process's files. */
static void hold_between_slow_files(const void *options)
{
	must(open(SLOW_DEVICE, O_RDONLY) >= 0);
	must(!flock(open("flocked", O_RDONLY | O_CREAT, 0600), LOCK_EX));
	hold(options);
	must(open(SLOW_DEVICE, O_RDONLY) >= 0);
	tell(parent, 0);
	hear(parent);
}

static void check_grant_comes_last(struct __test_metadata *_metadata, int signal)
{
	struct peer holder = spawn(hold_between_slow_files, OPTIONS());
	int gate = open(SLOW_DEVICE, O_RDWR), flocked;
	struct gpusched_claim *waiter;
	char byte = 0;

	hear(holder);
	flocked = open("flocked", O_RDONLY);
	waiter = enqueue(OPTIONS());
	if (signal)
		kill(holder.pid, signal);
	else
		tell(holder, 0);
	ASSERT_EQ(0, read(gate, &byte, 1));
	ASSERT_EQ(1, write(gate, &byte, 1));
	ASSERT_EQ(0, read(gate, &byte, 1));

	/* The last release has begun, so the claim's own file is gone; flock would move on now. */
	EXPECT_EQ(0, flock(flocked, LOCK_EX | LOCK_NB));
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(waiter, monotonic_ns() + 300 * MILLISECOND));
	ASSERT_EQ(1, write(gate, &byte, 1));
	EXPECT_EQ(1, granted(waiter));
	EXPECT_TRUE(gpusched_claim_card(waiter, 0)->last_holder_died);
}

TEST_F(slow_driver, delays_the_grant_after_a_kill)
{
	check_grant_comes_last(_metadata, SIGKILL);
}

TEST_F(slow_driver, delays_the_grant_after_an_exit)
{
	check_grant_comes_last(_metadata, 0);
}

TEST_HARNESS_MAIN
