// SPDX-License-Identifier: MIT
/* From the call that lets go to the return of the waiter's call, in another process. */
#include <err.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include "bench.h"
#include "common/util.h"

#define SAMPLES 401
/* Time for the waiter to fall asleep. */
#define SETTLE_US 1000

enum contestant {
	FLOCK,
	LIBRARY,
	WITHOUT_FILES,
	IOCTLS,
	CONTESTANTS
};

struct hold {
	int fd;
	struct gpusched_claim *claim;
};

static int node = -1;

/* Like flock, this waits without a deadline, and a close lets go. */
static int claim_by_ioctl(void)
{
	struct gpusched_claim_args claim = {
		.size = sizeof(claim),
		.terms = { .min_cards = 1, .candidates = { .count = 1, .ids = { card_in_use() } } },
	};
	struct gpusched_wait_args wait = { .size = sizeof(wait),
					   .deadline_ns = GPUSCHED_NO_DEADLINE };

	if (ioctl(node, GPUSCHED_IOC_CLAIM, &claim) || ioctl(claim.fd, GPUSCHED_IOC_WAIT, &wait))
		err(1, "a claim by ioctl");
	return claim.fd;
}

static struct hold take(uint64_t contestant)
{
	if (contestant == IOCTLS)
		return (struct hold){ .fd = claim_by_ioctl() };
	if (contestant == FLOCK)
		return (struct hold){ .fd = lock_baseline_file() };
	return (struct hold){
		.claim = claim_card(contestant == LIBRARY ? 0 : GPUSCHED_IGNORE_LOCK_FILES, true)
	};
}

static void let_go(struct hold hold)
{
	if (hold.claim)
		gpusched_claim_release(hold.claim);
	else
		close(hold.fd);
}

static void tell(int socket, uint64_t value)
{
	if (write(socket, &value, sizeof(value)) < 0)
		err(1, "write");
}

static uint64_t hear(int socket)
{
	uint64_t value;

	if (read(socket, &value, sizeof(value)) != sizeof(value))
		errx(1, "the other process has ended");
	return value;
}

static _Noreturn void be_waiter(int socket)
{
	for (;;) {
		struct hold hold = take(hear(socket));
		uint64_t running = monotonic_ns();

		let_go(hold);
		tell(socket, running);
	}
}

static double hand_over(enum contestant contestant, int socket)
{
	struct hold hold = take(contestant);
	uint64_t released;

	tell(socket, contestant);
	usleep(SETTLE_US);
	released = monotonic_ns();
	let_go(hold);
	return (double)(hear(socket) - released);
}

void bench_handover(const struct setting *setting)
{
	static const char *const names[] = { [LIBRARY] = "Release to waiter running",
					     [WITHOUT_FILES] = "The same, ignoring lock files",
					     [IOCTLS] = "The same, ioctls" };
	int count = setting->is_module ? CONTESTANTS : IOCTLS;
	double samples[CONTESTANTS][SAMPLES];
	int sockets[2];
	pid_t waiter;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
		err(1, "socketpair");
	if (setting->is_module)
		node = open(GPUSCHED_MODULE_NODE, O_RDWR | O_CLOEXEC);
	waiter = fork_helper();
	if (waiter == 0)
		be_waiter(sockets[1]);
	close(sockets[1]);
	pin(waiter, setting->server_cpu ? cpu_count() - 1 : 0);
	for (int sample = 0; sample < SAMPLES; sample++)
		for (int i = 0; i < count; i++)
			samples[i][sample] = hand_over(i, sockets[0]);
	for (int i = LIBRARY; i < count; i++)
		print_row(names[i], setting, percentile(samples[i], SAMPLES, 0.5), "flock",
			  percentile(samples[FLOCK], SAMPLES, 0.5), setting->is_module ? 1.5 : 3);
	end_helper(waiter);
	close(sockets[0]);
	if (setting->is_module)
		close(node);
}
