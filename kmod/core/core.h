/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The scheduler, shared by the module and the broker (its "hosts").
 *
 * It has no lock, clock or allocator. The host makes one call at a time, passes
 * the time, and owns each struct gs_claim. The core checks the contents of uapi
 * structs; the host checks their size, and who the caller is. Calls return 0 or
 * a negative errno from the uapi header, and make every grant that has become
 * possible before they return.
 */
#ifndef GS_CORE_H
#define GS_CORE_H

#include "env.h"

#define GS_PRIORITIES (GPUSCHED_PRIORITY_URGENT + 1)

/* Sets of cards are masks of slots in gs_core.cards. Slots are reused; ids are not. */
struct gs_card {
	struct gpusched_card_entry entry;
	__u64 load; /* the sum of gs_cost() over its holders */
	__u64 busy_since_ns;
};

/* A host may read these fields, and writes none. */
struct gs_claim {
	struct gs_claim *prev, *next;
	__u64 id;
	__u32 phase;
	__u32 why;   /* why it ended, or is being evicted */
	__u32 flags; /* GPUSCHED_STATE_* */
	__u32 uid;
	__u32 need;    /* the least number of cards, as things stand */
	__u64 usable;  /* the cards that it could be given; none if they are too few */
	__u64 leads;   /* those that no earlier waiter of its priority could use */
	__u64 avoided; /* those that it doesn't want before avoid_end_ns */
	__u64 held;
	__u64 died; /* those held whose last holder died */
	__u64 arrived_ns, since_ns;
	__u64 lease_end_ns, yield_end_ns, avoid_end_ns, kill_ns;
	bool gave_back, killed, chosen, wanted;
	struct gs_user *user;
	struct gpusched_claim_terms terms;
};

struct gs_list {
	struct gs_claim *head, *tail;
};

/* The waiters of one priority, in order of arrival. */
struct gs_queue {
	struct gs_list list;
	__u64 covered;				    /* cards that any of them could use */
	struct gs_claim *first[GPUSCHED_MAX_CARDS]; /* for each of those, the earliest */
};

struct gs_user {
	__u32 uid;
	__u32 claims;
};

struct gs_event {
	enum gpusched_event_type type;
	struct gs_claim *claim; /* NULL for cards and the policy */
	__u64 cards;
};

struct gs_core;

/*
 * Tells the host of each change, from inside the call that makes it. It may use
 * the calls that take a const core, and no others. On EVICTING the host sends
 * the owner SIGTERM and SIGCONT, and on KILLING, SIGKILL. A claim that has
 * ENDED may be freed once the outer call has returned.
 */
typedef void (*gs_notify_fn)(struct gs_core *core, const struct gs_event *event);

/* About 22 KiB. A restarted host may raise the next ids, counters and event_seq. */
struct gs_core {
	gs_notify_fn notify;
	__u64 now_ns;
	__u64 wake_ns; /* call gs_tick() at this time; GPUSCHED_NO_DEADLINE for never */
	__u64 next_claim_id;
	__u32 next_card_id;
	__u32 num_claims;
	__u64 event_seq;
	__u64 present, drained;
	struct gs_list holders;
	__u32 num_yielders; /* holders that can be asked to yield */
	struct gs_queue queues[GS_PRIORITIES];
	struct gs_card cards[GPUSCHED_MAX_CARDS];
	struct gs_user users[GPUSCHED_MAX_USERS];
	struct gpusched_counters counters;
	struct gpusched_policy_args policy; /* what GET_POLICY returns */
};

void gs_init(struct gs_core *core, gs_notify_fn notify);

/* Acts on leases, grace periods and the like that have run out. Early calls do nothing. */
void gs_tick(struct gs_core *core, __u64 now_ns);

/* Sets entry->id, also with -EEXIST. */
int gs_card_add(struct gs_core *core, struct gpusched_card_entry *entry, __u64 now_ns);
/* Adds a card as gs_describe_card() gave it, keeping its id, busy_ns and died_ns. */
int gs_card_restore(struct gs_core *core, const struct gpusched_card_entry *entry, __u64 now_ns);
int gs_card_remove(struct gs_core *core, __u64 id, __u64 now_ns);
int gs_card_drain(struct gs_core *core, __u64 id, bool drained, __u64 now_ns);

/* Whole or not at all. Sets policy->generation to the new one. */
int gs_policy_set(struct gs_core *core, struct gpusched_policy_args *policy, __u64 now_ns);

/*
 * Gives -EACCES unless the caller may use @priority. The host asks before
 * gs_claim_submit(), unless the caller is the administrator.
 */
int gs_policy_check(const struct gs_core *core, __u32 priority,
		    bool (*covers_caller)(const struct gpusched_permit *permit, void *caller),
		    void *caller);

/*
 * Fills in all of @claim, and grants or queues it. After an error it is ENDED,
 * with no event, and gs_describe_state() gives the reason for -ENXIO and -EAGAIN.
 */
int gs_claim_submit(struct gs_core *core, struct gs_claim *claim,
		    const struct gpusched_claim_terms *terms, __u32 uid, __u64 now_ns);

/*
 * Brings back a claim as gs_describe_claim() gave it before a restart, with its
 * id, and so its place. Restore cards, the policy and all holders before any
 * waiter or new claim. A holder causes no GRANTED event, and gets -EBUSY if its
 * cards have no room; its lease starts afresh. -EINVAL if the id is in use.
 */
int gs_claim_restore(struct gs_core *core, struct gs_claim *claim,
		     const struct gpusched_claim_entry *entry, __u64 now_ns);

/* @why is GPUSCHED_WHY_RELEASED or _OWNER_DIED. Does nothing to an ENDED claim. */
void gs_claim_end(struct gs_core *core, struct gs_claim *claim, enum gpusched_why why,
		  __u64 now_ns);

/* The first half of GPUSCHED_IOC_YIELD. Does nothing to a claim that doesn't hold. */
int gs_claim_yield(struct gs_core *core, struct gs_claim *claim,
		   const struct gpusched_yield_args *args, __u64 now_ns);
int gs_claim_renew(struct gs_core *core, struct gs_claim *claim, __u64 now_ns);

/* A waiter ends at once. A holder keeps its cards until gs_claim_end(). */
void gs_claim_evict(struct gs_core *core, struct gs_claim *claim, __u64 now_ns);

/* What a wait returns if it ends now: 0, -ETIMEDOUT, -ENXIO or -ECANCELED. */
int gs_claim_outcome(const struct gs_claim *claim);

/* Holders, then the queue in its order. NULL starts and ends the walk. */
struct gs_claim *gs_claim_next(const struct gs_core *core, const struct gs_claim *claim);
struct gs_claim *gs_claim_find(const struct gs_core *core, __u64 id);

/* The card with the least id that is at least @id, or NULL. */
const struct gs_card *gs_card_from(const struct gs_core *core, __u64 id);

/* These write every byte of their result. */
void gs_describe_card(const struct gs_card *card, struct gpusched_card_entry *entry, __u64 now_ns);
void gs_describe_state(const struct gs_core *core, const struct gs_claim *claim,
		       struct gpusched_claim_state *state, __u64 now_ns);
/* Leaves pid at 0 and uid as it was submitted, for the host to translate. */
void gs_describe_claim(const struct gs_core *core, const struct gs_claim *claim,
		       struct gpusched_claim_entry *entry, __u64 now_ns);
/* Only inside gs_notify_fn. */
void gs_describe_event(const struct gs_core *core, const struct gs_event *event,
		       struct gpusched_event_entry *entry);

#endif
