// SPDX-License-Identifier: MIT
/* Waiting for peers, up to a deadline, and finding the rank that is really at fault. */
#include <inttypes.h>
#include "common/error.h"
#include "transfer/channel.h"

/* This long before a deadline, or halfway to it, peers are asked whom they wait for. */
#define QUERY_LEAD_NS (2000 * NS_PER_MS)

struct timer {
	uint64_t query_at, deadline;
	uint64_t pieces_served;
	bool queried;
};

static void start_timer(struct timer *timer, const struct gpusched_channel *channel, uint64_t now)
{
	uint64_t timeout = channel->timeout_ms * NS_PER_MS;

	*timer = (struct timer){ .query_at = now + timeout - min_size(timeout / 2, QUERY_LEAD_NS),
				 .deadline = now + timeout,
				 .pieces_served = channel->pieces_served };
}

/* Prefers a peer that has left, since waiting for the others would be in vain. */
static struct peer *find_awaited(struct gpusched_channel *channel, const struct wait *wait)
{
	struct peer *awaited = NULL;

	if (wait->only)
		return wait->is_done(wait->only, wait->context) ? NULL : wait->only;
	for_each_peer(peer, channel)
		if ((!awaited || peer->inbox.left) && !wait->is_done(peer, wait->context))
			awaited = peer;
	return awaited;
}

static void query_peers(struct gpusched_channel *channel)
{
	for_each_peer(peer, channel) {
		peer->waits_for = NOBODY;
		if (peer->socket >= 0)
			notice_send(peer->socket, (struct notice){ .type = NOTICE_QUERY });
	}
}

/* Follows who waits for whom, to a rank that gave no answer. In a circle, that is @first. */
static unsigned int find_culprit(const struct gpusched_channel *channel, unsigned int first)
{
	unsigned int rank = first;

	for (unsigned int step = 0; step <= channel->peer_count; step++) {
		const struct peer *peer = channel->by_rank[rank];

		if (!peer || peer->waits_for == NOBODY || peer->waits_for == (int)rank)
			return rank;
		rank = peer->waits_for;
		if (rank == channel->rank)
			break;
	}
	return first;
}

static int time_out(struct gpusched_channel *channel, const struct peer *peer, const char *task)
{
	unsigned int rank = peer->inbox.rank, culprit = find_culprit(channel, rank);
	int error = fail(ETIMEDOUT, "rank %u did not %s within %u ms, in round %" PRIu64, rank,
			 task, channel->timeout_ms, channel->round.number);

	if (culprit != rank)
		error = fail(ETIMEDOUT, "rank %u does not answer, and so %s", culprit,
			     gpusched_last_error());
	return channel_break(channel, culprit, error);
}

static int check_peer(struct gpusched_channel *channel, const struct peer *peer, const char *task,
		      struct timer *timer, uint64_t now)
{
	if (peer->inbox.left)
		return channel_break(
			channel, peer->inbox.rank,
			fail(EPIPE, "rank %u closed the channel and did not %s, in round %" PRIu64,
			     peer->inbox.rank, task, channel->round.number));
	if (!timer->deadline || timer->pieces_served != channel->pieces_served)
		start_timer(timer, channel, now);
	if (timer->queried)
		return now < timer->deadline ? 0 : time_out(channel, peer, task);
	if (now >= timer->query_at) {
		query_peers(channel);
		timer->queried = true;
	}
	return 0;
}

int channel_wait(struct gpusched_channel *channel, const struct wait *wait)
{
	struct gpusched_domain *domain = channel->domain;
	struct timer timer = {};
	struct spin spin = {};
	bool may_move = true;
	int error;

	assert_locked(domain);
	while (!(error = channel_error(channel))) {
		struct peer *peer = find_awaited(channel, wait);
		uint64_t now;

		if (!peer)
			break;
		now = monotonic_ns();
		channel->awaited = peer->inbox.rank;
		error = check_peer(channel, peer, wait->task, &timer, now);
		if (error)
			break;
		if (may_move) {
			may_move = domain_progress(domain, now);
			if (may_move)
				domain_end_spin(domain, &spin);
		} else {
			domain_idle(domain, &spin, now,
				    timer.queried ? timer.deadline : timer.query_at);
			may_move = true;
		}
	}
	domain_end_spin(domain, &spin);
	channel->awaited = NOBODY;
	return error;
}
