/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The contract of /dev/gpusched. The broker serves the same structs.
 *
 * An ioctl's struct starts with its size and grows at the end. Unknown flags,
 * reserved fields that are not zero and strings without a NUL are refused.
 * Times are nanoseconds on CLOCK_MONOTONIC. Each errno has one meaning:
 *
 * ENOTTY     unknown ioctl
 * EFAULT     bad address
 * EINVAL     a field is malformed, or the struct is too small
 * E2BIG      the struct sets a field that this version lacks
 * ENOMEM     out of memory
 * EMFILE     the caller has no descriptor left
 * EPERM      the caller is not the administrator, or not the claim's owner
 * EACCES     the policy doesn't let the caller use this priority
 * EDQUOT     too many claims for this user, or too many users with claims
 * ENOSPC     too many cards
 * EEXIST     the card is registered already
 * ENOENT     the card or claim to be changed doesn't exist
 * EBUSY      the card is held
 * ESTALE     the policy changed after the caller read it
 * ENXIO      the claim can never be met; state.why gives the reason
 * EAGAIN     the claim can't be granted now, and may not wait
 * ETIMEDOUT  the deadline passed; the claim keeps its place
 * EINTR      a signal came first; the claim keeps its place
 * ECANCELED  the claim was released or evicted, or its owner is dead
 */
#ifndef _UAPI_LINUX_GPUSCHED_H
#define _UAPI_LINUX_GPUSCHED_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define GPUSCHED_DEVICE_PATH "/dev/gpusched"

#define GPUSCHED_MAX_CARDS 64
#define GPUSCHED_MAX_GROUPS 32
#define GPUSCHED_MAX_PERMITS 32
#define GPUSCHED_MAX_USERS 256
#define GPUSCHED_DEFAULT_CLAIMS_PER_USER 1024
#define GPUSCHED_DEFAULT_YIELD_MS 2000
#define GPUSCHED_DEFAULT_GRACE_MS 5000

/* Sizes of strings, with their NUL. */
#define GPUSCHED_NAME_SIZE 64
#define GPUSCHED_GROUP_SIZE 32
#define GPUSCHED_UUID_SIZE 48
#define GPUSCHED_PCI_SIZE 24

#define GPUSCHED_NO_DEADLINE (~(__u64)0)

/* UNSET means NORMAL in a claim, and no restriction in the policy. */
enum gpusched_priority {
	GPUSCHED_PRIORITY_UNSET,
	GPUSCHED_PRIORITY_BACKGROUND,
	GPUSCHED_PRIORITY_NORMAL,
	GPUSCHED_PRIORITY_HIGH,
	GPUSCHED_PRIORITY_URGENT,
};

/**
 * struct gpusched_card_set - cards, by number
 * @count: how many of @ids are used
 * @reserved: zero
 * @ids: the numbers; the arbiter gives them in ascending order
 */
struct gpusched_card_set {
	__u32 count;
	__u32 reserved;
	__u32 ids[GPUSCHED_MAX_CARDS];
};

#define GPUSCHED_CARD_VIRTUAL (1U << 0) /* no hardware behind it */
#define GPUSCHED_CARD_CUDA (1U << 1)	/* the CUDA driver knows it */
#define GPUSCHED_CARD_DRAINED (1U << 2) /* not granted until resumed */

/**
 * struct gpusched_card_entry - a card, to register or in the status
 * @size: sizeof the struct
 * @flags: GPUSCHED_CARD_*
 * @memory: bytes; a card with 0 can't be shared
 * @uuid: the card's identity, as text; may be empty if @pci is not
 * @pci: the full address, as 0000:3b:00.0; the identity if @uuid is empty
 * @name: the model
 * @render_minor: N of /dev/dri/renderDN, or 0
 * @id: out: the card's number, which is never reused; also set with EEXIST
 * @min_priority: out: the priority that it is reserved for, or UNSET
 * @groups: out: bit N is set if it is in the policy's groups[N]
 * @holders: out: claims that hold it, without the no-lock ones
 * @reserved: zero
 * @memory_granted: out: the sum of the shares, or @memory if it is held whole
 * @busy_ns: out: for how long it has had a holder, in all
 * @died_ns: out: when its last holder died, or 0 if that one let go
 */
struct gpusched_card_entry {
	__u32 size;
	__u32 flags;
	__aligned_u64 memory;
	char uuid[GPUSCHED_UUID_SIZE];
	char pci[GPUSCHED_PCI_SIZE];
	char name[GPUSCHED_NAME_SIZE];
	__u32 render_minor;
	__u32 id;
	__u32 min_priority;
	__u32 groups;
	__u32 holders;
	__u32 reserved;
	__aligned_u64 memory_granted;
	__aligned_u64 busy_ns;
	__aligned_u64 died_ns;
};

/**
 * struct gpusched_target_args - the card or claim that an ioctl acts on
 * @size: sizeof the struct
 * @flags: zero
 * @id: its number
 */
struct gpusched_target_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
};

#define GPUSCHED_CLAIM_ALL (1U << 0)	   /* every candidate in service that it may use */
#define GPUSCHED_CLAIM_TRY (1U << 1)	   /* EAGAIN instead of a place in the queue */
#define GPUSCHED_CLAIM_NO_LOCK (1U << 2)   /* never waits, and excludes nobody */
#define GPUSCHED_CLAIM_CAN_YIELD (1U << 3) /* may be asked to yield */

/**
 * struct gpusched_claim_terms - what a claim asks for
 * @flags: GPUSCHED_CLAIM_*
 * @priority: enum gpusched_priority
 * @min_cards: the least number of cards, from 1; 0 with GPUSCHED_CLAIM_ALL
 * @max_cards: the greatest number; 0 means @min_cards; 0 with GPUSCHED_CLAIM_ALL
 * @memory: bytes on each card, which it then shares; 0 for whole cards
 * @lease_ns: it promises to renew or end this long after a grant; 0 for no lease
 * @reserved: zero
 * @name: what it is for; any bytes, so escape them before showing them
 * @group: only cards of this group; may be empty
 * @candidates: only these cards; none means any, also those registered later
 */
struct gpusched_claim_terms {
	__u32 flags;
	__u32 priority;
	__u32 min_cards;
	__u32 max_cards;
	__aligned_u64 memory;
	__aligned_u64 lease_ns;
	__aligned_u64 reserved;
	char name[GPUSCHED_NAME_SIZE];
	char group[GPUSCHED_GROUP_SIZE];
	struct gpusched_card_set candidates;
};

enum gpusched_phase {
	GPUSCHED_PHASE_ENDED,
	GPUSCHED_PHASE_WAITING,
	GPUSCHED_PHASE_HELD,
};

enum gpusched_why {
	GPUSCHED_WHY_NONE,
	/* Why a claim waits, or got EAGAIN. */
	GPUSCHED_WHY_BUSY,     /* too few of its cards have room */
	GPUSCHED_WHY_BEHIND,   /* enough have room, but the claim in .behind is ahead */
	GPUSCHED_WHY_DRAINED,  /* too few of its cards are in service */
	GPUSCHED_WHY_YIELDING, /* holders have been asked to yield to it */
	GPUSCHED_WHY_AVOIDING, /* it gave back cards that are in use outside the arbiter */
	/* Why it can never be met. */
	GPUSCHED_WHY_NO_CARDS,	    /* no card is registered */
	GPUSCHED_WHY_UNKNOWN_CARD,  /* a candidate is not registered */
	GPUSCHED_WHY_UNKNOWN_GROUP, /* the policy has no such group */
	GPUSCHED_WHY_TOO_FEW_CARDS, /* it has fewer candidates than it needs */
	GPUSCHED_WHY_MEMORY,	    /* too few of them have that much memory */
	GPUSCHED_WHY_RESERVED,	    /* too many of them are kept for higher priorities */
	/* Why it ended, or why its owner is being ended. */
	GPUSCHED_WHY_RELEASED,
	GPUSCHED_WHY_OWNER_DIED,
	GPUSCHED_WHY_EVICTED,
	GPUSCHED_WHY_LEASE_EXPIRED,
};

#define GPUSCHED_STATE_YIELD_ASKED (1U << 0)
#define GPUSCHED_STATE_EVICTING (1U << 1) /* the owner was sent SIGTERM */

/**
 * struct gpusched_claim_state - where a claim stands; output only
 * @id: the claim's number, from 1, which is also its order of arrival
 * @phase: enum gpusched_phase
 * @why: enum gpusched_why
 * @flags: GPUSCHED_STATE_*
 * @reserved: zero
 * @behind: with GPUSCHED_WHY_BEHIND, a claim that it waits behind
 * @now_ns: the arbiter's clock, which the other times here are read from
 * @arrived_ns: when the claim was made
 * @since_ns: when it entered this phase
 * @lease_end_ns: when its lease runs out, or 0
 * @kill_ns: with GPUSCHED_STATE_EVICTING, when the owner gets SIGKILL
 * @died: bit N is set if the last holder of cards.ids[N] died without letting
 *	go, so that some of the card's memory may still be in use
 * @cards: the cards that it holds
 */
struct gpusched_claim_state {
	__aligned_u64 id;
	__u32 phase;
	__u32 why;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 behind;
	__aligned_u64 now_ns;
	__aligned_u64 arrived_ns;
	__aligned_u64 since_ns;
	__aligned_u64 lease_end_ns;
	__aligned_u64 kill_ns;
	__aligned_u64 died;
	struct gpusched_card_set cards;
};

/**
 * struct gpusched_claim_args - GPUSCHED_IOC_CLAIM
 * @size: sizeof the struct
 * @fd: out: the claim's descriptor, close-on-exec, or -1
 * @terms: what is asked for
 * @state: out: held or waiting; with ENXIO and EAGAIN, the reason
 */
struct gpusched_claim_args {
	__u32 size;
	__s32 fd;
	struct gpusched_claim_terms terms;
	struct gpusched_claim_state state;
};

/**
 * struct gpusched_wait_args - GPUSCHED_IOC_WAIT
 * @size: sizeof the struct
 * @flags: zero
 * @deadline_ns: absolute; 0 only reads the state; or GPUSCHED_NO_DEADLINE
 * @state: out: also with ETIMEDOUT, ENXIO and ECANCELED
 */
struct gpusched_wait_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 deadline_ns;
	struct gpusched_claim_state state;
};

/**
 * struct gpusched_yield_args - GPUSCHED_IOC_YIELD
 * @size: sizeof the struct
 * @flags: zero
 * @deadline_ns: as for GPUSCHED_IOC_WAIT
 * @avoid_ns: for how long @avoid lasts, from now
 * @avoid: cards found to be in use outside the arbiter, as under a lock file.
 *	The claim keeps its place for them, but is not granted them, nor those
 *	that it avoids already, until @avoid_ns has passed. With any card here,
 *	the grant counts as given back unused, and not as a yield.
 * @state: out: as for GPUSCHED_IOC_WAIT
 */
struct gpusched_yield_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 deadline_ns;
	__aligned_u64 avoid_ns;
	struct gpusched_card_set avoid;
	struct gpusched_claim_state state;
};

/**
 * struct gpusched_claim_entry - a claim in the status
 * @size: sizeof the struct
 * @pid: the owner, in the asker's namespace; 0 if it can't be seen from there
 * @uid: the owner's effective user, in the asker's namespace
 * @reserved: zero
 * @terms: what it asked for, with the defaults filled in
 * @state: where it stands
 */
struct gpusched_claim_entry {
	__u32 size;
	__s32 pid;
	__u32 uid;
	__u32 reserved;
	struct gpusched_claim_terms terms;
	struct gpusched_claim_state state;
};

#define GPUSCHED_WAIT_BUCKETS 8

/**
 * struct gpusched_counters - totals since the arbiter started
 * @grants: grants, without the repeats of one that was given back unused
 * @releases: holders that let go
 * @deaths: holders whose owner died
 * @abandoned: waiters that left the queue without a grant
 * @refusals: claims that got ENXIO or EAGAIN
 * @yield_requests: times that a holder was asked to yield
 * @yields: times that one yielded
 * @evictions: claims evicted by request
 * @expiries: leases that ran out
 * @wait_ns: the sum of the waits for @grants
 * @waits: @grants by their wait: up to 1 ms, over that and up to 10 ms, and so
 *	on up to 1,000 s; the last has the rest
 */
struct gpusched_counters {
	__aligned_u64 grants;
	__aligned_u64 releases;
	__aligned_u64 deaths;
	__aligned_u64 abandoned;
	__aligned_u64 refusals;
	__aligned_u64 yield_requests;
	__aligned_u64 yields;
	__aligned_u64 evictions;
	__aligned_u64 expiries;
	__aligned_u64 wait_ns;
	__aligned_u64 waits[GPUSCHED_WAIT_BUCKETS];
};

/**
 * struct gpusched_status_args - GPUSCHED_IOC_STATUS: everything at one instant
 * @size: sizeof the struct
 * @flags: zero
 * @cards: address of an array of struct gpusched_card_entry, filled by number
 * @claims: address of an array of struct gpusched_claim_entry, filled with the
 *	holders and then the queue in its order
 * @card_size: the caller's sizeof an element of @cards
 * @claim_size: the caller's sizeof an element of @claims
 * @num_cards: in: room in @cards; out: how many exist, which may be more
 * @num_claims: in: room in @claims; out: how many exist, which may be more
 * @now_ns: out: the arbiter's clock
 * @event_seq: out: the number of the last event that this status reflects
 * @counters: out: the totals
 */
struct gpusched_status_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 cards;
	__aligned_u64 claims;
	__u32 card_size;
	__u32 claim_size;
	__u32 num_cards;
	__u32 num_claims;
	__aligned_u64 now_ns;
	__aligned_u64 event_seq;
	struct gpusched_counters counters;
};

/**
 * struct gpusched_card_rule - the policy for one card
 * @id: the card
 * @min_priority: only claims of this priority and above get it
 * @groups: bit N puts it in the policy's groups[N]
 */
struct gpusched_card_rule {
	__u32 id;
	__u32 min_priority;
	__u32 groups;
};

enum gpusched_permit_kind {
	GPUSCHED_PERMIT_UID = 1,
	GPUSCHED_PERMIT_GID,
};

/**
 * struct gpusched_permit - lets some users go above the policy's open_priority
 * @kind: enum gpusched_permit_kind
 * @id: the user, or a group of users
 * @max_priority: the highest that they may use
 */
struct gpusched_permit {
	__u32 kind;
	__u32 id;
	__u32 max_priority;
};

/**
 * struct gpusched_policy_args - all that the administrator sets, replaced as a whole
 * @size: sizeof the struct
 * @flags: zero
 * @generation: changes with the policy. Set it to 0, or to what was read, to
 *	get ESTALE if someone else has changed the policy since.
 * @yield_ms: how long a holder has to yield before another is asked; 0 for the default
 * @grace_ms: the time from SIGTERM to SIGKILL; 0 for the default
 * @claims_per_user: the most that one user may have; 0 for the default
 * @open_priority: the highest that anyone may use, from NORMAL; UNSET for all
 * @num_rules: how many of @rules are used
 * @num_permits: how many of @permits are used
 * @groups: names of groups of cards; an empty one is unused
 * @rules: a card without one is in no group, and is not reserved
 * @permits: who else may go above @open_priority, beside the administrator
 */
struct gpusched_policy_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 generation;
	__u32 yield_ms;
	__u32 grace_ms;
	__u32 claims_per_user;
	__u32 open_priority;
	__u32 num_rules;
	__u32 num_permits;
	char groups[GPUSCHED_MAX_GROUPS][GPUSCHED_GROUP_SIZE];
	struct gpusched_card_rule rules[GPUSCHED_MAX_CARDS];
	struct gpusched_permit permits[GPUSCHED_MAX_PERMITS];
};

#define GPUSCHED_IOC_TYPE 0xB9

/* On the device. CLAIM never blocks. */
#define GPUSCHED_IOC_CLAIM _IO(GPUSCHED_IOC_TYPE, 0x80)	     /* gpusched_claim_args */
#define GPUSCHED_IOC_STATUS _IO(GPUSCHED_IOC_TYPE, 0x81)     /* gpusched_status_args */
#define GPUSCHED_IOC_GET_POLICY _IO(GPUSCHED_IOC_TYPE, 0x82) /* gpusched_policy_args */
/* For the claim's own user, or the administrator. */
#define GPUSCHED_IOC_EVICT _IO(GPUSCHED_IOC_TYPE, 0x83) /* gpusched_target_args */
/* For the administrator. */
#define GPUSCHED_IOC_SET_POLICY _IO(GPUSCHED_IOC_TYPE, 0x84)  /* gpusched_policy_args */
#define GPUSCHED_IOC_ADD_CARD _IO(GPUSCHED_IOC_TYPE, 0x85)    /* gpusched_card_entry */
#define GPUSCHED_IOC_REMOVE_CARD _IO(GPUSCHED_IOC_TYPE, 0x86) /* gpusched_target_args */
#define GPUSCHED_IOC_DRAIN _IO(GPUSCHED_IOC_TYPE, 0x87)	      /* gpusched_target_args */
#define GPUSCHED_IOC_RESUME _IO(GPUSCHED_IOC_TYPE, 0x88)      /* gpusched_target_args */

/*
 * On a claim, which polls POLLIN while it is held, POLLPRI while it is asked to
 * yield, and POLLHUP once it has ended. All but WAIT are for its owner alone.
 * YIELD returns a holder to its old place in the queue, and then acts as WAIT.
 */
#define GPUSCHED_IOC_WAIT _IO(GPUSCHED_IOC_TYPE, 0x89)	  /* gpusched_wait_args */
#define GPUSCHED_IOC_YIELD _IO(GPUSCHED_IOC_TYPE, 0x8a)	  /* gpusched_yield_args */
#define GPUSCHED_IOC_RENEW _IO(GPUSCHED_IOC_TYPE, 0x8b)	  /* no argument: pass 0 */
#define GPUSCHED_IOC_RELEASE _IO(GPUSCHED_IOC_TYPE, 0x8c) /* no argument: pass 0 */

enum gpusched_event_type {
	GPUSCHED_EVENT_QUEUED = 1,
	GPUSCHED_EVENT_GRANTED,
	GPUSCHED_EVENT_ENDED,
	GPUSCHED_EVENT_YIELD_ASKED,
	GPUSCHED_EVENT_YIELD_WITHDRAWN,
	GPUSCHED_EVENT_YIELDED,
	GPUSCHED_EVENT_GAVE_BACK,
	GPUSCHED_EVENT_EVICTING, /* the owner gets SIGTERM and SIGCONT */
	GPUSCHED_EVENT_KILLING,	 /* the owner gets SIGKILL */
	GPUSCHED_EVENT_CARD_ADDED,
	GPUSCHED_EVENT_CARD_REMOVED,
	GPUSCHED_EVENT_CARD_DRAINED,
	GPUSCHED_EVENT_CARD_RESUMED,
	GPUSCHED_EVENT_POLICY_SET,
};

/**
 * struct gpusched_event_entry - something that happened; anyone may listen
 * @size: sizeof the struct
 * @type: enum gpusched_event_type
 * @seq: counts from 1, so a gap shows how many events a listener missed
 * @time_ns: when it happened
 * @claim: the claim's number, or 0
 * @why: enum gpusched_why, for ENDED, EVICTING and KILLING
 * @reserved: zero
 * @cards: the cards concerned
 */
struct gpusched_event_entry {
	__u32 size;
	__u32 type;
	__aligned_u64 seq;
	__aligned_u64 time_ns;
	__aligned_u64 claim;
	__u32 why;
	__u32 reserved;
	struct gpusched_card_set cards;
};

#define GPUSCHED_GENL_NAME "gpusched"
#define GPUSCHED_GENL_VERSION 1
#define GPUSCHED_GENL_EVENTS "events" /* the multicast group */

/* A dump during which anything changed is marked NLM_F_DUMP_INTR. */
enum gpusched_genl_command {
	GPUSCHED_CMD_UNSPEC,
	GPUSCHED_CMD_EVENT,	 /* multicast: GPUSCHED_ATTR_EVENT */
	GPUSCHED_CMD_GET_CARDS,	 /* dump: GPUSCHED_ATTR_CARD in each message */
	GPUSCHED_CMD_GET_CLAIMS, /* dump: GPUSCHED_ATTR_CLAIM in each message */
};

/* Payloads are aligned to 4 bytes only: copy them out. */
enum gpusched_genl_attribute {
	GPUSCHED_ATTR_UNSPEC,
	GPUSCHED_ATTR_EVENT, /* struct gpusched_event_entry */
	GPUSCHED_ATTR_CARD,  /* struct gpusched_card_entry */
	GPUSCHED_ATTR_CLAIM, /* struct gpusched_claim_entry */
	GPUSCHED_ATTR_MAX = GPUSCHED_ATTR_CLAIM,
};

#endif
