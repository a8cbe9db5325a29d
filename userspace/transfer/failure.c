// SPDX-License-Identifier: MIT
/* Finding out that a rank has failed, and telling the others which. */
#include <stdio.h>
#include "common/error.h"
#include "transfer/channel.h"

int channel_error(const struct gpusched_channel *channel)
{
	return channel->error ? fail(-channel->error, "%s", channel->message) : 0;
}

int channel_break(struct gpusched_channel *channel, unsigned int culprit, int error)
{
	assert_locked(channel->domain);
	if (channel->error)
		return channel_error(channel);
	channel->error = error;
	channel->failed_rank = culprit;
	snprintf(channel->message, sizeof(channel->message), "%s", gpusched_last_error());

	/* Else they would blame this rank for hanging up, and some have no link to the culprit. */
	for_each_peer(peer, channel)
		if (peer->socket >= 0)
			notice_send(peer->socket,
				    (struct notice){ NOTICE_BROKEN, -error, culprit });
	channel_disconnect(channel);
	domain_wake(channel->domain);
	return error;
}

int channel_give_up(struct gpusched_channel *channel)
{
	return channel_break(channel, channel->rank,
			     fail(EIO, "rank %u failed: %s", channel->rank, gpusched_last_error()));
}

/* While the channel closes, nothing more is needed from a peer, so its loss is no error. */
static void lose_peer(struct peer *peer, unsigned int culprit, int error)
{
	if (!peer->channel->closing) {
		channel_break(peer->channel, culprit, error);
		return;
	}
	peer->inbox.left = true;
	peer_hang_up(peer);
}

void peer_fail(struct peer *peer, int error)
{
	unsigned int rank = peer->inbox.rank;

	if (error == -ECONNRESET)
		peer->unreachable_since = monotonic_ns();
	else if (error == -EPROTO)
		lose_peer(peer, rank,
			  fail(EPROTO, "rank %u broke the protocol: it sent %s", rank,
			       gpusched_last_error()));
	else
		channel_give_up(peer->channel);
}

static const char *describe_fault(int code)
{
	switch (code) {
	case ECONNRESET:
		return "died or can't be reached";
	case EPIPE:
		return "closed the channel early";
	case ETIMEDOUT:
		return "did not answer in time";
	case EPROTO:
		return "broke the protocol";
	case EIO:
		return "failed in the middle of a transfer";
	default:
		return NULL;
	}
}

static void obey_notice(struct peer *peer, struct notice notice)
{
	struct gpusched_channel *channel = peer->channel;
	bool has_rank = notice.rank < channel->domain->job->self.ranks;

	if (notice.type == NOTICE_WAKE)
		return;
	if (notice.type == NOTICE_QUERY)
		notice_send(peer->socket,
			    (struct notice){ .type = NOTICE_WAITING,
					     .rank = channel->awaited == NOBODY
							     ? channel->rank
							     : (uint32_t)channel->awaited });
	else if (notice.type == NOTICE_WAITING && has_rank)
		peer->waits_for = notice.rank;
	else if (notice.type == NOTICE_BROKEN && has_rank && describe_fault(notice.code))
		lose_peer(peer, notice.rank,
			  fail(notice.code, "rank %u %s, as rank %u reports", notice.rank,
			       describe_fault(notice.code), peer->inbox.rank));
	else
		peer_fail(peer, fail(EPROTO, "a notice that is out of bounds"));
}

void peer_read_notices(struct peer *peer)
{
	while (peer->socket >= 0) {
		ssize_t got = recv(peer->socket, (char *)&peer->notice + peer->notice_bytes,
				   sizeof(peer->notice) - peer->notice_bytes, 0);

		if (got < 0 && errno == EAGAIN)
			return;
		if (got <= 0) {
			/* A rank that closed in good order has left its farewell on the link. */
			channel_progress(peer->channel);
			if (!peer->inbox.left)
				lose_peer(peer, peer->inbox.rank,
					  fail(ECONNRESET,
					       "rank %u died, or its connection was cut",
					       peer->inbox.rank));
			return;
		}
		peer->notice_bytes = (peer->notice_bytes + got) % sizeof(peer->notice);
		if (peer->notice_bytes)
			continue;
		obey_notice(peer, peer->notice);
		if (peer->notice.type == NOTICE_WAKE)
			return; /* usually the only one; if not, the socket stays readable */
	}
}
