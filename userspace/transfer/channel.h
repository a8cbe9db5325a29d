/* SPDX-License-Identifier: MIT */
/* Channels and their peers. All of it is guarded by the domain's lock, which these calls need. */
#ifndef TRANSFER_CHANNEL_H
#define TRANSFER_CHANNEL_H

#include "transfer/domain.h"
#include "transfer/fabric.h"
#include "transfer/loan.h"
#include "transfer/notice.h"
#include "transfer/outbox.h"

#define NOBODY (-1)

/* What this rank has sent a peer in the current round. */
struct sent {
	uint32_t offers;
	size_t inline_bytes;
	bool lent;
};

/* A rank that this one sends to or receives from, which may be itself. */
struct peer {
	struct gpusched_channel *channel;
	struct inbox inbox; /* has its rank and roles */
	struct outbox outbox;
	struct sent sent;
	struct link *link; /* NULL until the channel is open, and once it is broken */
	const char *transport;

	int socket;
	struct notice notice;
	size_t notice_bytes;
	int waits_for;		    /* its answer to the last query */
	uint64_t unreachable_since; /* when its link failed; 0 while that works */

	bool may_map_ours;   /* it was told of device memory to map */
	unsigned int copies; /* from its device memory, which run without the lock */

	/* A link has one set of slots, and one get at a time, so threads take turns. */
	bool pulling, getting;
	unsigned char *staged_in[PIECE_SLOTS], *staged_out[PIECE_SLOTS];
};

/* This rank's part in the current round. */
struct round {
	uint64_t number;
	bool barrier_sent;
	bool end_sent;
	bool finishing;
	struct gpusched_arrival *arrivals;
	size_t arrival_count;
};

struct gpusched_channel {
	struct gpusched_domain *domain;
	struct gpusched_channel *next;
	struct purpose purpose;
	uint32_t rank;
	bool sends, receives;
	uint32_t timeout_ms;

	struct peer *peers; /* in rank order */
	unsigned int peer_count;
	struct peer **by_rank;
	struct endpoint *endpoint;

	struct round round;
	struct loans loans;
	struct devices devices;
	unsigned int calls; /* in progress */
	uint64_t pieces_served;
	int awaited; /* by the last thread that waited */
	bool closing;

	int error;
	int failed_rank;
	char message[384];
};

#define for_each_peer(peer, channel)                                                               \
	for (struct peer * (peer) = (channel)->peers;                                              \
	     (peer) < (channel)->peers + (channel)->peer_count; (peer)++)

/* connections.c */
int channel_connect(struct gpusched_channel *channel, const unsigned char plan[DIGEST_BYTES]);
void channel_disconnect(struct gpusched_channel *channel);
void peer_hang_up(struct peer *peer);

/* progress.c */
int peer_queue(struct peer *peer, struct frame frame);
void describe_source(struct frame *frame, struct peer *peer, const struct loan *loan);
int staging_memory(unsigned char **memory);
bool channel_progress(struct gpusched_channel *channel);
/* Sends what is queued, as far as that needs no wait. */
void channel_flush(struct gpusched_channel *channel);
void channel_arm(struct gpusched_channel *channel);
uint64_t channel_sleep_limit(struct gpusched_channel *channel);
bool peer_is_flushed(const struct peer *peer);

/* failure.c */
/* Ends the channel for every rank, keeping the thread's message. Gives the channel's error. */
int channel_break(struct gpusched_channel *channel, unsigned int culprit, int error);
/* The same, for this rank's own failure in the middle of a round. */
int channel_give_up(struct gpusched_channel *channel);
/* Gives 0, or the error with its message set in this thread. */
int channel_error(const struct gpusched_channel *channel);
void peer_fail(struct peer *peer, int error);
void peer_read_notices(struct peer *peer);

/* wait.c */
struct wait {
	const char *task; /* of the peer, as in "rank 3 did not TASK" */
	bool (*is_done)(struct peer *peer, const void *context);
	const void *context;
	struct peer *only; /* or NULL to wait for each peer */
};

int channel_wait(struct gpusched_channel *channel, const struct wait *wait);

/* fetch.c */
int peer_fetch(struct peer *peer, const struct offer *offer, const struct gpusched_span *span);

#endif
