// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Who gets which card, and the books that this changes. */
#include "internal.h"

__u64 gs_with_room(const struct gs_core *core, const struct gs_claim *claim, __u64 cards)
{
	__u64 roomy = 0;

	while (cards) {
		unsigned int slot = gs_pop(&cards);
		const struct gs_card *card = &core->cards[slot];

		if (gs_cost(claim, card) <= gs_capacity(card) - card->load)
			roomy |= gs_bit(slot);
	}
	return roomy;
}

void gs_occupy(struct gs_core *core, struct gs_claim *claim, __u64 cards)
{
	claim->phase = GPUSCHED_PHASE_HELD;
	claim->held = cards;
	if (claim->terms.lease_ns)
		claim->lease_end_ns = gs_alarm(core, claim->terms.lease_ns);
	gs_list_insert(&core->holders, core->holders.tail, claim);
	core->num_yielders += gs_can_yield(claim);

	while (cards && gs_locks(claim)) {
		unsigned int slot = gs_pop(&cards);
		struct gs_card *card = &core->cards[slot];

		card->load += gs_cost(claim, card);
		if (!card->entry.holders++)
			card->busy_since_ns = core->now_ns;
		if (card->entry.died_ns)
			claim->died |= gs_bit(slot);
	}
}

void gs_vacate(struct gs_core *core, struct gs_claim *claim)
{
	for (__u64 rest = claim->held; rest && gs_locks(claim);) {
		struct gs_card *card = &core->cards[gs_pop(&rest)];

		card->load -= gs_cost(claim, card);
		if (!--card->entry.holders)
			card->entry.busy_ns += core->now_ns - card->busy_since_ns;
	}
	gs_list_remove(&core->holders, claim);
	core->num_yielders -= gs_can_yield(claim);
	claim->held = 0;
	claim->died = 0;
	claim->flags = 0;
	claim->lease_end_ns = 0;
	claim->kill_ns = 0;
}

/* Shares are packed, and reserved cards go first, so that most is left for others. */
static bool is_better(const struct gs_claim *claim, const struct gs_card *a,
		      const struct gs_card *b)
{
	if (gs_locks(claim) && a->load != b->load)
		return a->load > b->load;
	if (a->entry.min_priority != b->entry.min_priority)
		return a->entry.min_priority > b->entry.min_priority;
	return a->entry.id < b->entry.id;
}

static __u64 choose_cards(const struct gs_core *core, const struct gs_claim *claim, __u64 ready)
{
	unsigned int most = claim->terms.max_cards ?: claim->need;
	__u64 chosen = 0;

	if (gs_count(ready) <= most)
		return ready;
	while (most--) {
		__u64 rest = ready & ~chosen;
		unsigned int best = gs_pop(&rest);

		while (rest) {
			unsigned int slot = gs_pop(&rest);

			if (is_better(claim, &core->cards[slot], &core->cards[best]))
				best = slot;
		}
		chosen |= gs_bit(best);
	}
	return chosen;
}

static void count_grant(struct gpusched_counters *counters, __u64 wait_ns)
{
	unsigned int bucket = 0;

	for (__u64 bound = GS_MILLISECOND; wait_ns > bound && bucket < GPUSCHED_WAIT_BUCKETS - 1;
	     bound *= 10)
		bucket++;
	counters->grants++;
	counters->wait_ns += wait_ns;
	counters->waits[bucket]++;
}

/* Grants the best of @ready to a claim that is on no list. */
void gs_grant(struct gs_core *core, struct gs_claim *claim, __u64 ready)
{
	if (!claim->gave_back)
		count_grant(&core->counters, core->now_ns - claim->since_ns);
	claim->since_ns = core->now_ns;
	gs_occupy(core, claim, choose_cards(core, claim, ready));
	gs_emit(core, GPUSCHED_EVENT_GRANTED, claim, claim->held);
}

/* Grants the earliest waiter in @queue that can be met from @cards. */
static bool grant_one(struct gs_core *core, struct gs_queue *queue, __u64 cards)
{
	struct gs_claim *best = NULL;
	__u64 best_ready = 0;

	for (__u64 rest = queue->covered & cards; rest;) {
		struct gs_claim *claim = queue->first[gs_lowest(rest)];
		__u64 ready = gs_with_room(core, claim, claim->leads & cards & ~claim->avoided);

		rest &= ~claim->leads;
		if (gs_count(ready) >= claim->need && (!best || claim->id < best->id)) {
			best = claim;
			best_ready = ready;
		}
	}
	if (!best)
		return false;
	gs_dequeue(core, best);
	gs_grant(core, best, best_ready);
	return true;
}

/* Ends each call that changes anything. */
void gs_settle(struct gs_core *core)
{
	__u64 cards = core->present;

	for (unsigned int priority = GPUSCHED_PRIORITY_URGENT; priority; priority--) {
		struct gs_queue *queue = &core->queues[priority];

		while (grant_one(core, queue, cards))
			;
		cards &= ~queue->covered;
	}
	if (core->num_yielders)
		gs_ask_for_yields(core);
}
