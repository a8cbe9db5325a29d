// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The queue. A claim may take only cards that no claim ahead of it could use,
 * so of all the waiters for a card only the first matters. Each priority keeps
 * a pointer to that one for each card. A pointer passes any waiter once, unless
 * an older claim returns, so a grant costs the same however long the queue is.
 */
#include "internal.h"

/* Inserts at the head if @after is NULL. */
void gs_list_insert(struct gs_list *list, struct gs_claim *after, struct gs_claim *claim)
{
	claim->prev = after;
	claim->next = after ? after->next : list->head;
	*(claim->prev ? &claim->prev->next : &list->head) = claim;
	*(claim->next ? &claim->next->prev : &list->tail) = claim;
}

void gs_list_remove(struct gs_list *list, struct gs_claim *claim)
{
	*(claim->prev ? &claim->prev->next : &list->head) = claim->next;
	*(claim->next ? &claim->next->prev : &list->tail) = claim->prev;
}

/* Works out which cards a claim could use, or why it can never be met. */
enum gpusched_why gs_assess(const struct gs_core *core, struct gs_claim *claim)
{
	const struct gpusched_claim_terms *terms = &claim->terms;
	int group = terms->group[0] ? gs_policy_group(&core->policy, terms->group) : 0;
	__u64 rest =
		terms->candidates.count ? gs_card_mask(core, &terms->candidates) : core->present;
	__u64 named = 0, large = 0, allowed = 0;
	unsigned int least = terms->min_cards ?: 1;

	if (!core->present)
		return GPUSCHED_WHY_NO_CARDS;
	if (group < 0)
		return GPUSCHED_WHY_UNKNOWN_GROUP;
	while (rest) {
		unsigned int slot = gs_pop(&rest);
		const struct gpusched_card_entry *card = &core->cards[slot].entry;

		if (terms->group[0] && !(card->groups & gs_bit(group)))
			continue;
		named |= gs_bit(slot);
		if (card->memory >= terms->memory)
			large |= gs_bit(slot);
		if (card->min_priority <= terms->priority)
			allowed |= gs_bit(slot);
	}
	if (gs_count(named) < least)
		return GPUSCHED_WHY_TOO_FEW_CARDS;
	if (gs_count(large) < least)
		return GPUSCHED_WHY_MEMORY;
	if (gs_count(large & allowed) < least)
		return GPUSCHED_WHY_RESERVED;

	/* One that must wait for a resume could use no card, so it holds nobody up. */
	claim->usable = large & allowed & ~core->drained;
	if (gs_count(claim->usable) < least)
		claim->usable = 0;
	claim->need = terms->min_cards ?: gs_count(claim->usable) ?: 1;
	return GPUSCHED_WHY_NONE;
}

/* Makes @claim, which may be NULL, the first waiter for @cards. */
static void set_first(struct gs_queue *queue, struct gs_claim *claim, __u64 cards)
{
	if (claim)
		claim->leads |= cards;
	queue->covered = claim ? queue->covered | cards : queue->covered & ~cards;
	while (cards)
		queue->first[gs_pop(&cards)] = claim;
}

void gs_enqueue(struct gs_core *core, struct gs_claim *claim)
{
	struct gs_queue *queue = &core->queues[claim->terms.priority];
	struct gs_claim *after = queue->list.tail;
	__u64 leads = claim->usable & ~queue->covered;

	/* One that returns has been granted before, so its place is near the head. */
	if (after && after->id > claim->id) {
		for (after = queue->list.head; after->id < claim->id;)
			after = after->next;
		after = after->prev;
		for (__u64 rest = claim->usable & queue->covered; rest;) {
			unsigned int slot = gs_pop(&rest);

			if (queue->first[slot]->id > claim->id) {
				queue->first[slot]->leads &= ~gs_bit(slot);
				leads |= gs_bit(slot);
			}
		}
	}
	gs_list_insert(&queue->list, after, claim);
	set_first(queue, claim, leads);
	claim->phase = GPUSCHED_PHASE_WAITING;
}

void gs_dequeue(struct gs_core *core, struct gs_claim *claim)
{
	struct gs_queue *queue = &core->queues[claim->terms.priority];
	__u64 orphans = claim->leads;

	for (struct gs_claim *heir = claim->next; heir && orphans; heir = heir->next) {
		set_first(queue, heir, orphans & heir->usable);
		orphans &= ~heir->usable;
	}
	set_first(queue, NULL, orphans);
	claim->leads = 0;
	gs_list_remove(&queue->list, claim);
}

/* The cards that some waiter of a higher priority could use. */
__u64 gs_covered_above(const struct gs_core *core, unsigned int priority)
{
	__u64 covered = 0;

	while (++priority < GS_PRIORITIES)
		covered |= core->queues[priority].covered;
	return covered;
}

/* After a change to the cards or the policy: refuses the waiters that it has doomed. */
void gs_reassess_queue(struct gs_core *core)
{
	for (struct gs_queue *queue = core->queues; queue < core->queues + GS_PRIORITIES; queue++) {
		struct gs_claim *next = queue->list.head;

		memset(queue, 0, sizeof(*queue));
		while (next) {
			struct gs_claim *claim = next;
			enum gpusched_why why = gs_assess(core, claim);

			next = claim->next;
			claim->leads = 0;
			if (why)
				gs_retire(core, claim, why);
			else
				gs_enqueue(core, claim);
		}
	}
	gs_settle(core);
}

struct gs_claim *gs_claim_next(const struct gs_core *core, const struct gs_claim *claim)
{
	struct gs_claim *next = claim ? claim->next : core->holders.head;
	unsigned int priority = GS_PRIORITIES;

	if (claim && claim->phase == GPUSCHED_PHASE_WAITING)
		priority = claim->terms.priority;
	while (!next && --priority)
		next = core->queues[priority].list.head;
	return next;
}

struct gs_claim *gs_claim_find(const struct gs_core *core, __u64 id)
{
	struct gs_claim *claim = gs_claim_next(core, NULL);

	while (claim && claim->id != id)
		claim = gs_claim_next(core, claim);
	return claim;
}
