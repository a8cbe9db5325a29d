// SPDX-License-Identifier: MIT
/* A whole round from device to device between two processes, beside a copy inside one. */
#include <errno.h>
#include <gpusched/claim.h>
#include <gpusched/memory.h>
#include <sys/wait.h>
#include <unistd.h>
#include "bench.h"

#define SENDER 0
#define RECEIVER 1
#define SAMPLES 41
#define LARGEST GIB
#define TARGET 0.9

struct rank {
	unsigned int number;
	struct gpusched_job *job;
	struct gpusched_claim *claim;
	struct gpusched_runtime *runtime;
	struct gpusched_channel *channel;
	struct gpusched_span span;
	struct gpusched_buffer *local_source;
	uint64_t *host;
};

static double time_round(struct rank *rank)
{
	uint64_t start = monotonic_ns();

	if (rank->number == SENDER)
		check(gpusched_send(rank->channel, RECEIVER, "data", &rank->span));
	check(gpusched_barrier(rank->channel, GPUSCHED_BARRIER_NO_GETS));
	if (rank->number == RECEIVER)
		check(gpusched_recv(rank->channel, SENDER, "data", &rank->span));
	check(gpusched_round_finish(rank->channel));
	return monotonic_ns() - start;
}

static double time_copy(struct rank *rank)
{
	struct gpusched_place to = { .stream = rank->span.stream, .buffer = rank->span.buffer };
	struct gpusched_place from = { .stream = rank->span.stream, .buffer = rank->local_source };
	uint64_t start = monotonic_ns();

	check(gpusched_copy(&to, &from, rank->span.bytes, NULL));
	check(gpusched_stream_wait(rank->span.stream));
	return monotonic_ns() - start;
}

static double median_time(struct rank *rank, double (*time)(struct rank *rank))
{
	double samples[SAMPLES];

	for (int i = 0; i < SAMPLES; i++)
		samples[i] = time(rank);
	return median(samples, SAMPLES);
}

/* The sender's clock covers all of a round: it ends when the receiver has released the buffer. */
static void measure(struct rank *rank, size_t bytes)
{
	struct gpusched_span *span = &rank->span;
	double round, copy = 0;

	span->bytes = bytes;
	fill(rank->host, bytes, bytes + rank->number);
	if (rank->number == SENDER)
		copy = median_time(rank, time_copy);
	check(gpusched_buffer_write(span->stream, span->buffer, 0, rank->host, bytes));
	round = median_time(rank, time_round);

	check(gpusched_buffer_read(span->stream, span->buffer, 0, rank->host, bytes));
	require_filled(rank->host, bytes, bytes + SENDER);
	check(gpusched_round_finish(rank->channel));
	if (rank->number == SENDER)
		printf("| %zu MiB | %.1f | %.1f | %.0f%% | %s |\n", bytes / MIB, copy / 1e3,
		       round / 1e3, 100 * copy / round, verdict(copy / round >= TARGET));
}

static int open_card(struct rank *rank)
{
	struct gpusched_claim_options share = { .size = sizeof(share), .memory = 4 * LARGEST };
	struct gpusched_runtime_options options = { .size = sizeof(options),
						    .backend = GPUSCHED_BACKEND_CUDA };
	int error = gpusched_claim_acquire(&share, GPUSCHED_FOREVER, &rank->claim);

	return error ? error : gpusched_runtime_open(rank->claim, &options, &rank->runtime);
}

static void measure_all(struct rank *rank)
{
	rank->host = malloc(LARGEST);
	require(rank->host, "out of memory");
	rank->span.stream = gpusched_runtime_stream(rank->runtime, 0);
	check(gpusched_buffer_create(rank->span.stream, LARGEST, &rank->span.buffer));
	check(gpusched_buffer_create(rank->span.stream, LARGEST, &rank->local_source));
	check(gpusched_channel_open(rank->job, NULL, &rank->channel));

	if (rank->number == SENDER)
		printf("Device to device, in microseconds: medians of %d. The target is %.0f%%.\n\n"
		       "| Size | Copy in one process | Round between two | Speed | Target |\n"
		       "|---|---|---|---|---|\n",
		       SAMPLES, 100 * TARGET);
	for (size_t bytes = MIB; bytes <= LARGEST; bytes *= 4)
		measure(rank, bytes);
	gpusched_channel_close(rank->channel);
	free(rank->host);
}

static void run_rank(unsigned int number, const char *folder)
{
	char addresses[256];
	struct gpusched_job_options options = {
		.size = sizeof(options),
		.addresses = addresses,
		.rank = number,
		.secret = "the folder is private",
	};
	struct rank rank = { .number = number };
	int error;

	snprintf(addresses, sizeof(addresses), "%s/0,%s/1", folder, folder);
	check(gpusched_job_join(&options, &rank.job));
	error = open_card(&rank);
	if (error != -ENODEV && error != -ENXIO)
		check(error);
	if (!error)
		measure_all(&rank);
	else if (number == SENDER)
		printf("Device to device: skipped. %s\n", gpusched_last_error());
	gpusched_job_leave(rank.job);
	gpusched_runtime_close(rank.runtime);
	gpusched_claim_release(rank.claim);
}

int main(void)
{
	char folder[] = "/tmp/bench-rounds.XXXXXX";
	int status;
	pid_t child;

	require(mkdtemp(folder), "cannot make a folder in /tmp");
	setlinebuf(stdout);
	child = fork();
	require(child >= 0, "cannot fork");
	run_rank(child ? SENDER : RECEIVER, folder);
	if (!child)
		return 0;
	waitpid(child, &status, 0);
	rmdir(folder);
	return status != 0;
}
