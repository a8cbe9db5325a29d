/* SPDX-License-Identifier: MIT */
/* What the entry points of senders and receivers share. */
#ifndef TRANSFER_ROUND_H
#define TRANSFER_ROUND_H

#include "transfer/channel.h"

enum role {
	ANY_ROLE,
	AS_SENDER,
	AS_RECEIVER
};

/* Takes the domain's lock, even when it gives an error. */
int round_enter(struct gpusched_channel *channel, enum role role);
/* Drops the lock, and gives @error back. */
int round_leave(struct gpusched_channel *channel, int error);

/* Finds the other side, for a call that entered with @role. */
int round_find_peer(struct gpusched_channel *channel, enum role role, unsigned int rank,
		    struct peer **peer);

/* These check a call's arguments, before the lock is taken. */
int check_source(const char *name, const struct gpusched_span *span, struct source *source);
int check_destination(const char *name, const struct gpusched_span *span);

int check_size(const struct peer *peer, const char *name, const struct offer *offer,
	       const struct gpusched_span *span);

int queue_barrier(struct gpusched_channel *channel, bool no_gets);
int await_barriers(struct gpusched_channel *channel);

#endif
