/* SPDX-License-Identifier: MIT */
#ifndef CLAIMS_CLAIM_H
#define CLAIMS_CLAIM_H

#include <pthread.h>
#include <stdatomic.h>
#include "claims/arbiter.h"
#include "claims/lock_files.h"

/* From a transport: the broker is down, and the claim stands as it last did. */
#define BROKER_AWAY 1

struct gpusched_claim;

/*
 * One arbiter's side of a claim. These keep claim->report current, and return 0,
 * BROKER_AWAY or -errno. A claim that has ended is no error to them.
 */
struct claim_transport {
	/* @refusal gets the arbiter's answer; the return value is only for not reaching it. */
	int (*submit)(struct gpusched_claim *claim, int *refusal);
	/* @fully also asks for what no notice is sent about, such as why it waits. */
	int (*refresh)(struct gpusched_claim *claim, bool fully);
	/* Until there may be news. Called with the lock, which it drops meanwhile. Also -EINTR. */
	int (*sleep)(struct gpusched_claim *claim, uint64_t deadline);
	int (*yield)(struct gpusched_claim *claim, struct gpusched_yield_args *args);
	int (*renew)(struct gpusched_claim *claim);
	/* Takes over claim->arbiter, if it has a use for it. */
	void (*release)(struct gpusched_claim *claim);
};

extern const struct claim_transport module_transport, broker_transport;

struct gpusched_claim {
	/* Fixed once it is submitted. */
	const struct claim_transport *transport; /* NULL with GPUSCHED_NO_GPU */
	struct gpusched_arbiter *arbiter;
	struct gpusched_claim_terms terms;
	uint32_t flags;
	pid_t owner;
	char *notice;

	/* Under the registry's lock. */
	struct gpusched_claim *previous, *next;

	/* Read without a lock. */
	_Atomic uint64_t thread; /* who was last given its cards, or 0 */
	_Atomic uint64_t id;
	_Atomic size_t card_count;
	_Atomic uint64_t next_check;
	atomic_bool asked;

	/* The rest is under @lock. While @sleeping, only the sleeper may use the transport. */
	pthread_mutex_t lock;
	bool sleeping;
	bool granted;	 /* held at the arbiter, with the lock files */
	bool must_yield; /* the arbiter has yet to get @yield */
	int error;	 /* what ended it */
	int reported;	 /* the phase that the caller knows of */
	struct gpusched_yield_args yield;
	struct lock_files files;
	uint64_t backoff;
	uint64_t next_priority_probe;
	unsigned int priority_sightings;
	bool priority_file_was_free; /* during the submission, and for no later grant */

	int module_fd;
	struct gpusched_status *module_cards;

	uint64_t token;
	uint64_t away_since, next_attempt;

	int poll_fd, timer_fd;

	/* Large, and only in part in use, so these are not zeroed. */
	struct gpusched_card cards[GPUSCHED_MAX_CARDS];
	struct claim_report report;
};

static inline bool claim_heeds_lock_files(const struct gpusched_claim *claim)
{
	return !(claim->flags & (GPUSCHED_IGNORE_LOCK_FILES | GPUSCHED_NO_LOCK | GPUSCHED_NO_GPU));
}

static inline bool claim_is_urgent(const struct gpusched_claim *claim)
{
	return claim->terms.priority == GPUSCHED_PRIORITY_URGENT;
}

static inline bool claim_watches_priority_file(const struct gpusched_claim *claim)
{
	return claim->granted && (claim->flags & GPUSCHED_CAN_YIELD) &&
	       claim_heeds_lock_files(claim) && !claim_is_urgent(claim);
}

/* claim.c */
int claim_phase(const struct gpusched_claim *claim);
/* With the lock: takes in the news, and turns a grant into held cards. */
int claim_advance(struct gpusched_claim *claim, bool ask, bool fully);

/* claim_terms.c */
int terms_from_options(const struct gpusched_claim_options *options,
		       struct gpusched_claim_terms *terms);
int terms_narrow_to_visible(struct gpusched_claim_terms *terms, struct gpusched_arbiter *arbiter);
/* Sets the message for an arbiter's refusal, and returns it. */
int terms_refused(const struct gpusched_claim *claim, int refusal);

/* claim_poll.c: with the lock, after any change. */
void claim_poll_rearm(struct gpusched_claim *claim);

/* claim_registry.c: the claims of this process, and a connection kept for its next. */
void registry_add(struct gpusched_claim *claim);
void registry_remove(struct gpusched_claim *claim);
uint64_t registry_this_thread(void);
/* Ids of the claims whose cards this thread holds at the same arbiter. */
size_t registry_held_by_thread(const struct gpusched_claim *waiter, uint64_t *ids, size_t capacity);
struct gpusched_arbiter *registry_take_connection(const struct arbiter_address *address, pid_t pid);
void registry_keep_connection(struct gpusched_arbiter *arbiter);

/* claim_deadlock.c: 0, or -EDEADLK if only this thread could end the claim's wait. */
int claim_check_deadlock(const struct gpusched_claim *claim);

#endif
