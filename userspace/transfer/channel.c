// SPDX-License-Identifier: MIT
/* Opening and closing channels. */
#include "transfer/channel.h"

#include <stdlib.h>
#include "common/sized.h"

#define SENDER 1
#define RECEIVER 2

static int assign_role(uint8_t *roles, unsigned int ranks, uint8_t role, const uint32_t *list,
		       uint32_t count)
{
	const char *what = role == SENDER ? "senders" : "receivers";

	if (!list != !count)
		return fail(EINVAL, "give both a list of %s and its length, or neither", what);
	for (uint32_t i = 0; i < (list ? count : ranks); i++) {
		uint32_t rank = list ? list[i] : i;

		if (rank >= ranks)
			return fail(EINVAL, "the %s include rank %u, but the job has %u ranks",
				    what, rank, ranks);
		if (roles[rank] & role)
			return fail(EINVAL, "the %s include rank %u twice", what, rank);
		roles[rank] |= role;
	}
	return 0;
}

static int read_options(struct gpusched_job *job, const struct gpusched_channel_options *given,
			struct gpusched_channel_options *options, uint8_t *roles)
{
	unsigned int ranks = job->self.ranks;
	int error = 0;

	if (given)
		error = copy_sized(options, sizeof(*options), given, "gpusched_channel_options");
	if (error)
		return error;
	options->name = options->name ?: "";
	options->domain = options->domain ?: job->default_domain;
	if (strlen(options->name) > GPUSCHED_MAX_TRANSFER_NAME)
		return fail(EINVAL, "a channel's name has at most %d bytes",
			    GPUSCHED_MAX_TRANSFER_NAME);
	if (options->domain->job != job)
		return fail(EINVAL, "the domain belongs to another job");

	error = assign_role(roles, ranks, SENDER, options->senders, options->sender_count);
	if (!error)
		error = assign_role(roles, ranks, RECEIVER, options->receivers,
				    options->receiver_count);
	if (!error && !roles[job->self.rank])
		error = fail(EINVAL, "rank %u is neither a sender nor a receiver", job->self.rank);
	return error;
}

static void free_channel(struct gpusched_channel *channel)
{
	for_each_peer(peer, channel) {
		inbox_clear(&peer->inbox);
		for (unsigned int slot = 0; slot < PIECE_SLOTS; slot++) {
			free(peer->staged_in[slot]);
			free(peer->staged_out[slot]);
		}
	}
	loans_clear(&channel->loans);
	devices_clear(&channel->devices);
	free(channel->round.arrivals);
	free(channel->by_rank);
	free(channel->peers);
	free(channel);
}

static void add_peers(struct gpusched_channel *channel, const uint8_t *roles, unsigned int ranks)
{
	for (unsigned int rank = 0; rank < ranks; rank++) {
		struct peer *peer = &channel->peers[channel->peer_count];
		bool sends = channel->receives && roles[rank] & SENDER;
		bool receives = channel->sends && roles[rank] & RECEIVER;

		if (!sends && !receives)
			continue;
		*peer = (struct peer){
			.channel = channel,
			.inbox = { .rank = rank, .sends = sends, .receives = receives },
			.socket = -1,
			.waits_for = NOBODY,
		};
		channel->by_rank[rank] = peer;
		channel->peer_count++;
	}
}

static struct gpusched_channel *new_channel(const struct gpusched_channel_options *options,
					    const uint8_t *roles)
{
	const struct gpusched_job *job = options->domain->job;
	struct gpusched_channel *channel = malloc(sizeof(*channel));

	if (!channel)
		return NULL;
	*channel = (struct gpusched_channel){
		.domain = options->domain,
		.purpose.is_channel = true,
		.rank = job->self.rank,
		.sends = roles[job->self.rank] & SENDER,
		.receives = roles[job->self.rank] & RECEIVER,
		.timeout_ms = job->timeout_ms,
		.peers = calloc(job->self.ranks, sizeof(struct peer)),
		.by_rank = calloc(job->self.ranks, sizeof(struct peer *)),
		.awaited = NOBODY,
		.failed_rank = NOBODY,
	};
	if (!channel->peers || !channel->by_rank) {
		free_channel(channel);
		return NULL;
	}
	memcpy(channel->purpose.name, options->name, strlen(options->name));
	add_peers(channel, roles, job->self.ranks);
	return channel;
}

/* Called with the domain's lock, which it drops. */
static void destroy(struct gpusched_channel *channel)
{
	struct gpusched_channel **place = &channel->domain->channels;

	channel_disconnect(channel);
	while (*place != channel)
		place = &(*place)->next;
	*place = channel->next;
	domain_unlock(channel->domain);
	free_channel(channel);
}

int gpusched_channel_open(struct gpusched_job *job, const struct gpusched_channel_options *options,
			  struct gpusched_channel **channel)
{
	struct gpusched_channel_options settings = {};
	uint8_t roles[GPUSCHED_MAX_RANKS] = {};
	unsigned char plan[DIGEST_BYTES];
	struct gpusched_channel *new;
	int error = read_options(job, options, &settings, roles);

	if (error)
		return error;
	new = new_channel(&settings, roles);
	if (!new)
		return fail(ENOMEM, "no memory for a channel");
	compute_digest(roles, job->self.ranks, plan);

	domain_lock(new->domain);
	new->next = new->domain->channels;
	new->domain->channels = new;
	error = channel_connect(new, plan);
	if (error) {
		destroy(new);
		return error;
	}
	domain_unlock(new->domain);
	*channel = new;
	return 0;
}

/*
 * Shared memory outlives its maker. But only a peer's hanging up shows that it has
 * our last message from another host, or has unmapped our device memory.
 */
static bool has_farewell(struct peer *peer, const void *unused)
{
	(void)unused;
	return peer->inbox.left ||
	       (peer->link->on_this_host && !peer->may_map_ours && !peer->outbox.first);
}

void gpusched_channel_close(struct gpusched_channel *channel)
{
	if (!channel)
		return;
	domain_lock(channel->domain);
	channel->closing = true;
	devices_clear(&channel->devices);
	if (!channel->error) {
		for_each_peer(peer, channel)
			peer_queue(peer, (struct frame){ .header.type = FRAME_BYE });
		channel_flush(channel);
		channel_wait(channel, &(struct wait){ .task = "hang up", .is_done = has_farewell });
	}
	destroy(channel);
}

int gpusched_channel_trim(struct gpusched_channel *channel)
{
	int error = 0;

	domain_lock(channel->domain);
	if (channel->calls)
		error = fail(EBUSY, "another thread's call on the channel has not returned");
	else
		devices_clear(&channel->devices);
	domain_unlock(channel->domain);
	return error;
}

void gpusched_channel_set_timeout(struct gpusched_channel *channel, uint32_t timeout_ms)
{
	domain_lock(channel->domain);
	channel->timeout_ms = timeout_ms ?: channel->domain->job->timeout_ms;
	domain_unlock(channel->domain);
}

int gpusched_channel_failed_rank(struct gpusched_channel *channel)
{
	int rank;

	domain_lock(channel->domain);
	rank = channel->failed_rank;
	domain_unlock(channel->domain);
	return rank;
}

const char *gpusched_channel_transport(struct gpusched_channel *channel, unsigned int rank)
{
	if (rank >= channel->domain->job->self.ranks || !channel->by_rank[rank])
		return NULL;
	return channel->by_rank[rank]->transport;
}
