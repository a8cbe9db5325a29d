// SPDX-License-Identifier: GPL-2.0
/*
 * Ranks 0 and 1 send to rank 2. Rank 0 puts frames on its link that the calls
 * would refuse. Rank 1 sends only once rank 2 has had time to be misled by them.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include "transfer/channel.h"
#include "transfer/rank.h"

#define FAULTY 0
#define LATE 1
#define RECEIVER 2
#define BYTES 100

static struct gpusched_channel *channel, *side;

static void inject(struct frame frame, uint64_t round)
{
	frame.header.sender = me;
	frame.header.round = round;
	domain_lock(channel->domain);
	expect(!outbox_add(&channel->by_rank[RECEIVER]->outbox, &frame));
	channel_flush(channel);
	domain_unlock(channel->domain);
}

static void inject_barrier(uint64_t round, uint32_t buffers)
{
	inject((struct frame){ .header = { .type = FRAME_BARRIER, .index = buffers } }, round);
}

static void inject_buffer(uint64_t round)
{
	struct frame frame = { .header = { .type = FRAME_OFFER,
					   .flags = FRAME_INLINE,
					   .name_bytes = 1,
					   .payload_bytes = BYTES,
					   .bytes = BYTES },
			       .name = "x",
			       .payload = make_pattern(BYTES, mix(round, me, 0, 0)) };

	inject(frame, round);
	free((void *)frame.payload);
}

static void inject_end(uint64_t round)
{
	inject((struct frame){ .header.type = FRAME_END }, round);
}

/* Lets the receiver start waiting, and read what the faulty rank has sent so far. */
static void give_time_to_err(void)
{
	wait_for_descriptor(-1, 0, monotonic_ns() + 100 * NS_PER_MS);
}

static void misbehave(const char *fault)
{
	if (!strcmp(fault, "overtaking")) {
		inject_barrier(0, 1);
		give_time_to_err();
		give_time_to_err();
		inject_buffer(0);
	} else {
		inject_buffer(0);
		inject_barrier(0, 1);
	}
	if (!strcmp(fault, "twice")) {
		inject_barrier(0, 1);
		inject_end(0);
	} else if (!strcmp(fault, "differing")) {
		inject_barrier(0, 0);
	} else if (!strcmp(fault, "too early")) {
		inject_barrier(2, 0);
	} else if (!strcmp(fault, "not last")) {
		inject_buffer(0);
	} else if (!strcmp(fault, "prying")) {
		inject((struct frame){ .header = { .type = FRAME_PULL, .bytes = 1 } }, 0);
	}
	inject_end(0);

	/* All of round 1 comes while the receiver is still in round 0. */
	inject_buffer(1);
	inject_barrier(1, 1);
	inject_end(1);
}

static void send_properly(uint64_t round)
{
	struct gpusched_span span = { BYTES, .host = make_pattern(BYTES, mix(round, me, 0, 0)) };

	give_time_to_err();
	must(channel, gpusched_send(channel, RECEIVER, "x", &span));
	must(channel, gpusched_barrier(channel, 0));
	expect(gpusched_barrier(channel, 0) == -EALREADY);
	expect(gpusched_send(channel, RECEIVER, "x", &span) == -EINVAL);
	must(channel, gpusched_round_finish(channel));
	free(span.host);
}

static void receive(uint64_t round)
{
	const struct gpusched_arrival *arrivals;
	size_t count;

	must(channel, gpusched_round_arrivals(channel, &arrivals, &count));
	expect(count == 2);
	for (unsigned int from = FAULTY; from <= LATE; from++) {
		struct gpusched_span span = { BYTES, .host = make_poison(BYTES) };

		must(channel, gpusched_recv(channel, from, "x", &span));
		expect(has_pattern(span.host, BYTES, mix(round, from, 0, 0)));
		free(span.host);
	}
	must(channel, gpusched_round_finish(channel));
}

void run_barriers(void)
{
	must(NULL, gpusched_channel_open(job, NULL, &side));
	channel = open_channel("barriers", NULL);
	if (me == FAULTY)
		misbehave(setting("fault", ""));
	for (uint64_t round = 0; round < 2; round++) {
		if (me == LATE)
			send_properly(round);
		if (me == RECEIVER)
			receive(round);
	}
	/* The faulty rank stays until the others are done, one way or the other. */
	gpusched_round_finish(side);
}
