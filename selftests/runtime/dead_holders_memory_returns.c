// SPDX-License-Identifier: GPL-2.0
/* A holder of three quarters of the card, 60 GiB on an H100, is killed. */
#define CUDA_ONLY
#define SIMULATED_MIB "16"
#include <limits.h>
#include <sys/socket.h>
#include "device/card.h"
#include "runtime/fixture.h"

#define KILLS 20

struct holder {
	pid_t pid;
	pid_t child;
	int lifeline; /* closing it ends the child */
};

static size_t most_of_the_card(const struct testbed *bed)
{
	return round_up(bed->card_memory / 4 * 3, bed->hardware == ON_GPU ? GIB : MIB);
}

static struct holder start_holder(const struct testbed *bed, bool forks)
{
	char program[PATH_MAX], size[32];
	struct holder holder;
	int ends[2];

	snprintf(program, sizeof(program), "%s/tests/runtime-holder", getenv("BUILD") ?: "build");
	snprintf(size, sizeof(size), "%zu", most_of_the_card(bed));
	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	holder.pid = fork();
	must(holder.pid);
	if (!holder.pid) {
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		execl(program, program, size, forks ? "fork" : NULL, NULL);
		_exit(127);
	}
	close(ends[1]);
	holder.lifeline = ends[0];
	must(read(ends[0], &holder.child, sizeof(pid_t)) == sizeof(pid_t) ? 0 : -ECHILD);
	return holder;
}

/* The holder is not reaped here, so that the grant alone tells us that it is dead. */
static void take_over(struct testbed *bed, const struct holder *holder)
{
	bed->claim = submit_urgent(0);
	must(gpusched_claim_wait(bed->claim, GPUSCHED_NO_WAIT) == -EAGAIN ? 0 : -EEXIST);
	must(kill(holder->pid, SIGKILL));
	must(gpusched_claim_wait(bed->claim, gpusched_deadline_after(PATIENCE_SECONDS)));
}

static int open_and_allocate(struct testbed *bed)
{
	void *memory;

	return testbed_try_runtime(bed, OPTIONS(.memory_wait_ms = PATIENCE_SECONDS * 1000))
		       ?: gpusched_memory_alloc(bed->stream, GPUSCHED_MEMORY_DEVICE,
						most_of_the_card(bed), &memory);
}

RUNTIME_TEST(the_next_claimants_first_allocation_succeeds)
{
	struct gpusched_card card;
	struct card *context;
	int successes = 0;

	/* With a context ready, no time passes between the grant and the allocation. */
	testbed_claim(&self->bed, CLAIM());
	card = *gpusched_claim_card(self->bed.claim, 0);
	must(cuda_card_open(card.uuid_bytes, &context));
	testbed_close(&self->bed);

	for (int i = 0; i < KILLS; i++) {
		struct holder holder = start_holder(&self->bed, false);

		take_over(&self->bed, &holder);
		successes += !open_and_allocate(&self->bed);
		testbed_close(&self->bed);
		close(holder.lifeline);
		waitpid(holder.pid, NULL, 0);
	}
	card_close(context);
	TH_LOG("%d of %d allocations of %zu MiB succeeded", successes, KILLS,
	       most_of_the_card(&self->bed) / MIB);
	EXPECT_EQ(KILLS, successes);
}

static void *end_child_soon(void *holder)
{
	/* Only so that the runtime is likely to be waiting by then; any order must pass. */
	usleep(300000);
	close(((struct holder *)holder)->lifeline);
	return NULL;
}

RUNTIME_TEST(a_forked_child_is_named_and_waited_for)
{
	struct holder holder = start_holder(&self->bed, true);
	pthread_t thread;
	char name[64];

	take_over(&self->bed, &holder);
	EXPECT_EQ(-EBUSY, testbed_try_runtime(&self->bed, OPTIONS(.memory_wait_ms = 100)));
	snprintf(name, sizeof(name), "pid %d (runtime-holder)", holder.child);
	EXPECT_TRUE(error_says(name));
	TH_LOG("%s", gpusched_last_error());

	/* A budget that fits beside the child need not wait. */
	EXPECT_EQ(0, testbed_try_runtime(&self->bed, OPTIONS(.memory_budget = MIB)));
	gpusched_runtime_close(self->bed.runtime);

	must(-pthread_create(&thread, NULL, end_child_soon, &holder));
	EXPECT_EQ(0, open_and_allocate(&self->bed));
	pthread_join(thread, NULL);
	waitpid(holder.pid, NULL, 0);
}

TEST_HARNESS_MAIN
