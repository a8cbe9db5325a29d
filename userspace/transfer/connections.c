// SPDX-License-Identifier: MIT
/* Making and ending a channel's links. */
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "transfer/channel.h"
#include "transfer/text.h"

/* What the two ends of a link tell each other. */
struct terms {
	unsigned char plan[DIGEST_BYTES]; /* who sends and who receives */
	struct endpoint_name endpoint;
};

/* A link in the making. It belongs to the opening thread, so it needs no lock. */
struct draft {
	int socket;
	int memory;
	struct terms terms;
};

static int open_endpoint(struct gpusched_channel *channel, struct endpoint_name *name)
{
	struct gpusched_domain *domain = channel->domain;
	const struct gpusched_job *job = domain->job;
	bool needed = false;
	int error = 0;

	for_each_peer(peer, channel)
		needed |= job_uses_fabric(job, peer->inbox.rank);
	if (!needed)
		return 0;
	if (!domain->fabric)
		error = fabric_open(&job->members[channel->rank].given, job->provider,
				    &domain->fabric);
	if (!error)
		error = endpoint_open(domain->fabric, &channel->endpoint, name);
	if (error || endpoint_descriptor(channel->endpoint) < 0)
		return error;
	return domain_watch(domain, endpoint_descriptor(channel->endpoint), NULL);
}

static int propose(const struct gpusched_channel *channel, unsigned int rank,
		   const struct terms *terms, struct draft *draft, uint64_t deadline)
{
	struct gpusched_job *job = channel->domain->job;
	int error;

	draft->socket = job_connect(job, rank, &channel->purpose, deadline);
	if (draft->socket < 0)
		return draft->socket;
	if (rank > channel->rank && !job_uses_fabric(job, rank)) {
		draft->memory = shared_memory_create();
		if (draft->memory < 0)
			return draft->memory;
	}
	error = socket_write(draft->socket, terms, sizeof(*terms), draft->memory, deadline);
	return error ? job_blame(job, rank, &channel->purpose, error) : 0;
}

static int agree(const struct gpusched_channel *channel, unsigned int rank,
		 const struct terms *terms, struct draft *draft, uint64_t deadline)
{
	int error = socket_read(draft->socket, &draft->terms, sizeof(draft->terms),
				rank < channel->rank ? &draft->memory : NULL, deadline);

	if (error)
		return job_blame(channel->domain->job, rank, &channel->purpose, error);
	if (memcmp(draft->terms.plan, terms->plan, sizeof(terms->plan)))
		return fail(EINVAL, "rank %u opened channel \"%s\" with other senders or receivers",
			    rank, printable(channel->purpose.name).text);
	return 0;
}

/* Every proposal goes out before any is read, so ranks don't wait on each other in turn. */
static int negotiate(const struct gpusched_channel *channel, const struct terms *terms,
		     struct draft *drafts)
{
	uint64_t deadline = job_deadline(channel->domain->job);
	int error = 0;

	for_each_peer(peer, channel)
		if (!error && peer->inbox.rank != channel->rank)
			error = propose(channel, peer->inbox.rank, terms,
					&drafts[peer - channel->peers], deadline);
	for_each_peer(peer, channel)
		if (!error && peer->inbox.rank != channel->rank)
			error = agree(channel, peer->inbox.rank, terms,
				      &drafts[peer - channel->peers], deadline);
	return error;
}

static int open_link(struct peer *peer, struct draft *draft)
{
	struct gpusched_channel *channel = peer->channel;
	unsigned int rank = peer->inbox.rank;
	int error;

	peer->socket = draft->socket;
	draft->socket = -1;
	if (rank == channel->rank)
		error = self_link_open(&peer->link);
	else if (job_uses_fabric(channel->domain->job, rank))
		error = fabric_link_open(channel->endpoint, &draft->terms.endpoint, channel->rank,
					 rank, &peer->link);
	else
		error = shared_link_open(draft->memory, rank > channel->rank, peer->socket,
					 &peer->link);
	if (error)
		return fail(-error, "cannot link to rank %u: %s", rank, gpusched_last_error());

	peer->link->inbox = &peer->inbox;
	peer->transport = peer->link->transport;
	error = peer_queue(peer, (struct frame){ .header.type = FRAME_HELLO });
	return error || peer->socket < 0 ? error
					 : domain_watch(channel->domain, peer->socket, peer);
}

static bool has_greeted(struct peer *peer, const void *unused)
{
	(void)unused;
	return peer->inbox.greeted && peer_is_flushed(peer);
}

int channel_connect(struct gpusched_channel *channel, const unsigned char plan[DIGEST_BYTES])
{
	struct draft *drafts = calloc(channel->peer_count, sizeof(*drafts));
	struct terms terms = {};
	int error;

	if (!drafts)
		return fail(ENOMEM, "no memory for a channel");
	for (unsigned int i = 0; i < channel->peer_count; i++)
		drafts[i].socket = drafts[i].memory = -1;
	memcpy(terms.plan, plan, sizeof(terms.plan));

	error = open_endpoint(channel, &terms.endpoint);
	if (!error) {
		domain_unlock(channel->domain);
		error = negotiate(channel, &terms, drafts);
		domain_lock(channel->domain);
	}
	if (!error)
		error = channel_error(channel);
	for (unsigned int i = 0; i < channel->peer_count; i++) {
		if (!error)
			error = open_link(&channel->peers[i], &drafts[i]);
		close_descriptor(&drafts[i].socket);
		close_descriptor(&drafts[i].memory);
	}
	free(drafts);
	if (error)
		return error;
	/* Providers connect on first use, which needs both sides, so have that done now. */
	return channel_wait(channel, &(struct wait){ .task = "connect", .is_done = has_greeted });
}

void peer_hang_up(struct peer *peer)
{
	if (!peer->copies) /* it is about to free that memory */
		devices_unmap(&peer->channel->devices, peer->inbox.rank);
	if (peer->socket >= 0)
		shutdown(peer->socket, SHUT_RDWR); /* a forked child may have a copy */
	domain_unwatch(peer->channel->domain, peer->socket);
	close_descriptor(&peer->socket);
	outbox_clear(&peer->outbox);
}

void channel_disconnect(struct gpusched_channel *channel)
{
	assert_locked(channel->domain);
	if (channel->endpoint) {
		domain_unwatch(channel->domain, endpoint_descriptor(channel->endpoint));
		endpoint_stop(channel->endpoint);
	}
	for_each_peer(peer, channel) {
		if (peer->link)
			peer->link->ops->close(peer->link);
		peer->link = NULL;
		peer_hang_up(peer);
	}
	if (channel->endpoint)
		endpoint_close(channel->endpoint);
	channel->endpoint = NULL;
}
