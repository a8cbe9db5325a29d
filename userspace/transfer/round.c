// SPDX-License-Identifier: MIT
/* Entering a round, and finishing it. */
#include "transfer/round.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "transfer/text.h"

int round_enter(struct gpusched_channel *channel, enum role role)
{
	domain_lock(channel->domain);
	channel->calls++;
	if (channel->error)
		return channel_error(channel);
	if (channel->round.finishing)
		return fail(EBUSY, "another thread is finishing the round");
	if (role == AS_SENDER && !channel->sends)
		return fail(EINVAL, "rank %u is not a sender on this channel", channel->rank);
	if (role == AS_RECEIVER && !channel->receives)
		return fail(EINVAL, "rank %u is not a receiver on this channel", channel->rank);
	return 0;
}

int round_leave(struct gpusched_channel *channel, int error)
{
	channel->calls--;
	domain_unlock(channel->domain);
	return error;
}

int round_find_peer(struct gpusched_channel *channel, enum role role, unsigned int rank,
		    struct peer **peer)
{
	*peer = rank < channel->domain->job->self.ranks ? channel->by_rank[rank] : NULL;
	if (*peer && (role == AS_SENDER ? (*peer)->inbox.receives : (*peer)->inbox.sends))
		return 0;
	return fail(EINVAL, "rank %u is not a %s on this channel", rank,
		    role == AS_SENDER ? "receiver" : "sender");
}

static int check_name(const char *name)
{
	if (!name || strlen(name) > GPUSCHED_MAX_TRANSFER_NAME)
		return fail(EINVAL, "a buffer needs a name of at most %d bytes",
			    GPUSCHED_MAX_TRANSFER_NAME);
	return 0;
}

int check_source(const char *name, const struct gpusched_span *span, struct source *source)
{
	return check_name(name) ?: source_prepare(source, span);
}

int check_destination(const char *name, const struct gpusched_span *span)
{
	int error = check_name(name) ?: span_check(span, true);

	/* Writes to a buffer are in stream order anyway. */
	return !error && span->host && span->stream ? gpusched_stream_wait(span->stream) : error;
}

int check_size(const struct peer *peer, const char *name, const struct offer *offer,
	       const struct gpusched_span *span)
{
	if (offer->bytes == span->bytes)
		return 0;
	return fail(EMSGSIZE, "\"%s\" from rank %u has %" PRIu64 " bytes, and its destination %zu",
		    printable(name).text, peer->inbox.rank, offer->bytes, span->bytes);
}

int queue_barrier(struct gpusched_channel *channel, bool no_gets)
{
	struct frame barrier = { .header = { .type = FRAME_BARRIER,
					     .flags = no_gets ? FRAME_NO_GETS : 0 } };

	channel->round.barrier_sent = true;
	channel->round.end_sent = no_gets;
	for_each_peer(peer, channel) {
		barrier.header.index = peer->sent.offers;
		if (peer->inbox.receives && peer_queue(peer, barrier))
			return channel_give_up(channel);
	}
	return 0;
}

static bool batch_is_here(struct peer *peer, const void *unused)
{
	(void)unused;
	return !peer->inbox.sends || batch_is_whole(current_batch(&peer->inbox));
}

int await_barriers(struct gpusched_channel *channel)
{
	return channel_wait(channel,
			    &(struct wait){ .task = "send its barrier", .is_done = batch_is_here });
}

static int queue_owed_barriers(struct gpusched_channel *channel)
{
	if (!channel->round.barrier_sent)
		return queue_barrier(channel, true);
	if (channel->round.end_sent)
		return 0;
	for_each_peer(peer, channel)
		if (peer->inbox.receives &&
		    peer_queue(peer, (struct frame){ .header.type = FRAME_END }))
			return channel_give_up(channel);
	return 0;
}

/*
 * A release hands back lent memory, and keeps a sender from running more than a
 * round ahead. Between ranks that send to each other, barriers do the second.
 */
static bool needs_release(const struct peer *peer, bool lent)
{
	return lent || !(peer->inbox.sends && peer->inbox.receives);
}

static int queue_releases(struct gpusched_channel *channel)
{
	for_each_peer(peer, channel)
		if (peer->inbox.sends && needs_release(peer, current_batch(&peer->inbox)->lent) &&
		    peer_queue(peer, (struct frame){ .header.type = FRAME_RELEASE }))
			return channel_give_up(channel);
	return 0;
}

static bool has_finished(struct peer *peer, const void *unused)
{
	const struct batch *batch = current_batch(&peer->inbox);

	(void)unused;
	if (peer->inbox.sends && !batch->ended)
		return false;
	if (peer->inbox.receives && needs_release(peer, peer->sent.lent) && !batch->released)
		return false;
	return peer_is_flushed(peer);
}

static void start_next_round(struct gpusched_channel *channel)
{
	for_each_peer(peer, channel) {
		inbox_next_round(&peer->inbox);
		peer->sent = (struct sent){};
	}
	loans_clear(&channel->loans);
	devices_end_round(&channel->devices);
	free(channel->round.arrivals);
	channel->round = (struct round){ .number = channel->round.number + 1 };
}

static int finish(struct gpusched_channel *channel)
{
	struct wait wait = { .task = "finish the round", .is_done = has_finished };
	int error;

	if (channel->calls > 1)
		return fail(EBUSY, "another thread's call in this round has not returned");
	channel->round.finishing = true;
	error = queue_owed_barriers(channel);
	if (error)
		return error;
	channel_flush(channel);
	error = await_barriers(channel) ?: queue_releases(channel);
	if (error)
		return error;
	channel_flush(channel);
	error = channel_wait(channel, &wait);
	if (!error)
		start_next_round(channel);
	return error;
}

int gpusched_round_finish(struct gpusched_channel *channel)
{
	return round_leave(channel, round_enter(channel, ANY_ROLE) ?: finish(channel));
}
