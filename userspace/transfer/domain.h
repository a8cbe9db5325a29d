/* SPDX-License-Identifier: MIT */
/*
 * Locks, in their order:
 *
 * 1. A job's lock guards its table of domains.
 * 2. A domain's lock guards its channels and all that they hold: peers, links,
 *    queues and libfabric's objects have none of their own. Each entry point
 *    holds it throughout, except while it waits for a peer or a stream.
 *
 * The listener's lock and those around loading PMIx and libfabric are leaves.
 * A connection is closed under its domain's lock, so no list of them is shared.
 */
#ifndef TRANSFER_DOMAIN_H
#define TRANSFER_DOMAIN_H

#include <assert.h>
#include "transfer/job.h"

struct gpusched_domain {
	struct gpusched_job *job;
	struct gpusched_domain *next; /* guarded by the job's lock */
	int events;		      /* epoll: every socket and completion queue, and @bell */
	int bell;

	pthread_mutex_t lock; /* guards the rest */
	pthread_t holder;
	struct gpusched_channel *channels;
	struct fabric *fabric;
	/* One waiter sleeps on @events, and any others on @changed. */
	bool has_sleeper;
	bool bell_rung;
	pthread_cond_t changed;
	uint64_t spin_ns;
	unsigned int spins_lost;
	uint64_t sockets_read_at;
};

#ifdef GPUSCHED_DEBUG
#define assert_locked(domain) assert(pthread_equal((domain)->holder, pthread_self()))
#else
#define assert_locked(domain) ((void)(domain))
#endif

static inline void domain_lock(struct gpusched_domain *domain)
{
	pthread_mutex_lock(&domain->lock);
	domain->holder = pthread_self();
}

static inline void domain_unlock(struct gpusched_domain *domain)
{
	assert_locked(domain);
	domain->holder = 0;
	pthread_mutex_unlock(&domain->lock);
}

/* @peer is told when its socket is readable; with NULL, the descriptor only ends a sleep. */
struct peer;
int domain_watch(struct gpusched_domain *domain, int descriptor, struct peer *peer);
void domain_unwatch(struct gpusched_domain *domain, int descriptor);

/* Serves every channel, so that a wait on one can't starve another. Gives whether any moved. */
bool domain_progress(struct gpusched_domain *domain, uint64_t now);
/* Makes other threads look again at what they wait for. */
void domain_wake(struct gpusched_domain *domain);

/* A waiter's spell of polling, which starts anew whenever something moves. */
struct spin {
	uint64_t until; /* 0 before it starts */
	bool lost;
};

/* Each drops the lock: for a moment at first, and later until an event or @deadline. */
void domain_idle(struct gpusched_domain *domain, struct spin *spin, uint64_t now,
		 uint64_t deadline);
void domain_end_spin(struct gpusched_domain *domain, struct spin *spin);

#endif
