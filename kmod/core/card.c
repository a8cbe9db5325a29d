// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of cards. */
#include "internal.h"

#define CARD_FLAGS (GPUSCHED_CARD_VIRTUAL | GPUSCHED_CARD_CUDA | GPUSCHED_CARD_DRAINED)
#define LAST_CARD_ID 0xfffffffeU

void gs_init(struct gs_core *core, gs_notify_fn notify)
{
	memset(core, 0, sizeof(*core));
	core->notify = notify;
	core->wake_ns = GPUSCHED_NO_DEADLINE;
	core->next_claim_id = 1;
	core->policy.size = sizeof(core->policy);
	core->policy.generation = 1;
}

const struct gs_card *gs_card_from(const struct gs_core *core, __u64 id)
{
	const struct gs_card *least = NULL;

	for (__u64 rest = core->present; rest;) {
		const struct gs_card *card = &core->cards[gs_pop(&rest)];

		if (card->entry.id >= id && (!least || card->entry.id < least->entry.id))
			least = card;
	}
	return least;
}

/* Gives 0 if there is no such card. */
__u64 gs_card_bit(const struct gs_core *core, __u64 id)
{
	for (__u64 rest = core->present; rest;) {
		unsigned int slot = gs_pop(&rest);

		if (core->cards[slot].entry.id == id)
			return gs_bit(slot);
	}
	return 0;
}

__u64 gs_card_mask(const struct gs_core *core, const struct gpusched_card_set *set)
{
	__u64 cards = 0;

	for (unsigned int i = 0; i < set->count; i++)
		cards |= gs_card_bit(core, set->ids[i]);
	return cards;
}

bool gs_is_card_set(const struct gpusched_card_set *set)
{
	return set->count <= GPUSCHED_MAX_CARDS && !set->reserved;
}

static bool is_valid(const struct gpusched_card_entry *entry)
{
	return !(entry->flags & ~CARD_FLAGS) && !entry->reserved &&
	       gs_is_string(entry->uuid, sizeof(entry->uuid)) &&
	       gs_is_string(entry->pci, sizeof(entry->pci)) &&
	       gs_is_string(entry->name, sizeof(entry->name)) && (entry->uuid[0] || entry->pci[0]);
}

/* The partitions of one board share an address, so UUIDs decide where both have one. */
static const struct gs_card *find_same(const struct gs_core *core,
				       const struct gpusched_card_entry *entry)
{
	for (__u64 rest = core->present; rest;) {
		const struct gs_card *card = &core->cards[gs_pop(&rest)];
		bool by_uuid = entry->uuid[0] && card->entry.uuid[0];

		if (by_uuid ? !strcmp(entry->uuid, card->entry.uuid)
			    : !strcmp(entry->pci, card->entry.pci))
			return card;
	}
	return NULL;
}

int gs_card_restore(struct gs_core *core, const struct gpusched_card_entry *entry, __u64 now_ns)
{
	struct gs_card *card;
	unsigned int slot;

	if (!is_valid(entry))
		return -EINVAL;
	if (find_same(core, entry) || gs_card_bit(core, entry->id))
		return -EEXIST;
	if (!~core->present || entry->id > LAST_CARD_ID)
		return -ENOSPC;

	slot = gs_lowest(~core->present);
	card = &core->cards[slot];
	memset(card, 0, sizeof(*card));
	card->entry = *entry;
	card->entry.size = sizeof(*entry);
	card->entry.min_priority = GPUSCHED_PRIORITY_UNSET;
	card->entry.groups = 0;
	card->entry.holders = 0;
	core->present |= gs_bit(slot);
	if (entry->flags & GPUSCHED_CARD_DRAINED)
		core->drained |= gs_bit(slot);
	if (entry->id >= core->next_card_id)
		core->next_card_id = entry->id + 1;

	core->now_ns = now_ns;
	gs_emit(core, GPUSCHED_EVENT_CARD_ADDED, NULL, gs_bit(slot));
	gs_reassess_queue(core);
	return 0;
}

int gs_card_add(struct gs_core *core, struct gpusched_card_entry *entry, __u64 now_ns)
{
	const struct gs_card *same;

	if (!is_valid(entry))
		return -EINVAL;
	same = find_same(core, entry);
	entry->id = same ? same->entry.id : core->next_card_id;
	entry->busy_ns = 0;
	entry->died_ns = 0;
	return gs_card_restore(core, entry, now_ns);
}

int gs_card_remove(struct gs_core *core, __u64 id, __u64 now_ns)
{
	__u64 bit = gs_card_bit(core, id);

	if (!bit)
		return -ENOENT;
	if (core->cards[gs_lowest(bit)].entry.holders)
		return -EBUSY;

	core->now_ns = now_ns;
	gs_emit(core, GPUSCHED_EVENT_CARD_REMOVED, NULL, bit);
	core->present &= ~bit;
	core->drained &= ~bit;
	/* No mask may name the slot when another card gets it. */
	for (struct gs_claim *c = gs_claim_next(core, NULL); c; c = gs_claim_next(core, c)) {
		c->held &= ~bit;
		c->avoided &= ~bit;
	}
	gs_policy_forget(core, id);
	gs_reassess_queue(core);
	return 0;
}

int gs_card_drain(struct gs_core *core, __u64 id, bool drained, __u64 now_ns)
{
	__u64 bit = gs_card_bit(core, id);

	if (!bit)
		return -ENOENT;
	if (drained == !!(core->drained & bit))
		return 0;

	core->now_ns = now_ns;
	core->drained ^= bit;
	core->cards[gs_lowest(bit)].entry.flags ^= GPUSCHED_CARD_DRAINED;
	gs_emit(core, drained ? GPUSCHED_EVENT_CARD_DRAINED : GPUSCHED_EVENT_CARD_RESUMED, NULL,
		bit);
	gs_reassess_queue(core);
	return 0;
}
