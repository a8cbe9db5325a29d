// SPDX-License-Identifier: MIT
/* A sender's calls: send, barrier and get. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "transfer/round.h"
#include "transfer/text.h"

static bool fits_inline(const struct peer *peer, const struct gpusched_span *span)
{
	return !span->bytes || (span->host && span->bytes <= INLINE_BYTES &&
				peer->sent.inline_bytes + span->bytes <= INLINE_BUDGET);
}

static int offer(struct peer *peer, const char *name, const struct source *source)
{
	struct frame frame = { .header = { .type = FRAME_OFFER,
					   .name_bytes = strlen(name),
					   .index = peer->sent.offers },
			       .name = name };
	bool lent = !fits_inline(peer, &source->span);
	struct loan *loan;
	int error;

	if (lent) {
		error = loans_add(&peer->channel->loans, source, peer->inbox.rank, "", &loan);
		if (error)
			return error;
		describe_source(&frame, peer, loan);
	} else {
		frame.header.flags = FRAME_INLINE;
		frame.header.bytes = frame.header.payload_bytes = source->span.bytes;
		frame.payload = source->span.host;
	}
	error = peer_queue(peer, frame);
	if (error)
		return error;
	peer->sent.offers++;
	peer->sent.lent |= lent;
	peer->sent.inline_bytes += lent ? 0 : source->span.bytes;
	return 0;
}

static int add_to_batch(struct gpusched_channel *channel, unsigned int receiver, const char *name,
			const struct source *source)
{
	struct peer *peer;
	int error = round_find_peer(channel, AS_SENDER, receiver, &peer);

	if (error)
		return error;
	if (channel->round.barrier_sent)
		return fail(EINVAL,
			    "\"%s\" comes after this round's barrier: finish the round first",
			    printable(name).text);
	if (peer->sent.offers == GPUSCHED_MAX_ROUND_BUFFERS)
		return fail(E2BIG, "a round takes at most %d buffers for rank %u",
			    GPUSCHED_MAX_ROUND_BUFFERS, receiver);
	return offer(peer, name, source);
}

int gpusched_send(struct gpusched_channel *channel, unsigned int receiver, const char *name,
		  const struct gpusched_span *source)
{
	struct source prepared;
	int error = check_source(name, source, &prepared);

	if (error)
		return error;
	error = round_enter(channel, AS_SENDER) ?: add_to_batch(channel, receiver, name, &prepared);
	return round_leave(channel, error);
}

static int send_barrier(struct gpusched_channel *channel, bool no_gets)
{
	int error;

	if (channel->round.barrier_sent)
		return fail(EALREADY, "rank %u has already sent its barrier in round %" PRIu64,
			    channel->rank, channel->round.number);
	error = queue_barrier(channel, no_gets);
	if (error)
		return error;
	channel_flush(channel);
	return channel_error(channel);
}

int gpusched_barrier(struct gpusched_channel *channel, uint32_t flags)
{
	if (flags & ~GPUSCHED_BARRIER_NO_GETS)
		return fail(EINVAL, "unknown barrier flags %#x", flags);
	return round_leave(channel,
			   round_enter(channel, AS_SENDER) ?: send_barrier(channel, flags));
}

static bool may_ask(struct peer *peer, const void *unused)
{
	(void)unused;
	return !peer->getting;
}

static bool has_answered(struct peer *peer, const void *unused)
{
	(void)unused;
	return peer->inbox.answer;
}

static int ask(struct peer *peer, const char *name, struct offer **answer)
{
	struct frame get = { .header = { .type = FRAME_GET, .name_bytes = strlen(name) },
			     .name = name };
	struct wait wait = { .task = "answer a get", .is_done = may_ask, .only = peer };
	int error = channel_wait(peer->channel, &wait) ?: peer_queue(peer, get);

	if (error)
		return error;
	peer->getting = peer->inbox.answer_due = true;
	channel_flush(peer->channel);
	wait.is_done = has_answered;
	error = channel_wait(peer->channel, &wait);
	*answer = peer->inbox.answer;
	peer->inbox.answer = NULL;
	peer->getting = false;
	domain_wake(peer->channel->domain);
	return error;
}

static int get(struct gpusched_channel *channel, unsigned int receiver, const char *name,
	       const struct gpusched_span *span)
{
	struct offer *answer = NULL;
	struct peer *peer;
	int error = round_find_peer(channel, AS_SENDER, receiver, &peer);

	if (error)
		return error;
	if (!channel->round.barrier_sent || channel->round.end_sent)
		return fail(EINVAL, "a get must follow a barrier without GPUSCHED_BARRIER_NO_GETS");
	error = ask(peer, name, &answer);
	if (!error && answer->flags & FRAME_MISSING)
		error = fail(ENOENT, "rank %u finished round %" PRIu64 " without publishing \"%s\"",
			     receiver, channel->round.number, printable(name).text);
	if (!error)
		error = check_size(peer, name, answer, span) ?: peer_fetch(peer, answer, span);
	free(answer);
	return error;
}

int gpusched_get(struct gpusched_channel *channel, unsigned int receiver, const char *name,
		 const struct gpusched_span *destination)
{
	int error = check_destination(name, destination);

	if (error)
		return error;
	error = round_enter(channel, AS_SENDER) ?: get(channel, receiver, name, destination);
	return round_leave(channel, error);
}
