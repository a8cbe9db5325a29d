// SPDX-License-Identifier: GPL-2.0
/* A claim as a file: polling, closing, exec, signals, fdinfo, and unloading the module. */
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>

#include "raw.h"

#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

MODULE_WITH_A_CARD(claim_file)

static int poll_now(int fd)
{
	struct pollfd watched = { .fd = fd, .events = POLLIN | POLLPRI };

	must(poll(&watched, 1, 0) >= 0);
	return watched.revents;
}

TEST_F(claim_file, polls_as_held_asked_or_ended)
{
	int low = claim(CLAIM_ARGS(.min_cards = 1, .flags = GPUSCHED_CLAIM_CAN_YIELD)), high;

	EXPECT_EQ(POLLIN, poll_now(low));
	high = claim(CLAIM_ARGS(.min_cards = 1, .priority = GPUSCHED_PRIORITY_HIGH));
	EXPECT_EQ(POLLIN | POLLPRI, poll_now(low));
	EXPECT_EQ(0, poll_now(high));
	ASSERT_EQ(0, call(low, GPUSCHED_IOC_RELEASE, NULL));
	EXPECT_EQ(POLLHUP, poll_now(low));
	EXPECT_EQ(POLLIN, poll_now(high));
	EXPECT_EQ(ECANCELED, wait_until(low, GPUSCHED_NO_DEADLINE));
	EXPECT_EQ(ECANCELED, call(low, GPUSCHED_IOC_RENEW, NULL));
}

TEST_F(claim_file, is_released_by_its_last_close)
{
	int holder = claim_a_card(), copy = dup(holder), waiter = claim_a_card();
	struct gpusched_wait_args *args = ARGS(wait_args);

	EXPECT_EQ(FD_CLOEXEC, fcntl(holder, F_GETFD));
	close(holder);
	EXPECT_EQ(ETIMEDOUT, wait_until(waiter, 0));
	close(copy);
	EXPECT_EQ(0, call(waiter, GPUSCHED_IOC_WAIT, args));
	EXPECT_EQ(0, args->state.died);
}

static void meddle(const void *fd)
{
	must(call(*(const int *)fd, GPUSCHED_IOC_RELEASE, NULL) == EPERM);
	must(call(*(const int *)fd, GPUSCHED_IOC_RENEW, NULL) == EPERM);
	must(call(*(const int *)fd, GPUSCHED_IOC_YIELD, ARGS(yield_args)) == EPERM);
	must(!wait_until(*(const int *)fd, 0));
}

TEST_F(claim_file, obeys_only_its_owner)
{
	int fd = claim_a_card();

	EXPECT_EQ(0, reap(spawn(meddle, &fd)));
	EXPECT_EQ(POLLIN, poll_now(fd));
}

/* The new program runs until the test's line closes, and first echoes what it hears. */
static void *exec_cat(void *unused)
{
	must(dup2(parent.line, 0) == 0 && dup2(parent.line, 1) == 1);
	execl("/bin/cat", "cat", NULL);
	return unused;
}

static void claim_and_exec_from_a_thread(const void *descriptor_flags)
{
	pthread_t thread;

	must(!fcntl(claim_a_card(), F_SETFD, *(const int *)descriptor_flags));
	must(!pthread_create(&thread, NULL, exec_cat, NULL));
	pause();
}

static struct peer spawn_exec(int descriptor_flags)
{
	struct peer holder = spawn(claim_and_exec_from_a_thread, &descriptor_flags);

	tell(holder, 7);
	must(hear(holder) == 7);
	return holder;
}

TEST_F(claim_file, is_released_by_exec)
{
	spawn_exec(FD_CLOEXEC);
	EXPECT_EQ(0, wait_until(claim_a_card(), patient_deadline()));
}

TEST_F(claim_file, if_inherited_survives_exec_from_another_thread)
{
	struct peer holder = spawn_exec(0);
	int waiter = claim_a_card();

	EXPECT_EQ(ETIMEDOUT, wait_until(waiter, monotonic_ns() + 100 * MILLISECOND));
	kill(holder.pid, SIGKILL);
	EXPECT_EQ(0, wait_until(waiter, patient_deadline()));
}

static void ignore(int number)
{
	(void)number;
}

static void wait_twice(const void *unused)
{
	int fd = claim_a_card();

	(void)unused;
	must(!sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL));
	tell(parent, 0);
	tell(parent, wait_until(fd, GPUSCHED_NO_DEADLINE));
	tell(parent, wait_until(fd, GPUSCHED_NO_DEADLINE));
}

TEST_F(claim_file, keeps_its_place_through_a_signal_and_a_stop)
{
	int holder = claim_a_card();
	struct peer waiter = spawn(wait_twice, NULL);

	hear(waiter);
	claim_a_card();
	await(process_state(waiter.pid) == 'S');
	kill(waiter.pid, SIGUSR1);
	EXPECT_EQ(EINTR, hear(waiter));
	await(process_state(waiter.pid) == 'S');
	kill(waiter.pid, SIGSTOP);
	await(process_state(waiter.pid) == 'T');
	ASSERT_EQ(0, call(holder, GPUSCHED_IOC_RELEASE, NULL));
	kill(waiter.pid, SIGCONT);
	EXPECT_EQ(0, hear(waiter));
}

static void time_out_by_own_clock(const void *unused)
{
	uint64_t deadline = monotonic_ns() + 50 * MILLISECOND;

	(void)unused;
	alarm(PATIENCE / SECOND);
	must(wait_until(claim_a_card(), deadline) == ETIMEDOUT && monotonic_ns() >= deadline);
}

TEST_F(claim_file, reads_a_deadline_on_the_clock_of_its_time_namespace)
{
	int offsets;

	claim_a_card();
	ASSERT_EQ(0, unshare(CLONE_NEWTIME));
	offsets = open("/proc/self/timens_offsets", O_WRONLY);
	ASSERT_LT(0, dprintf(offsets, "monotonic 100000 0\n"));
	EXPECT_EQ(0, reap(spawn(time_out_by_own_clock, NULL)));
}

static bool fdinfo_has(int fd, const char *expected)
{
	char text[1024] = {}, path[64];
	int info;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	info = open(path, O_RDONLY);
	must(read(info, text, sizeof(text) - 1) > 0);
	close(info);
	return strstr(text, expected);
}

static void read_fdinfo_in_new_proc(const void *outer_claim)
{
	must(!unshare(CLONE_NEWNS) && !mount(NULL, "/proc", NULL, MS_PRIVATE, NULL));
	must(!mount("proc", "/proc", "proc", 0, NULL));
	must(fdinfo_has(*(const int *)outer_claim, "gpusched-pid:\t0\n"));
	must(fdinfo_has(claim_a_card(), "gpusched-state:\twaiting\ngpusched-pid:\t1\n"));
}

TEST_F(claim_file, shows_in_fdinfo)
{
	char expected[256];
	int fd;

	add_card(1);
	fd = claim(CLAIM_ARGS(.min_cards = 2, .memory = 16ULL << 30, .name = "two\nlines",
			      .priority = GPUSCHED_PRIORITY_HIGH));
	snprintf(expected, sizeof(expected),
		 "gpusched-claim:\t1\ngpusched-state:\theld\ngpusched-pid:\t%d\ngpusched-uid:\t0\n"
		 "gpusched-priority:\thigh\ngpusched-memory:\t17179869184\n"
		 "gpusched-name:\ttwo\\nlines\ngpusched-cards:\t0,1\n",
		 getpid());
	EXPECT_TRUE(fdinfo_has(fd, expected));
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	EXPECT_EQ(0, reap(spawn(read_fdinfo_in_new_proc, &fd)));
}

TEST_F(claim_file, is_no_reason_to_trust_root_of_a_user_namespace)
{
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(EPERM, call(device, GPUSCHED_IOC_DRAIN, ARGS(target_args)));
}

MODULE_WITH_A_CARD(rmmod)

TEST_F(rmmod, is_refused_while_the_device_or_a_claim_is_open)
{
	int fd;

	EXPECT_EQ(-EWOULDBLOCK, unload_module());
	fd = claim(CLAIM_ARGS(.min_cards = 1, .lease_ns = 1000 * SECOND));
	close(device);
	EXPECT_EQ(-EWOULDBLOCK, unload_module());
	close(fd);
	EXPECT_EQ(0, unload_module());
}

static void die_behind_a_slow_file(const void *unused)
{
	(void)unused;
	must(open("/dev/slow_release", O_RDONLY) >= 0);
	claim_a_card();
	must(open("/dev/slow_release", O_RDONLY) >= 0);
}

TEST_F(rmmod, is_refused_while_a_holder_with_no_files_left_is_dying)
{
	struct peer holder = spawn(die_behind_a_slow_file, NULL);
	int gate = open("/dev/slow_release", O_RDWR);
	char byte = 0;

	close(device);
	ASSERT_EQ(0, read(gate, &byte, 1));
	ASSERT_EQ(1, write(gate, &byte, 1));
	ASSERT_EQ(0, read(gate, &byte, 1));
	EXPECT_EQ(-EWOULDBLOCK, unload_module());
	ASSERT_EQ(1, write(gate, &byte, 1));
	EXPECT_EQ(0, reap(holder));
	await(!unload_module());
}

/* Each life opens the device, if it is there, and dies holding a claim with a timer. */
static void claim_and_die(const void *unused)
{
	(void)unused;
	device = open(GPUSCHED_DEVICE_PATH, O_RDWR);
	if (device < 0)
		return;
	call(device, GPUSCHED_IOC_ADD_CARD, ARGS(card_entry, .uuid = "card 0"));
	claim(CLAIM_ARGS(.min_cards = 1, .lease_ns = SECOND / 100));
	close(device);
}

TEST_F(rmmod, can_race_with_claims_and_deaths)
{
	close(device);
	signal(SIGTERM, SIG_IGN);
	for (int round = 0; round < 20; round++) {
		struct peer peers[3];

		for (size_t i = 0; i < ARRAY_SIZE(peers); i++)
			peers[i] = spawn(claim_and_die, NULL);
		usleep(round * 500);
		for (uint64_t deadline = patient_deadline(); unload_module();)
			ASSERT_GT(deadline, monotonic_ns());
		ASSERT_EQ(0, load_module());
		for (size_t i = 0; i < ARRAY_SIZE(peers); i++)
			ASSERT_EQ(0, reap(peers[i]));
	}
}

TEST_HARNESS_MAIN
