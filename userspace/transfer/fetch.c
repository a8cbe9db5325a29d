// SPDX-License-Identifier: MIT
/* Bringing an offered buffer to its destination, by the shortest path that works. */
#include <string.h>
#include "common/error.h"
#include "transfer/channel.h"

struct fetch {
	struct peer *peer;
	const struct offer *offer;
	const struct gpusched_span *span;
};

static size_t piece_size(const struct fetch *fetch, size_t index)
{
	return min_size(PIECE_BYTES, fetch->span->bytes - index * PIECE_BYTES);
}

static int write_unlocked(const struct fetch *fetch, size_t offset, const void *data, size_t size)
{
	struct gpusched_channel *channel = fetch->peer->channel;
	int error;

	domain_unlock(channel->domain);
	error = span_write(fetch->span, offset, data, size);
	domain_lock(channel->domain);
	return error ? channel_give_up(channel) : channel_error(channel);
}

static int request_piece(const struct fetch *fetch, size_t index)
{
	struct frame_header pull = { .type = FRAME_PULL,
				     .index = index % PIECE_SLOTS,
				     .loan = fetch->offer->loan,
				     .bytes = piece_size(fetch, index),
				     .offset = index * PIECE_BYTES };
	struct peer *peer = fetch->peer;
	unsigned char *host = fetch->span->host;

	if ((!host && staging_memory(&peer->staged_in[pull.index])) ||
	    peer_queue(peer, (struct frame){ .header = pull }))
		return channel_give_up(peer->channel);
	peer->link->incoming[pull.index] = (struct piece){
		.data = host ? host + pull.offset : peer->staged_in[pull.index],
		.size = pull.bytes,
	};
	return 0;
}

static bool piece_is_here(struct peer *peer, const void *slot)
{
	return !peer->link->incoming[*(const unsigned int *)slot].size;
}

static int land_piece(const struct fetch *fetch, size_t index)
{
	unsigned int slot = index % PIECE_SLOTS;
	struct wait wait = { "deliver a buffer", piece_is_here, &slot, fetch->peer };
	int error = channel_wait(fetch->peer->channel, &wait);

	if (error || fetch->span->host)
		return error;
	return write_unlocked(fetch, index * PIECE_BYTES, fetch->peer->staged_in[slot],
			      piece_size(fetch, index));
}

static bool slots_are_free(struct peer *peer, const void *unused)
{
	(void)unused;
	return !peer->pulling;
}

static int pull(const struct fetch *fetch)
{
	size_t pieces = div_round_up(fetch->span->bytes, PIECE_BYTES), requested = 0;
	struct peer *peer = fetch->peer;
	int error = channel_wait(peer->channel,
				 &(struct wait){ "deliver a buffer", slots_are_free, NULL, peer });

	if (error)
		return error;
	peer->pulling = true;
	for (size_t landed = 0; landed < pieces && !error; landed++) {
		while (!error && requested < min_size(landed + PIECE_SLOTS, pieces))
			error = request_piece(fetch, requested++);
		if (!error)
			channel_flush(peer->channel);
		if (!error)
			error = land_piece(fetch, landed);
	}
	peer->pulling = false;
	domain_wake(peer->channel->domain);
	return error;
}

static const void *find_on_device(const struct fetch *fetch)
{
	struct gpusched_channel *channel = fetch->peer->channel;
	struct device_share share;

	if (fetch->peer->inbox.rank == channel->rank) {
		const struct source *source = &channel->loans.all[fetch->offer->loan]->source;

		return source_is_near(source, fetch->span) ? source->device_address : NULL;
	}
	if (!(fetch->offer->flags & FRAME_SHARED) || !fetch->peer->link->on_this_host)
		return NULL;
	memcpy(&share, fetch->offer->payload, sizeof(share));
	return devices_map(&channel->devices, fetch->peer->inbox.rank, &share, fetch->span);
}

static int copy_on_device(const struct fetch *fetch, const void *address)
{
	struct peer *peer = fetch->peer;
	int error;

	peer->copies++;
	domain_unlock(peer->channel->domain);
	error = span_copy_from_device(fetch->span, address);
	domain_lock(peer->channel->domain);
	peer->copies--;

	/* An owner that died or gave up meanwhile may have changed its memory under the copy. */
	if (!error) {
		peer_read_notices(peer);
		channel_progress(peer->channel);
		if (peer->inbox.left)
			return channel_break(peer->channel, peer->inbox.rank,
					     fail(EPIPE, "rank %u closed the channel during a copy",
						  peer->inbox.rank));
	}
	return error ? channel_give_up(peer->channel) : channel_error(peer->channel);
}

int peer_fetch(struct peer *peer, const struct offer *offer, const struct gpusched_span *span)
{
	struct fetch fetch = { peer, offer, span };
	const void *address;

	assert_locked(peer->channel->domain);
	if (!span->bytes)
		return 0;
	if (offer->flags & FRAME_INLINE)
		return span->host ? span_write(span, 0, offer->payload, span->bytes)
				  : write_unlocked(&fetch, 0, offer->payload, span->bytes);
	address = find_on_device(&fetch);
	return address ? copy_on_device(&fetch, address) : pull(&fetch);
}
