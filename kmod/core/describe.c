// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The core's state as uapi structs. */
#include "internal.h"

/* Lists @cards by id. Gives @marked as a mask of places in that list. */
static __u64 list_cards(const struct gs_core *core, __u64 cards, __u64 marked,
			struct gpusched_card_set *set)
{
	__u64 places = 0;

	while (cards) {
		__u32 id = core->cards[gs_pop(&cards)].entry.id;
		unsigned int place = set->count++;

		for (; place && set->ids[place - 1] > id; place--)
			set->ids[place] = set->ids[place - 1];
		set->ids[place] = id;
	}
	for (unsigned int place = 0; marked && place < set->count; place++)
		if (marked & gs_card_bit(core, set->ids[place]))
			places |= gs_bit(place);
	return places;
}

/* @open is the cards that no claim ahead of this one could use. */
enum gpusched_why gs_why_waiting(const struct gs_core *core, const struct gs_claim *claim,
				 __u64 open, __u64 *behind)
{
	__u64 roomy = gs_with_room(core, claim, claim->usable);
	__u64 barred = roomy & ~claim->avoided & ~open;

	if (!claim->usable)
		return GPUSCHED_WHY_DRAINED;
	for (const struct gs_claim *h = core->holders.head; h && open; h = h->next)
		if ((h->flags & GPUSCHED_STATE_YIELD_ASKED) && (h->held & open) &&
		    h->terms.priority < claim->terms.priority)
			return GPUSCHED_WHY_YIELDING;
	if (gs_count(roomy) < claim->need)
		return GPUSCHED_WHY_BUSY;
	if (gs_count(roomy & ~claim->avoided) < claim->need)
		return GPUSCHED_WHY_AVOIDING;

	for (unsigned int priority = GPUSCHED_PRIORITY_URGENT; priority; priority--) {
		const struct gs_queue *queue = &core->queues[priority];

		if (queue->covered & barred) {
			*behind = queue->first[gs_lowest(queue->covered & barred)]->id;
			break;
		}
	}
	return GPUSCHED_WHY_BEHIND;
}

void gs_describe_card(const struct gs_card *card, struct gpusched_card_entry *entry, __u64 now_ns)
{
	*entry = card->entry;
	entry->memory_granted = entry->memory ? card->load : 0;
	if (entry->holders)
		entry->busy_ns += now_ns - card->busy_since_ns;
}

void gs_describe_state(const struct gs_core *core, const struct gs_claim *claim,
		       struct gpusched_claim_state *state, __u64 now_ns)
{
	memset(state, 0, sizeof(*state));
	state->id = claim->id;
	state->phase = claim->phase;
	state->why = claim->why;
	state->flags = claim->flags;
	state->now_ns = now_ns;
	state->arrived_ns = claim->arrived_ns;
	state->since_ns = claim->since_ns;
	state->lease_end_ns = claim->lease_end_ns;
	state->kill_ns = claim->kill_ns;
	state->died = list_cards(core, claim->held, claim->died, &state->cards);
	if (claim->phase == GPUSCHED_PHASE_WAITING) {
		__u64 open = claim->leads & ~gs_covered_above(core, claim->terms.priority);

		state->why = gs_why_waiting(core, claim, open, &state->behind);
	}
}

void gs_describe_claim(const struct gs_core *core, const struct gs_claim *claim,
		       struct gpusched_claim_entry *entry, __u64 now_ns)
{
	entry->size = sizeof(*entry);
	entry->pid = 0;
	entry->uid = claim->uid;
	entry->reserved = 0;
	entry->terms = claim->terms;
	gs_describe_state(core, claim, &entry->state, now_ns);
}

void gs_describe_event(const struct gs_core *core, const struct gs_event *event,
		       struct gpusched_event_entry *entry)
{
	memset(entry, 0, sizeof(*entry));
	entry->size = sizeof(*entry);
	entry->type = event->type;
	entry->seq = core->event_seq;
	entry->time_ns = core->now_ns;
	if (event->claim) {
		entry->claim = event->claim->id;
		entry->why = event->claim->why;
	}
	list_cards(core, event->cards, 0, &entry->cards);
}
