// SPDX-License-Identifier: GPL-2.0
/* The broker that the library starts when a host has no arbiter. Each test has a folder for it. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "claims/address.h"
#include "conformance/suite.h"
#include "lib/broker.h"
#include "neighbours.h"

static char folder[256], socket_path[512], build[PATH_MAX];

static pid_t broker_pid(void)
{
	int fd = address_connect(socket_path, ADDRESS_ABSTRACT);
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);

	if (fd < 0)
		return 0;
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	close(fd);
	return peer.pid;
}

static void kill_broker(void)
{
	pid_t pid = broker_pid();

	must(pid > 0 && kill(pid, SIGKILL) == 0);
	await(has_ended(pid));
}

static int shell(const char *command)
{
	setenv("BUILD", build, 1);
	return system(command); /* NOLINT(cert-env33-c): the commands are constants */
}

FIXTURE(on_demand){};

FIXTURE_SETUP(on_demand)
{
	must(realpath(getenv("BUILD") ?: "build", build));
	snprintf(folder, sizeof(folder), "%s/demand.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	must(mkdtemp(folder) && chdir(folder) == 0);
	setenv("GPUSCHED_RUNTIME_DIR", folder, 1);
	setenv("TMPDIR", folder, 1);
	unsetenv("GPUSCHED_SOCKET");
	unsetenv("CUDA_VISIBLE_DEVICES");
	snprintf(socket_path, sizeof(socket_path), "%s/gpusched-%u/socket", folder, geteuid());
}

FIXTURE_TEARDOWN(on_demand)
{
	kill_peers();
	if (broker_pid())
		kill_broker();
	remove_tree(folder);
}

TEST_F(on_demand, only_for_a_claim_and_says_so)
{
	struct gpusched_arbiter *arbiter;
	struct gpusched_claim *claim;
	struct stat status;

	EXPECT_EQ(-ENODEV, gpusched_arbiter_open(NULL, 0, &arbiter));
	claim = hold(NULL);
	ASSERT_NE(NULL, gpusched_claim_notice(claim));
	EXPECT_NE(NULL, strstr(gpusched_claim_notice(claim), "serves only this user"));
	release(claim);
	EXPECT_EQ(NULL, gpusched_claim_notice(hold(NULL)));
	ASSERT_EQ(0, gpusched_arbiter_open(NULL, 0, &arbiter));
	EXPECT_TRUE(gpusched_arbiter_is_on_demand(arbiter));
	gpusched_arbiter_close(arbiter);
	ASSERT_EQ(0, stat(socket_path, &status));
	EXPECT_EQ(0600, status.st_mode & 0777);
}

TEST_F(on_demand, never_in_place_of_one_that_is_named_but_missing)
{
	setenv("GPUSCHED_SOCKET", "nothing-here", 1);
	EXPECT_EQ(-ENODEV, try_claim(NULL));
	EXPECT_NE(NULL, strstr(gpusched_last_error(), "nothing-here"));
	EXPECT_EQ(0, broker_pid());
}

static void start_it_with_open_pipe(const void *ends)
{
	int writer = ((const int *)ends)[1];

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(writer, fd);
	hold(NULL);
}

TEST_F(on_demand, keeps_no_descriptor_of_its_starter)
{
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(0, reap(spawn(start_it_with_open_pipe, ends)));
	close(ends[1]);
	EXPECT_TRUE(is_ready(ends[0], POLLHUP, 0));
	EXPECT_FALSE(has_ended(broker_pid()));
}

static void race_for_the_cards(const void *unused __attribute__((unused)))
{
	struct gpusched_claim *claim;

	hear(parent);
	tell(parent, gpusched_claim_acquire(NULL, GPUSCHED_NO_WAIT, &claim));
	hear(parent);
}

TEST_F(on_demand, once_for_many_that_start_together)
{
	struct peer racers[8];
	int winners = 0;

	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		racers[i] = spawn(race_for_the_cards, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		tell(racers[i], 0);
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++) {
		int64_t outcome = hear(racers[i]);

		EXPECT_TRUE(outcome == 0 || outcome == -EAGAIN);
		winners += outcome == 0;
	}
	EXPECT_EQ(1, winners);
}

TEST_F(on_demand, again_after_a_kill_and_knows_the_holder)
{
	hear(spawn(hold_until_told, NULL));
	kill_broker();
	EXPECT_EQ(-EAGAIN, try_claim(NULL));
}

TEST_F(on_demand, not_again_when_its_folder_is_deleted)
{
	char copy[sizeof(socket_path)];

	hear(spawn(hold_until_told, NULL));
	remove_tree(dirname(memcpy(copy, socket_path, sizeof(copy))));
	EXPECT_EQ(-EAGAIN, try_claim(NULL));
	await(access(socket_path, F_OK) == 0);
}

TEST_F(on_demand, ends_when_idle_and_leaves_nothing)
{
	pid_t pid;

	ASSERT_EQ(0, shell("\"$BUILD/bin/gpuschedd\" --on-demand --idle 1"));
	pid = broker_pid();
	ASSERT_GT(pid, 0);
	await(has_ended(pid));
	EXPECT_EQ(0, rmdir(folder));
}

TEST_F(on_demand, not_in_a_folder_that_others_can_write_to)
{
	char copy[sizeof(socket_path)];
	char *own = dirname(memcpy(copy, socket_path, sizeof(copy)));

	ASSERT_EQ(0, mkdir(own, 0777) || chmod(own, 0777));
	EXPECT_EQ(-EIO, try_claim(NULL));
	EXPECT_NE(NULL, strstr(gpusched_last_error(), "only this user can write to"));
}

TEST_F(on_demand, from_the_prefix_that_the_library_is_installed_in)
{
	char link[64], program[PATH_MAX] = "";

	ASSERT_EQ(
		0,
		shell("mkdir -p usr/lib/multiarch usr/sbin prover/bin &&"
		      "cp -P \"$BUILD\"/lib/libgpusched.so* usr/lib/multiarch &&"
		      "cp \"$BUILD/bin/gpuschedd\" usr/sbin &&"
		      "cp \"$BUILD/tests/claims-list\" prover/bin &&"
		      "LD_LIBRARY_PATH=$PWD/usr/lib/multiarch prover/bin/claims-list claim >log"));
	snprintf(link, sizeof(link), "/proc/%d/exe", broker_pid());
	ASSERT_GT(readlink(link, program, sizeof(program) - 1), 0);
	EXPECT_NE(NULL, strstr(program, "/usr/sbin/gpuschedd"));
}

int main(int argc, char **argv)
{
	if (access("/sys/class/misc/gpusched", F_OK) == 0 || access("/run/gpusched", F_OK) == 0) {
		puts("1..0 # SKIP this host has an arbiter, so none is started on demand");
		return 0;
	}
	return test_harness_run(argc, argv);
}
