// SPDX-License-Identifier: MIT
/* A claim and its release, with nobody else there. The contestants take turns in short batches. */
#include <err.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include "bench.h"
#include "common/util.h"

#define ROUNDS 41
#define BATCH 100

enum contestant {
	FLOCK,
	ROUND_TRIP,
	LIBRARY,
	WITHOUT_FILES,
	IOCTLS,
	CONTESTANTS
};

static void echo(int socket)
{
	char message[64];

	while (read(socket, message, sizeof(message)) > 0 &&
	       write(socket, message, sizeof(message)) > 0)
		;
	_exit(0);
}

static void round_trip(int socket)
{
	char message[64] = "";

	if (write(socket, message, sizeof(message)) < 0 ||
	    read(socket, message, sizeof(message)) <= 0)
		err(1, "the echo server");
}

static void claim_by_ioctl(int node)
{
	struct gpusched_claim_args args = {
		.size = sizeof(args),
		.terms = { .flags = GPUSCHED_CLAIM_TRY, .min_cards = 1 },
	};

	if (ioctl(node, GPUSCHED_IOC_CLAIM, &args) != 0)
		err(1, "GPUSCHED_IOC_CLAIM");
	close(args.fd);
}

static double time_batch(enum contestant contestant, int socket, int node)
{
	uint64_t start = monotonic_ns();

	for (int i = 0; i < BATCH; i++) {
		if (contestant == FLOCK)
			close(lock_baseline_file());
		else if (contestant == ROUND_TRIP)
			round_trip(socket);
		else if (contestant == IOCTLS)
			claim_by_ioctl(node);
		else
			gpusched_claim_release(claim_card(
				contestant == LIBRARY ? 0 : GPUSCHED_IGNORE_LOCK_FILES, true));
	}
	return (double)(monotonic_ns() - start) / BATCH;
}

static void report(const struct setting *setting, const double *median)
{
	static const char flock_name[] = "open, flock, close";
	const char *peer = setting->is_module ? flock_name : "socket round trip";
	double theirs = median[setting->is_module ? FLOCK : ROUND_TRIP];

	if (setting->is_module)
		print_row("Claim and release, ioctls", setting, median[IOCTLS], peer, theirs, 3);
	print_row("Claim and release", setting, median[LIBRARY], peer, theirs, 3);
	print_row("The same, ignoring lock files", setting, median[WITHOUT_FILES], peer, theirs, 3);
	if (!setting->is_module)
		print_row("Claim and release", setting, median[LIBRARY], flock_name, median[FLOCK],
			  0);
}

void bench_uncontended(const struct setting *setting)
{
	int node = setting->is_module ? open(GPUSCHED_MODULE_NODE, O_RDWR | O_CLOEXEC) : -1;
	int count = setting->is_module ? CONTESTANTS : IOCTLS;
	double samples[CONTESTANTS][ROUNDS] = { 0 }, median[CONTESTANTS] = { 0 };
	int sockets[2];
	pid_t server;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
		err(1, "socketpair");
	server = fork_helper();
	if (server == 0)
		echo(sockets[1]);
	pin(server, setting->server_cpu);
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < count; i++)
			if (i != ROUND_TRIP || !setting->is_module)
				samples[i][round] = time_batch(i, sockets[0], node);
	for (int i = 0; i < count; i++)
		median[i] = percentile(samples[i], ROUNDS, 0.5);
	report(setting, median);
	end_helper(server);
	close(sockets[0]);
	close(sockets[1]);
	if (node >= 0)
		close(node);
}
