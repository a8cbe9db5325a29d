// SPDX-License-Identifier: MIT
#include "lib/broker.h"

#include <ftw.h>
#include <gpusched/arbiter.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_SECONDS 60

static int await_answer(struct test_broker *broker)
{
	struct gpusched_arbiter *arbiter;
	uint64_t deadline = gpusched_deadline_after(START_SECONDS);

	while (gpusched_arbiter_open(broker->socket, 0, &arbiter) != 0) {
		if (waitpid(broker->pid, NULL, WNOHANG) == broker->pid)
			broker->pid = 0;
		if (!broker->pid || gpusched_deadline_after(1e-9) > deadline)
			return -1;
		usleep(1000);
	}
	gpusched_arbiter_close(arbiter);
	return 0;
}

int test_broker_restart(struct test_broker *broker)
{
	char program[4096], cards[16];

	test_broker_kill(broker);
	snprintf(program, sizeof(program), "%s/bin/gpuschedd", getenv("BUILD") ?: "build");
	snprintf(cards, sizeof(cards), "%u", broker->cards);
	broker->pid = fork();
	if (broker->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close_range(STDERR_FILENO + 1, ~0U, 0);
		execl(program, "gpuschedd", "--socket", broker->socket, "--virtual-gpus", cards,
		      NULL);
		perror(program);
		_exit(127);
	}
	return broker->pid > 0 ? await_answer(broker) : -1;
}

int test_broker_start(struct test_broker *broker, unsigned int cards)
{
	*broker = (struct test_broker){ .cards = cards };
	snprintf(broker->directory, sizeof(broker->directory), "%s/broker.XXXXXX",
		 getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(broker->directory))
		return -1;
	snprintf(broker->socket, sizeof(broker->socket), "%s/socket", broker->directory);
	setenv("GPUSCHED_SOCKET", broker->socket, 1);
	setenv("TMPDIR", broker->directory, 1);
	unsetenv("CUDA_VISIBLE_DEVICES");
	unsetenv("BELLPERSON_GPUS_PER_LOCK");
	unsetenv("BELLMAN_NO_GPU");
	return test_broker_restart(broker);
}

void test_broker_kill(struct test_broker *broker)
{
	if (broker->pid > 0) {
		kill(broker->pid, SIGKILL);
		waitpid(broker->pid, NULL, 0);
	}
	broker->pid = 0;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
	remove(path);
	return 0;
}

void remove_tree(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void test_broker_stop(struct test_broker *broker)
{
	test_broker_kill(broker);
	if (!broker->socket[0])
		return;
	remove_tree(broker->directory);
	setenv("TMPDIR", dirname(broker->directory), 1);
	broker->socket[0] = '\0';
}
