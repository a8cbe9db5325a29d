// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which holders are asked to yield. The choice is made afresh after each change:
 * for each waiter that is first for some cards, holders are added until it would
 * fit, and then every one that it can do without is dropped again.
 */
#include "internal.h"

/* Holders are tried in this order; between these two come the unasked, by priority. */
#define RANK_ASKED 0U
#define RANK_LATE ((unsigned int)GPUSCHED_PRIORITY_URGENT)
#define RANK_NEVER (RANK_LATE + 1)

struct plan {
	const struct gs_core *core;
	const struct gs_claim *waiter;
	__u64 cards; /* those that it is first for */
	__u64 ready; /* those that have room if the chosen holders yield */
	__u64 freed[GPUSCHED_MAX_CARDS];
};

static bool is_asked(const struct gs_claim *holder)
{
	return holder->flags & GPUSCHED_STATE_YIELD_ASKED;
}

static unsigned int rank_of(const struct plan *plan, const struct gs_claim *holder)
{
	if (!gs_can_yield(holder) || (holder->flags & GPUSCHED_STATE_EVICTING) ||
	    holder->terms.priority >= plan->waiter->terms.priority || !(holder->held & plan->cards))
		return RANK_NEVER;
	if (!is_asked(holder))
		return holder->terms.priority;
	return holder->yield_end_ns > plan->core->now_ns ? RANK_ASKED : RANK_LATE;
}

static void set_chosen(struct plan *plan, struct gs_claim *holder, bool chosen)
{
	holder->chosen = chosen;
	for (__u64 rest = holder->held & plan->cards; rest;) {
		unsigned int slot = gs_pop(&rest);
		const struct gs_card *card = &plan->core->cards[slot];
		__u64 cost = gs_cost(holder, card);

		plan->freed[slot] += chosen ? cost : -cost;
		plan->ready &= ~gs_bit(slot);
		if (gs_cost(plan->waiter, card) <=
		    gs_capacity(card) - card->load + plan->freed[slot])
			plan->ready |= gs_bit(slot);
	}
}

static bool suffices(const struct plan *plan)
{
	return gs_count(plan->ready) >= plan->waiter->need;
}

/* Within a rank the newest holder goes first, since it has the least work to lose. */
static void choose_enough(struct plan *plan)
{
	for (unsigned int rank = RANK_ASKED; rank <= RANK_LATE; rank++)
		for (struct gs_claim *h = plan->core->holders.tail; h; h = h->prev)
			if (rank_of(plan, h) == rank && (h->held & plan->cards & ~plan->ready) &&
			    !suffices(plan))
				set_chosen(plan, h, true);
}

static void drop_needless(struct plan *plan)
{
	for (unsigned int rank = RANK_NEVER; rank-- > RANK_ASKED;) {
		for (struct gs_claim *h = plan->core->holders.head; h; h = h->next) {
			if (!h->chosen || rank_of(plan, h) != rank)
				continue;
			set_chosen(plan, h, false);
			if (!suffices(plan))
				set_chosen(plan, h, true);
		}
	}
}

static void plan_for(struct gs_core *core, const struct gs_claim *waiter, __u64 cards)
{
	struct plan plan = { .core = core, .waiter = waiter, .cards = cards };

	plan.ready = gs_with_room(core, waiter, cards);
	choose_enough(&plan);
	if (suffices(&plan))
		drop_needless(&plan);
	for (struct gs_claim *h = core->holders.head; h; h = h->next) {
		/* A late holder stays asked, or it would be chosen again as a fresh one. */
		if (suffices(&plan) && (h->chosen || rank_of(&plan, h) == RANK_LATE))
			h->wanted = true;
		h->chosen = false;
	}
}

void gs_ask_for_yields(struct gs_core *core)
{
	__u64 patience_ns = (core->policy.yield_ms ?: GPUSCHED_DEFAULT_YIELD_MS) * GS_MILLISECOND;

	for (unsigned int priority = GPUSCHED_PRIORITY_NORMAL; priority < GS_PRIORITIES;
	     priority++) {
		const struct gs_queue *queue = &core->queues[priority];

		for (__u64 rest = queue->covered & ~gs_covered_above(core, priority); rest;) {
			const struct gs_claim *waiter = queue->first[gs_lowest(rest)];

			plan_for(core, waiter, waiter->leads & rest & ~waiter->avoided);
			rest &= ~waiter->leads;
		}
	}

	for (struct gs_claim *h = core->holders.head; h; h = h->next) {
		if (h->wanted && !is_asked(h)) {
			h->flags |= GPUSCHED_STATE_YIELD_ASKED;
			h->yield_end_ns = gs_alarm(core, patience_ns);
			core->counters.yield_requests++;
			gs_emit(core, GPUSCHED_EVENT_YIELD_ASKED, h, h->held);
		} else if (!h->wanted && is_asked(h)) {
			h->flags &= ~GPUSCHED_STATE_YIELD_ASKED;
			gs_emit(core, GPUSCHED_EVENT_YIELD_WITHDRAWN, h, h->held);
		}
		h->wanted = false;
	}
}
