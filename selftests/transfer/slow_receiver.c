// SPDX-License-Identifier: GPL-2.0
/*
 * The last rank receives from the others, but first waits on a second channel.
 * That wait reads all that arrives, so only the protocol can hold senders back.
 * They have 100 rounds of 1 MiB in small buffers to send, the first with 64 MiB more.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include "transfer/rank.h"

#define ROUNDS 100
#define SMALL_BYTES (8 * KIB)
#define SMALL_COUNT 128
#define LARGE_BYTES (64 * MIB)
#define DELAY_US 700000

static long peak_kib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

static void *publish_later(void *channel)
{
	usleep(DELAY_US);
	must(channel, gpusched_publish(channel, "go", &(struct gpusched_span){}));
	return NULL;
}

static void dawdle(void)
{
	struct gpusched_channel_options alone = { sizeof(alone), "alone", NULL, &me, &me, 1, 1 };
	struct gpusched_channel *channel;
	pthread_t thread;

	must(NULL, gpusched_channel_open(job, &alone, &channel));
	must(channel, gpusched_barrier(channel, 0));
	expect(!pthread_create(&thread, NULL, publish_later, channel));
	must(channel, gpusched_get(channel, me, "go", &(struct gpusched_span){}));
	pthread_join(thread, NULL);
	gpusched_channel_close(channel);
}

static void take(struct gpusched_channel *channel, unsigned int from, const char *name,
		 size_t bytes)
{
	struct gpusched_span span = { bytes, .host = make_poison(bytes) };

	must(channel, gpusched_recv(channel, from, name, &span));
	expect(has_pattern(span.host, bytes, from));
	free(span.host);
}

static void receive_late(struct gpusched_channel *channel)
{
	long before = peak_kib();

	dawdle();
	note("\"growth_kib\": %ld", peak_kib() - before);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		for (unsigned int from = 0; is_sender(from); from++) {
			take(channel, from, "small", SMALL_BYTES);
			if (!round)
				take(channel, from, "large", LARGE_BYTES);
		}
		must(channel, gpusched_round_finish(channel));
	}
}

static void send_eagerly(struct gpusched_channel *channel)
{
	struct gpusched_span large = { LARGE_BYTES, .host = make_pattern(LARGE_BYTES, me) };
	struct gpusched_span small = { SMALL_BYTES, .host = large.host };
	long before = peak_kib();

	must(channel, gpusched_send(channel, ranks - 1, "large", &large));
	for (unsigned int round = 0; round < ROUNDS; round++) {
		for (unsigned int i = 0; i < SMALL_COUNT; i++)
			must(channel, gpusched_send(channel, ranks - 1, "small", &small));
		must(channel, gpusched_round_finish(channel));
	}
	note("\"growth_kib\": %ld", peak_kib() - before);
	free(large.host);
}

void run_slow_receiver(void)
{
	struct gpusched_channel *channel = open_channel("slow", NULL);

	if (is_sender(me))
		send_eagerly(channel);
	else
		receive_late(channel);
}
