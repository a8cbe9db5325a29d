/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GS_INTERNAL_H
#define GS_INTERNAL_H

#include "core.h"

#define GS_MILLISECOND 1000000ULL

static inline __u64 gs_bit(unsigned int slot)
{
	return 1ULL << slot;
}

/* Removes the lowest slot from a set that is not empty, and returns it. */
static inline unsigned int gs_pop(__u64 *cards)
{
	unsigned int slot = gs_lowest(*cards);

	*cards &= *cards - 1;
	return slot;
}

/* A whole card is a share of all its capacity, so one sum decides what fits. */
static inline __u64 gs_capacity(const struct gs_card *card)
{
	return card->entry.memory ?: 1;
}

static inline __u64 gs_cost(const struct gs_claim *claim, const struct gs_card *card)
{
	return claim->terms.memory ?: gs_capacity(card);
}

static inline bool gs_locks(const struct gs_claim *claim)
{
	return !(claim->terms.flags & GPUSCHED_CLAIM_NO_LOCK);
}

static inline bool gs_can_yield(const struct gs_claim *claim)
{
	return gs_locks(claim) && (claim->terms.flags & GPUSCHED_CLAIM_CAN_YIELD);
}

static inline bool gs_is_string(const char *text, size_t size)
{
	return strnlen(text, size) < size;
}

static inline void gs_emit(struct gs_core *core, enum gpusched_event_type type,
			   struct gs_claim *claim, __u64 cards)
{
	struct gs_event event = { .type = type, .claim = claim, .cards = cards };

	core->event_seq++;
	core->notify(core, &event);
}

/* card.c */
__u64 gs_card_bit(const struct gs_core *core, __u64 id);
__u64 gs_card_mask(const struct gs_core *core, const struct gpusched_card_set *set);
bool gs_is_card_set(const struct gpusched_card_set *set);

/* policy.c */
int gs_policy_group(const struct gpusched_policy_args *policy, const char *name);
void gs_policy_forget(struct gs_core *core, __u32 card_id);

/* queue.c */
void gs_list_insert(struct gs_list *list, struct gs_claim *after, struct gs_claim *claim);
void gs_list_remove(struct gs_list *list, struct gs_claim *claim);
enum gpusched_why gs_assess(const struct gs_core *core, struct gs_claim *claim);
void gs_enqueue(struct gs_core *core, struct gs_claim *claim);
void gs_dequeue(struct gs_core *core, struct gs_claim *claim);
__u64 gs_covered_above(const struct gs_core *core, unsigned int priority);
void gs_reassess_queue(struct gs_core *core);

/* grant.c */
__u64 gs_with_room(const struct gs_core *core, const struct gs_claim *claim, __u64 cards);
void gs_occupy(struct gs_core *core, struct gs_claim *claim, __u64 cards);
void gs_vacate(struct gs_core *core, struct gs_claim *claim);
void gs_grant(struct gs_core *core, struct gs_claim *claim, __u64 ready);
void gs_settle(struct gs_core *core);

/* yield.c */
void gs_ask_for_yields(struct gs_core *core);

/* claim.c */
void gs_retire(struct gs_core *core, struct gs_claim *claim, enum gpusched_why why);

/* timer.c */
__u64 gs_alarm(struct gs_core *core, __u64 delay_ns);

/* describe.c */
enum gpusched_why gs_why_waiting(const struct gs_core *core, const struct gs_claim *claim,
				 __u64 open, __u64 *behind);

#endif
