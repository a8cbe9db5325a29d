// SPDX-License-Identifier: MIT
/* From the core to the state file, and back again after a restart. */
#include <stdlib.h>
#include "broker/broker.h"
#include "broker/lifeline.h"
#include "common/error.h"

void record_totals(struct gpusched_broker *broker)
{
	struct state_image *image = broker->state.image;

	if (!image)
		return;
	image->next_claim_id = broker->core.next_claim_id;
	image->event_seq = broker->core.event_seq;
	image->counters = broker->core.counters;
}

void record_settings(struct gpusched_broker *broker)
{
	const struct gs_core *core = &broker->core;
	struct settings_record *record;

	if (!broker->state.image)
		return;
	record = state_draft_settings(&broker->state);
	record->given_cards = broker->given_cards;
	record->customized = broker->customized;
	record->next_card_id = core->next_card_id;
	record->policy = core->policy;
	record->card_count = 0;
	for (const struct gs_card *card = gs_card_from(core, 0); card;
	     card = gs_card_from(core, (uint64_t)card->entry.id + 1))
		gs_describe_card(card, &record->cards[record->card_count++], broker->now);
	state_commit_settings(&broker->state);
}

void record_claim(struct gpusched_broker *broker, struct broker_claim *claim)
{
	struct claim_record *record;

	if (claim->slot == NO_SLOT)
		return;
	if (claim->core.phase == GPUSCHED_PHASE_ENDED) {
		state_free_slot(&broker->state, claim->slot);
		claim->slot = NO_SLOT;
		return;
	}
	record = state_draft_claim(&broker->state, claim->slot);
	record->token = claim->token;
	record->owner = claim->client->owner;
	gs_describe_claim(&broker->core, &claim->core, &record->entry, broker->now);
	state_commit_claim(&broker->state, claim->slot);
}

static int contradicts(const struct gpusched_broker *broker, const char *what)
{
	return fail(EBADMSG, "%s has %s that can't be restored; %s", broker->state.path, what,
		    "remove it once the holders of its cards have ended");
}

static int restore_settings(struct gpusched_broker *broker, const struct settings_record *record)
{
	struct gpusched_policy_args policy = record->policy;
	const struct state_image *image = broker->state.image;
	struct gs_core *core = &broker->core;

	for (uint64_t i = 0; i < record->card_count; i++)
		if (gs_card_restore(core, &record->cards[i], broker->now) != 0)
			return contradicts(broker, "a card");
	policy.generation = 0;
	if (gs_policy_set(core, &policy, broker->now) != 0)
		return contradicts(broker, "a policy");
	if (!image->next_claim_id || image->next_claim_id > INT64_MAX)
		return contradicts(broker, "a count of claims");
	core->policy.generation = record->policy.generation;
	if (record->next_card_id > core->next_card_id)
		core->next_card_id = record->next_card_id;
	core->next_claim_id = image->next_claim_id;
	core->event_seq = image->event_seq;
	core->counters = image->counters;
	broker->given_cards = record->given_cards;
	broker->customized = record->customized;
	return 0;
}

/* Returns 0, also where there is no telling; -ESRCH if the owner is dead; or -errno. */
static int find_owner(struct gpusched_broker *broker, struct client *client)
{
	struct identity *owner = &client->owner;
	int pidfd = -ENOENT;

	if (owner->broker_namespace != broker->pid_namespace)
		owner->pid = 0;
	if (owner->pid > 0 && owner->start_time)
		pidfd = owner_find(owner);
	if (pidfd == -ESRCH)
		return pidfd;
	if (pidfd >= 0) {
		client->pidfd.fd = pidfd;
		return broker_watch(broker, &client->pidfd);
	}
	client->unwatched = true;
	broker->unwatched_count++;
	return lifeline_check(broker->lifeline_path, owner->lifeline) == LIFELINE_DROPPED ? -ESRCH
											  : 0;
}

/* A card may be removed under a claim without a lock, whose record then still names it. */
static void drop_removed_cards(const struct gs_core *core, struct gpusched_card_set *set)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < set->count && i < GPUSCHED_MAX_CARDS; i++) {
		const struct gs_card *card = gs_card_from(core, set->ids[i]);

		if (card && card->entry.id == set->ids[i])
			set->ids[kept++] = set->ids[i];
	}
	set->count = kept;
}

static int restore_claim(struct gpusched_broker *broker, size_t slot)
{
	struct claim_record record = *state_claim(&broker->state, slot);
	bool held = record.entry.state.phase == GPUSCHED_PHASE_HELD;
	struct client *client = client_new(broker, &record.owner);
	struct broker_claim *claim = client ? calloc(1, sizeof(*claim)) : NULL;
	int fate;

	if (!claim)
		return fail(ENOMEM, "out of memory for the claims in %s", broker->state.path);
	*claim = (struct broker_claim){ .client = client, .token = record.token, .slot = slot };
	client->claim = claim;
	fate = find_owner(broker, client);
	if (fate && fate != -ESRCH)
		return fate;
	if (record.entry.terms.flags & GPUSCHED_CLAIM_NO_LOCK)
		drop_removed_cards(&broker->core, &record.entry.state.cards);
	/* A dead holder is restored too, so that its cards remember its death. */
	if ((held || !fate) &&
	    gs_claim_restore(&broker->core, &claim->core, &record.entry, broker->now) != 0) {
		if (held)
			return contradicts(broker, "a holder");
		fate = -ESRCH; /* the waiter's owner will be refused when it comes back */
	}
	if (fate)
		client_retire(broker, client, GPUSCHED_WHY_OWNER_DIED);
	return 0;
}

/* Holders, and then waiters in the queue's order, since each may be granted as it comes back. */
static int compare_slots(const void *first, const void *second, void *state)
{
	const struct gpusched_claim_entry *a = &state_claim(state, *(const size_t *)first)->entry;
	const struct gpusched_claim_entry *b = &state_claim(state, *(const size_t *)second)->entry;
	bool a_holds = a->state.phase == GPUSCHED_PHASE_HELD;
	bool b_holds = b->state.phase == GPUSCHED_PHASE_HELD;

	if (a_holds != b_holds)
		return a_holds ? -1 : 1;
	if (a->terms.priority != b->terms.priority)
		return a->terms.priority > b->terms.priority ? -1 : 1;
	return (a->state.id > b->state.id) - (a->state.id < b->state.id);
}

int recover(struct gpusched_broker *broker)
{
	struct state_file *state = &broker->state;
	size_t *slots, count = 0;
	int error;

	if (!state_settings(state))
		return 0;
	slots = calloc(state->slot_count, sizeof(*slots));
	if (!slots)
		return fail(ENOMEM, "out of memory for the claims in %s", state->path);
	for (size_t slot = 0; slot < state->slot_count; slot++)
		if (state_claim(state, slot))
			slots[count++] = slot;
	qsort_r(slots, count, sizeof(*slots), compare_slots, state);
	error = restore_settings(broker, state_settings(state));
	for (size_t i = 0; !error && i < count; i++)
		error = restore_claim(broker, slots[i]);
	free(slots);
	return error;
}

/* An owner of which nothing can be learnt keeps its cards until it returns or is evicted. */
static bool is_gone(const struct gpusched_broker *broker, const struct client *client)
{
	enum lifeline_state state = lifeline_check(broker->lifeline_path, client->owner.lifeline);

	if (state == LIFELINE_UNKNOWN)
		return client->claim->overdue && client->claim->core.why == GPUSCHED_WHY_EVICTED;
	return state == LIFELINE_DROPPED;
}

void check_lifelines(struct gpusched_broker *broker)
{
	struct client *client = broker->unwatched_count ? TAILQ_FIRST(&broker->clients) : NULL;

	while (client) {
		struct client *next = TAILQ_NEXT(client, link);

		if (client->unwatched && is_gone(broker, client))
			client_retire(broker, client, GPUSCHED_WHY_OWNER_DIED);
		client = next;
	}
}
