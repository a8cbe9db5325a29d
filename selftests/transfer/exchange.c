// SPDX-License-Identifier: GPL-2.0
/*
 * Whole rounds. Every rank can work out what each batch holds: 0 to 4 buffers,
 * with sizes on both sides of each limit at which the path changes.
 */
#include <gpusched/claim.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "transfer/channel.h"
#include "transfer/rank.h"

#define MOST_BUFFERS 4
#define MOST_RANKS 8
#define DEVICE_OFFSET 24
#define FAILING_ROUND 2
#define PUBLISHED (-1)
#define LONG_BYTES (32 * MIB)

static const size_t sizes[] = { 0,
				1,
				13,
				4096,
				INLINE_BYTES,
				INLINE_BYTES + 1,
				70001,
				MIB + 3,
				PIECE_BYTES,
				2 * PIECE_BYTES + 5 };

struct item {
	char name[16];
	size_t bytes;
	uint64_t seed;
};

static struct gpusched_channel *channel;
static struct gpusched_claim *claim;
static struct gpusched_stream *stream;
static struct gpusched_span lent[MOST_RANKS * MOST_BUFFERS + 1];
static unsigned int lent_count;
static long round_number;
static size_t bytes_checked, size_count;

static unsigned int batch_length(unsigned int from, unsigned int to)
{
	if (round_number == FAILING_ROUND)
		return 2;
	if (mix(round_number, from, 0, 1) % 8 == 0)
		return 0; /* a sender with nothing for anyone */
	return mix(round_number, from, to, 2) % (MOST_BUFFERS + 1);
}

/* In the phases "pull" and "serve", the victim fails in the middle of a long buffer. */
static bool is_cut_short(int from, int to)
{
	const char *phase = setting("phase", "");
	long victim = number("victim", -1);

	if (to == PUBLISHED || from == to)
		return false;
	return (!strcmp(phase, "pull") && to == victim) ||
	       (!strcmp(phase, "serve") && from == victim);
}

/* Names repeat within a batch, so a change of order shows as wrong bytes. */
static struct item describe(unsigned int from, int to, unsigned int index)
{
	struct item item = { .seed = mix(round_number, from, to, 10 + index) };

	snprintf(item.name, sizeof(item.name), "part %u", index / 2);
	item.bytes = sizes[item.seed % size_count];
	if (round_number == FAILING_ROUND && !index && is_cut_short(from, to))
		item.bytes = LONG_BYTES;
	return item;
}

/* Takes over @data, which has one byte more than @bytes. */
static struct gpusched_span place(void *data, size_t bytes, bool on_device)
{
	struct gpusched_span span = { .bytes = bytes, .offset = DEVICE_OFFSET, .stream = stream };

	if (!stream || !on_device)
		return (struct gpusched_span){ .bytes = bytes, .host = data };
	must(NULL, gpusched_buffer_create(stream, DEVICE_OFFSET + bytes + 1, &span.buffer));
	must(NULL, gpusched_buffer_write(stream, span.buffer, DEVICE_OFFSET, data, bytes + 1));
	free(data);
	return span;
}

static void release(struct gpusched_span *span)
{
	if (span->buffer)
		must(NULL, gpusched_buffer_free(stream, span->buffer));
	else /* so that a read after the round's end gets wrong bytes */
		explicit_bzero(span->host, span->bytes);
	free(span->host);
}

static const struct gpusched_span *lend(const struct item *item)
{
	lent[lent_count] =
		place(make_pattern(item->bytes, item->seed), item->bytes, item->seed >> 40 & 3);
	return &lent[lent_count++];
}

static void *fail_on_first_byte(void *destination)
{
	while (*(volatile uint64_t *)destination == POISON * 0x0101010101010101UL)
		sched_yield();
	reach_phase("pull");
	return NULL;
}

static void fetch(const struct item *item, unsigned int from, __typeof__(gpusched_recv) *call)
{
	struct gpusched_span span =
		place(make_poison(item->bytes), item->bytes, item->seed >> 50 & 3);
	bool watched = item->bytes == LONG_BYTES && fails_in("pull");
	pthread_t watcher;

	if (watched)
		expect(!pthread_create(&watcher, NULL, fail_on_first_byte, span.host));
	must(channel, call(channel, from, item->name, &span));
	if (watched)
		pthread_join(watcher, NULL);
	if (span.buffer) {
		span.host = make_poison(item->bytes);
		must(NULL, gpusched_buffer_read(stream, span.buffer, DEVICE_OFFSET, span.host,
						item->bytes + 1));
	}
	expect(has_pattern(span.host, item->bytes, item->seed));
	bytes_checked += item->bytes;
	release(&span);
}

/* Serves the others, as a waiting call would, until the first long buffer is under way. */
static void fail_while_serving(void)
{
	uint64_t enough;

	domain_lock(channel->domain);
	enough = channel->pieces_served + PIECE_SLOTS + 1;
	while (channel->pieces_served < enough && !channel->error)
		if (!domain_progress(channel->domain, monotonic_ns()))
			sched_yield();
	domain_unlock(channel->domain);
	reach_phase("serve");
}

static void after(const char *phase)
{
	if (round_number == FAILING_ROUND)
		reach_phase(phase);
}

static void send_batches(bool will_get)
{
	for (unsigned int to = 0; to < ranks; to++) {
		for (unsigned int i = 0; is_receiver(to) && i < batch_length(me, to); i++) {
			struct item item = describe(me, to, i);

			must(channel, gpusched_send(channel, to, item.name, lend(&item)));
		}
	}
	after("send");
	must(channel, gpusched_barrier(channel, will_get ? 0 : GPUSCHED_BARRIER_NO_GETS));
	after("barrier");
	if (round_number == FAILING_ROUND && fails_in("serve"))
		fail_while_serving();
}

static void receive_batches(void)
{
	const struct gpusched_arrival *arrivals;
	size_t count, seen = 0;

	must(channel, gpusched_round_arrivals(channel, &arrivals, &count));
	after("arrivals");
	for (unsigned int from = 0; is_sender(from); from++) {
		for (unsigned int i = 0; i < batch_length(from, me); i++, seen++) {
			struct item item = describe(from, me, i);

			expect(seen < count && arrivals[seen].sender == from);
			expect(arrivals[seen].bytes == item.bytes);
			expect(!strcmp(arrivals[seen].name, item.name));
			if (i + 1 < MOST_BUFFERS || round_number % 2) /* some are left untaken */
				fetch(&item, from, gpusched_recv);
			after("recv");
		}
	}
	expect(seen == count);
}

static void get_results(void)
{
	for (unsigned int from = 0; from < ranks; from++) {
		struct item item = describe(from, PUBLISHED, 0);

		if (is_receiver(from)) {
			fetch(&item, from, gpusched_get);
			after("get");
		}
	}
}

static void run_round(void)
{
	bool gets = round_number == FAILING_ROUND || mix(round_number, me, 0, 3) % 3;
	struct item result = describe(me, PUBLISHED, 0);

	if (is_sender(me))
		send_batches(gets);
	if (is_receiver(me)) {
		receive_batches();
		must(channel, gpusched_publish(channel, result.name, lend(&result)));
		after("publish");
	}
	if (is_sender(me) && gets)
		get_results();
	must(channel, gpusched_round_finish(channel));
	while (lent_count)
		release(&lent[--lent_count]);
	if (number("trims", 0))
		must(channel, gpusched_channel_trim(channel));
	after("finish");
}

static struct gpusched_runtime *open_runtime(void)
{
	const char *device = setting("device", NULL);
	struct gpusched_runtime_options options = { .size = sizeof(options), .cpu_threads = 2 };
	struct gpusched_claim_options share = { .size = sizeof(share), .memory = 768 * MIB };
	struct gpusched_runtime *runtime;

	if (!device)
		return NULL;
	options.backend = strcmp(device, "cuda") ? GPUSCHED_BACKEND_CPU : GPUSCHED_BACKEND_CUDA;
	share.flags = number("yields", 0) ? GPUSCHED_CAN_YIELD : 0;
	if (options.backend == GPUSCHED_BACKEND_CUDA)
		must(NULL, gpusched_claim_acquire(&share, GPUSCHED_FOREVER, &claim));
	must(NULL, gpusched_runtime_open(claim, &options, &runtime));
	stream = gpusched_runtime_stream(runtime, 0);
	return runtime;
}

static void note_transports(void)
{
	char list[512] = "";

	for (unsigned int rank = 0; rank < ranks; rank++)
		snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s\"%s\"",
			 rank ? ", " : "", gpusched_channel_transport(channel, rank) ?: "");
	note("\"transports\": [%s]", list);
}

void run_exchange(void)
{
	struct gpusched_runtime *runtime = open_runtime();
	long rounds = number("rounds", 6), largest = number("largest", 70001);

	expect(ranks <= MOST_RANKS);
	while (size_count < ARRAY_SIZE(sizes) && sizes[size_count] <= (size_t)largest)
		size_count++;
	channel = open_channel("exchange", NULL);
	note_transports();
	for (round_number = 0; round_number < rounds; round_number++) {
		/* Only now, so that a short time-out does not have to cover starting up. */
		if (round_number == FAILING_ROUND)
			gpusched_channel_set_timeout(channel, number("timeout_ms", 0));
		run_round();
	}
	gpusched_channel_close(channel);
	gpusched_runtime_close(runtime);
	gpusched_claim_release(claim);
	note("\"rounds\": %ld, \"bytes\": %zu", round_number, bytes_checked);
}
