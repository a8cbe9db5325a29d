// SPDX-License-Identifier: MIT
/* A receiver's calls: listing and taking what arrived, and publishing. */
#include <inttypes.h>
#include <stdlib.h>
#include "common/error.h"
#include "transfer/round.h"
#include "transfer/text.h"

static int list_arrivals(struct gpusched_channel *channel)
{
	struct round *round = &channel->round;
	size_t total = 0;

	if (round->arrivals)
		return 0;
	for_each_peer(peer, channel)
		total += current_batch(&peer->inbox)->offers;
	round->arrivals = calloc(total + 1, sizeof(*round->arrivals));
	if (!round->arrivals)
		return fail(ENOMEM, "no memory to list %zu buffers", total);
	for_each_peer(peer, channel)
		for (struct offer *each = current_batch(&peer->inbox)->first; each;
		     each = each->next)
			round->arrivals[round->arrival_count++] =
				(struct gpusched_arrival){ each->bytes, peer->inbox.rank,
							   each->name };
	return 0;
}

int gpusched_round_arrivals(struct gpusched_channel *channel,
			    const struct gpusched_arrival **arrivals, size_t *count)
{
	int error = round_enter(channel, AS_RECEIVER);

	if (!error)
		error = await_barriers(channel) ?: list_arrivals(channel);
	if (!error) {
		*arrivals = channel->round.arrivals;
		*count = channel->round.arrival_count;
	}
	return round_leave(channel, error);
}

static int take(struct gpusched_channel *channel, unsigned int sender, const char *name,
		const struct gpusched_span *span)
{
	struct offer *head, *offer;
	struct peer *peer;
	int error = round_find_peer(channel, AS_RECEIVER, sender, &peer) ?: await_barriers(channel);

	if (error)
		return error;
	head = batch_find(current_batch(&peer->inbox), name);
	offer = head ? head->first_untaken : NULL;
	if (!offer)
		return fail(ENOENT, "rank %u sent no %s\"%s\" in round %" PRIu64, sender,
			    head ? "further " : "", printable(name).text, channel->round.number);
	error = check_size(peer, name, offer, span);
	if (error)
		return error;
	head->first_untaken = offer->next_alike;
	return peer_fetch(peer, offer, span);
}

int gpusched_recv(struct gpusched_channel *channel, unsigned int sender, const char *name,
		  const struct gpusched_span *destination)
{
	int error = check_destination(name, destination);

	if (error)
		return error;
	error = round_enter(channel, AS_RECEIVER) ?: take(channel, sender, name, destination);
	return round_leave(channel, error);
}

static int publish(struct gpusched_channel *channel, const char *name, const struct source *source)
{
	struct loan *loan;
	int error;

	if (loans_find_published(&channel->loans, name))
		return fail(EEXIST, "\"%s\" is already published in this round",
			    printable(name).text);
	if (channel->loans.published_count == GPUSCHED_MAX_ROUND_BUFFERS)
		return fail(E2BIG, "a round publishes at most %d buffers",
			    GPUSCHED_MAX_ROUND_BUFFERS);
	error = loans_add(&channel->loans, source, ANY_SENDER, name, &loan);
	if (error)
		return error;
	channel_progress(channel); /* answers those who already wait for it */
	domain_wake(channel->domain);
	return channel_error(channel);
}

int gpusched_publish(struct gpusched_channel *channel, const char *name,
		     const struct gpusched_span *source)
{
	struct source prepared;
	int error = check_source(name, source, &prepared);

	if (error)
		return error;
	error = round_enter(channel, AS_RECEIVER) ?: publish(channel, name, &prepared);
	return round_leave(channel, error);
}
