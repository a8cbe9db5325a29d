// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <string.h>

#include "oracle.h"

uint64_t oracle_mask(const struct oracle *oracle, const struct gpusched_card_set *set)
{
	uint64_t mask = 0;

	for (uint32_t i = 0; i < set->count; i++)
		for (int c = 0; c < oracle->card_places; c++)
			if (oracle->cards[c].present && oracle->cards[c].id == set->ids[i])
				mask |= BIT(c);
	return mask;
}

static uint32_t group_bit(const struct oracle *oracle, const char *name)
{
	for (int g = 0; g < GPUSCHED_MAX_GROUPS; g++)
		if (!strcmp(oracle->policy.groups[g], name))
			return BIT(g);
	return 0;
}

enum hurdle {
	NAMED,
	LARGE_ENOUGH,
	NOT_RESERVED,
	IN_SERVICE
};

/* The cards that clear every hurdle up to @last. */
static uint64_t cards_clearing(const struct oracle *oracle,
			       const struct gpusched_claim_terms *terms, enum hurdle last)
{
	uint64_t mask = terms->candidates.count ? oracle_mask(oracle, &terms->candidates) : ~0ULL;
	uint32_t group = terms->group[0] ? group_bit(oracle, terms->group) : 0;
	uint64_t clear = 0;

	for (int c = 0; c < oracle->card_places; c++) {
		const struct oracle_card *card = &oracle->cards[c];

		if (card->present && (!terms->group[0] || (card->groups & group)) &&
		    (last < LARGE_ENOUGH || card->memory >= terms->memory) &&
		    (last < NOT_RESERVED || card->min_priority <= terms->priority) &&
		    (last < IN_SERVICE || !card->drained))
			clear |= BIT(c);
	}
	return clear & mask;
}

uint32_t oracle_why_never(const struct oracle *oracle, const struct oracle_claim *claim)
{
	static const struct gpusched_claim_terms anything;
	const struct gpusched_claim_terms *terms = &claim->terms;
	int least = terms->flags & GPUSCHED_CLAIM_ALL ? 1 : (int)terms->min_cards;

	if (!cards_clearing(oracle, &anything, NAMED))
		return GPUSCHED_WHY_NO_CARDS;
	if (terms->group[0] && !group_bit(oracle, terms->group))
		return GPUSCHED_WHY_UNKNOWN_GROUP;
	if (count_bits(cards_clearing(oracle, terms, NAMED)) < least)
		return GPUSCHED_WHY_TOO_FEW_CARDS;
	if (count_bits(cards_clearing(oracle, terms, LARGE_ENOUGH)) < least)
		return GPUSCHED_WHY_MEMORY;
	if (count_bits(cards_clearing(oracle, terms, NOT_RESERVED)) < least)
		return GPUSCHED_WHY_RESERVED;
	return GPUSCHED_WHY_NONE;
}

/* A claim without a lock stands outside the queue, which is the same as at its head. */
static bool is_ahead(const struct oracle_claim *a, const struct oracle_claim *b)
{
	if (is_locking(a) != is_locking(b))
		return !is_locking(a);
	if (a->terms.priority != b->terms.priority)
		return a->terms.priority > b->terms.priority;
	return a->id < b->id;
}

int oracle_queue(struct oracle *oracle, struct oracle_place *queue)
{
	uint64_t wanted_ahead = 0;
	int length = 0;

	for (struct oracle_claim *c = oracle->claims; c < oracle->claims + ORACLE_CLAIMS; c++) {
		int at = length;

		if (c->phase != GPUSCHED_PHASE_WAITING)
			continue;
		for (length++; at && is_ahead(c, queue[at - 1].claim); at--)
			queue[at] = queue[at - 1];
		queue[at].claim = c;
	}
	for (struct oracle_place *place = queue; place < queue + length; place++) {
		const struct oracle_claim *claim = place->claim;
		uint64_t usable = cards_clearing(oracle, &claim->terms, IN_SERVICE);

		place->need = (int)claim->terms.min_cards;
		if (claim->terms.flags & GPUSCHED_CLAIM_ALL)
			place->need = usable ? count_bits(usable) : 1;
		place->open = usable & ~wanted_ahead & ~claim->avoided;
		if (is_locking(claim) && count_bits(usable) >= place->need)
			wanted_ahead |= usable;
	}
	return length;
}

struct tenants {
	int whole, shares;
	uint64_t shared_bytes;
};

static struct tenants tenants_of(const struct oracle *oracle, int card, uint32_t gone)
{
	struct tenants tenants = {};

	for (int i = 0; i < ORACLE_CLAIMS; i++) {
		const struct oracle_claim *claim = &oracle->claims[i];

		if (!(claim->held & BIT(card)) || !is_locking(claim) || (gone & BIT(i)))
			continue;
		tenants.whole += !claim->terms.memory;
		tenants.shares += !!claim->terms.memory;
		tenants.shared_bytes += claim->terms.memory;
	}
	return tenants;
}

uint64_t oracle_ready(const struct oracle *oracle, const struct oracle_place *place, uint32_t gone)
{
	uint64_t memory = place->claim->terms.memory, ready = 0;

	if (!is_locking(place->claim))
		return place->open;
	for (int c = 0; c < oracle->card_places; c++) {
		struct tenants tenants;

		if (!(place->open & BIT(c)))
			continue;
		tenants = tenants_of(oracle, c, gone);
		if (!tenants.whole &&
		    (memory ? tenants.shared_bytes + memory <= oracle->cards[c].memory
			    : !tenants.shares))
			ready |= BIT(c);
	}
	return ready;
}

const char *oracle_check_cards(const struct oracle *oracle)
{
	for (int c = 0; c < oracle->card_places; c++) {
		struct tenants tenants = tenants_of(oracle, c, 0);

		if (tenants.whole && tenants.whole + tenants.shares > 1)
			return "a card is granted twice";
		if (tenants.shared_bytes > oracle->cards[c].memory)
			return "a card's shares exceed its memory";
	}
	return NULL;
}

static bool is_met_without(const struct oracle *oracle, const struct oracle_place *place,
			   uint32_t gone)
{
	return count_bits(oracle_ready(oracle, place, gone)) >= place->need;
}

static uint32_t askable_for(const struct oracle *oracle, const struct oracle_place *place)
{
	uint32_t askable = 0;

	for (int i = 0; place->open && i < ORACLE_CLAIMS; i++) {
		const struct oracle_claim *holder = &oracle->claims[i];

		if ((holder->held & place->open) && is_locking(holder) && !holder->evicting &&
		    (holder->terms.flags & GPUSCHED_CLAIM_CAN_YIELD) &&
		    holder->terms.priority < place->claim->terms.priority)
			askable |= BIT(i);
	}
	return askable;
}

const char *oracle_check_yields(const struct oracle *oracle, const struct oracle_place *queue,
				int length)
{
	const struct oracle_place *asker = NULL;
	uint32_t asked = 0, late = 0, useful = 0;
	int askers = 0;

	for (int i = 0; i < ORACLE_CLAIMS; i++) {
		asked |= (uint32_t)oracle->claims[i].asked << i;
		late |= (uint32_t)(oracle->claims[i].asked &&
				   oracle->claims[i].late_at <= oracle->now)
			<< i;
	}
	for (const struct oracle_place *place = queue; place < queue + length; place++) {
		uint32_t askable = askable_for(oracle, place);

		if (!askable || !is_met_without(oracle, place, askable))
			continue;
		if (!is_met_without(oracle, place, askable & asked))
			return "too few holders are asked to yield";
		if (is_met_without(oracle, place, askable & ~late) &&
		    !is_met_without(oracle, place, askable & asked & ~late))
			return "no other holder is asked in place of a late one";
		useful |= askable;
		asker = place;
		askers++;
	}
	if (asked & ~useful)
		return "a holder is asked to yield for nobody";
	/* With several askers, one may gain from a request made for another. */
	for (int i = 0; askers == 1 && !late && i < ORACLE_CLAIMS; i++)
		if ((asked & BIT(i)) && is_met_without(oracle, asker, asked & ~BIT(i)))
			return "more holders are asked to yield than are needed";
	return NULL;
}
