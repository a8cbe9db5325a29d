// SPDX-License-Identifier: MIT
/* What a channel does by itself while any call waits: moving messages, and serving peers. */
#include <stdlib.h>
#include "common/error.h"
#include "transfer/channel.h"

/* For providers that can't say when to try again. */
#define RETRY_NS NS_PER_MS
/* Providers may have timers that their descriptor does not show. */
#define FABRIC_SLEEP_NS (100 * NS_PER_MS)
#define LONGEST_SLEEP_NS (60000 * NS_PER_MS)
/* When a link fails, its socket usually says why within this time. */
#define VERDICT_NS (1000 * NS_PER_MS)

int peer_queue(struct peer *peer, struct frame frame)
{
	assert_locked(peer->channel->domain);
	frame.header.sender = peer->channel->rank;
	frame.header.round = peer->channel->round.number;
	return peer->inbox.left ? 0 : outbox_add(&peer->outbox, &frame);
}

void describe_source(struct frame *frame, struct peer *peer, const struct loan *loan)
{
	frame->header.bytes = loan->source.span.bytes;
	frame->header.loan = loan->number;
	if (loan->source.shared && peer->link->on_this_host) {
		frame->header.flags = FRAME_SHARED;
		frame->header.payload_bytes = sizeof(loan->source.share);
		frame->payload = &loan->source.share;
		peer->may_map_ours = true;
	}
}

int staging_memory(unsigned char **memory)
{
	if (!*memory)
		*memory = malloc(PIECE_BYTES);
	return *memory ? 0 : fail(ENOMEM, "no memory to stage a device buffer");
}

static int answer_get(struct peer *peer)
{
	struct batch *batch = current_batch(&peer->inbox);
	struct frame answer = { .header.type = FRAME_ANSWER };
	const struct loan *loan;

	if (!batch->getting || peer->outbox.first) /* so unread answers can't pile up */
		return false;
	loan = loans_find_published(&peer->channel->loans, batch->wanted);
	if (!loan && !peer->channel->round.finishing)
		return false;

	if (!loan) {
		answer.header.flags = FRAME_MISSING;
	} else if (loan->source.span.host && loan->source.span.bytes <= INLINE_BYTES) {
		answer.header.flags = FRAME_INLINE;
		answer.header.bytes = answer.header.payload_bytes = loan->source.span.bytes;
		answer.payload = loan->source.span.host;
	} else {
		describe_source(&answer, peer, loan);
	}
	batch->getting = false;
	return peer_queue(peer, answer) ?: true;
}

static const struct gpusched_span *span_pulled(const struct peer *peer, const struct pull *pull)
{
	const struct loans *loans = &peer->channel->loans;
	const struct loan *loan = pull->loan < loans->count ? loans->all[pull->loan] : NULL;

	if (!loan || pull->offset > loan->source.span.bytes ||
	    pull->bytes > loan->source.span.bytes - pull->offset)
		return NULL;
	if (loan->borrower == ANY_SENDER ? !peer->inbox.sends : loan->borrower != peer->inbox.rank)
		return NULL;
	return &loan->source.span;
}

static int serve_pull(struct peer *peer, unsigned int slot)
{
	struct pull *pull = &peer->inbox.pulls[slot];
	struct piece *piece = &peer->link->outgoing[slot];
	const struct gpusched_span *span;
	unsigned char *data;

	if (!pull->bytes || piece->size)
		return false;
	span = span_pulled(peer, pull);
	if (!span)
		return fail(EPROTO, "a request for bytes that it was not offered");

	if (span->host) {
		data = (unsigned char *)span->host + pull->offset;
	} else {
		if (staging_memory(&peer->staged_out[slot]) ||
		    devices_read(&peer->channel->devices, span, pull->offset,
				 peer->staged_out[slot], pull->bytes))
			return -EIO;
		data = peer->staged_out[slot];
	}
	*piece = (struct piece){ .data = data, .size = pull->bytes };
	pull->bytes = 0;
	peer->channel->pieces_served++;
	return true;
}

static int flush(struct peer *peer)
{
	bool moved = false;

	while (peer->outbox.first) {
		struct packet *packet = peer->outbox.first;
		int error = peer->link->ops->send(peer->link, packet->bytes, packet->size);

		if (error)
			return error == -EAGAIN ? moved : error;
		outbox_drop_first(&peer->outbox);
		moved = true;
	}
	return moved;
}

/* Steps give whether they moved anything, or an error, which the sum keeps. */
static bool add_step(int *sum, int step)
{
	if (step)
		*sum = step;
	return *sum >= 0;
}

static int peer_progress(struct peer *peer)
{
	int sum = false;

	if (!add_step(&sum, peer->link->ops->progress(peer->link)) || peer->inbox.left ||
	    !add_step(&sum, answer_get(peer)))
		return sum;
	for (unsigned int slot = 0; slot < PIECE_SLOTS; slot++)
		if (!add_step(&sum, serve_pull(peer, slot)))
			return sum;
	add_step(&sum, flush(peer));
	return sum;
}

static bool is_connected(const struct peer *peer)
{
	return peer->link && !peer->inbox.left && !peer->unreachable_since;
}

static bool take_step(struct peer *peer, int (*step)(struct peer *peer))
{
	int status = step(peer);

	if (peer->inbox.left)
		peer_hang_up(peer); /* which tells it that we have its last message */
	else if (status < 0)
		peer_fail(peer, status);
	return status || peer->inbox.left;
}

bool channel_progress(struct gpusched_channel *channel)
{
	int moved = channel->endpoint ? endpoint_progress(channel->endpoint) : false;

	assert_locked(channel->domain);
	if (moved < 0)
		channel_give_up(channel);
	for_each_peer(peer, channel) {
		if (is_connected(peer)) {
			moved |= take_step(peer, peer_progress);
		} else if (peer->link && !peer->inbox.left &&
			   monotonic_ns() > peer->unreachable_since + VERDICT_NS) {
			channel_break(channel, peer->inbox.rank,
				      fail(ECONNRESET, "rank %u can't be reached through %s",
					   peer->inbox.rank, peer->transport));
			moved = true;
		}
	}
	return moved;
}

void channel_flush(struct gpusched_channel *channel)
{
	for_each_peer(peer, channel)
		if (is_connected(peer))
			take_step(peer, flush);
	domain_wake(channel->domain);
}

bool peer_is_flushed(const struct peer *peer)
{
	if (peer->inbox.left)
		return true;
	if (peer->outbox.first || peer->link->unsent_packets)
		return false;
	for (unsigned int slot = 0; slot < PIECE_SLOTS; slot++)
		if (peer->link->outgoing[slot].size || peer->inbox.pulls[slot].bytes)
			return false;
	return true;
}

void channel_arm(struct gpusched_channel *channel)
{
	for_each_peer(peer, channel)
		if (is_connected(peer) && peer->link->ops->arm)
			peer->link->ops->arm(peer->link);
}

uint64_t channel_sleep_limit(struct gpusched_channel *channel)
{
	if (!channel->endpoint)
		return LONGEST_SLEEP_NS;
	if (!endpoint_may_sleep(channel->endpoint))
		return 0;
	for_each_peer(peer, channel)
		if (is_connected(peer) && peer->link->needs_retry)
			return RETRY_NS;
	return endpoint_descriptor(channel->endpoint) < 0 ? RETRY_NS : FABRIC_SLEEP_NS;
}
