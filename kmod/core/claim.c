// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A claim's life: how it starts, returns to the queue, and ends. */
#include "internal.h"

#define CLAIM_FLAGS                                                                                \
	(GPUSCHED_CLAIM_ALL | GPUSCHED_CLAIM_TRY | GPUSCHED_CLAIM_NO_LOCK |                        \
	 GPUSCHED_CLAIM_CAN_YIELD)

static bool is_valid(const struct gpusched_claim_terms *terms)
{
	if ((terms->flags & ~CLAIM_FLAGS) || terms->priority >= GS_PRIORITIES || terms->reserved ||
	    !gs_is_string(terms->name, sizeof(terms->name)) ||
	    !gs_is_string(terms->group, sizeof(terms->group)) ||
	    !gs_is_card_set(&terms->candidates))
		return false;
	if (terms->flags & GPUSCHED_CLAIM_ALL)
		return !terms->min_cards && !terms->max_cards;
	return terms->min_cards && (!terms->max_cards || terms->max_cards >= terms->min_cards);
}

/* An entry keeps its uid while it is unused, so the first probe nearly always hits. */
static struct gs_user *find_user(struct gs_core *core, __u32 uid)
{
	struct gs_user *unused = NULL;

	for (unsigned int i = 0; i < GPUSCHED_MAX_USERS; i++) {
		struct gs_user *user = &core->users[(uid + i) % GPUSCHED_MAX_USERS];

		if (user->uid == uid)
			return user;
		if (!unused && !user->claims)
			unused = user;
	}
	if (unused)
		unused->uid = uid;
	return unused;
}

static int prepare(struct gs_core *core, struct gs_claim *claim,
		   const struct gpusched_claim_terms *terms, __u32 uid, __u64 now_ns)
{
	memset(claim, 0, offsetof(struct gs_claim, terms));
	claim->terms = *terms;
	if (!is_valid(terms))
		return -EINVAL;
	claim->terms.priority = terms->priority ?: GPUSCHED_PRIORITY_NORMAL;
	claim->terms.max_cards = terms->max_cards ?: terms->min_cards;
	claim->uid = uid;
	claim->arrived_ns = now_ns;
	claim->since_ns = now_ns;
	claim->user = find_user(core, uid);
	core->now_ns = now_ns;
	return claim->user ? 0 : -EDQUOT;
}

static void admit(struct gs_core *core, struct gs_claim *claim, __u64 id)
{
	claim->id = id;
	if (id >= core->next_claim_id)
		core->next_claim_id = id + 1;
	claim->user->claims++;
	core->num_claims++;
}

static int refuse(struct gs_core *core, struct gs_claim *claim, enum gpusched_why why, int err)
{
	claim->why = why;
	core->counters.refusals++;
	return err;
}

static bool knows_all(const struct gs_core *core, const struct gpusched_card_set *set)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (!gs_card_bit(core, set->ids[i]))
			return false;
	return true;
}

int gs_claim_submit(struct gs_core *core, struct gs_claim *claim,
		    const struct gpusched_claim_terms *terms, __u32 uid, __u64 now_ns)
{
	int err = prepare(core, claim, terms, uid, now_ns);
	enum gpusched_why why;
	__u64 ready, behind;

	if (err)
		return err;
	if (claim->user->claims >=
	    (core->policy.claims_per_user ?: GPUSCHED_DEFAULT_CLAIMS_PER_USER))
		return -EDQUOT;
	why = knows_all(core, &terms->candidates) ? gs_assess(core, claim)
						  : GPUSCHED_WHY_UNKNOWN_CARD;
	if (why)
		return refuse(core, claim, why, -ENXIO);

	ready = claim->usable;
	if (gs_locks(claim))
		ready = gs_with_room(core, claim,
				     ready & ~gs_covered_above(core, claim->terms.priority - 1));
	if (gs_count(ready) < claim->need &&
	    (terms->flags & (GPUSCHED_CLAIM_TRY | GPUSCHED_CLAIM_NO_LOCK)))
		return refuse(core, claim, gs_why_waiting(core, claim, 0, &behind), -EAGAIN);

	admit(core, claim, core->next_claim_id);
	if (gs_count(ready) >= claim->need) {
		gs_grant(core, claim, ready);
	} else {
		gs_enqueue(core, claim);
		gs_emit(core, GPUSCHED_EVENT_QUEUED, claim, 0);
	}
	gs_settle(core);
	return 0;
}

static int restore_holder(struct gs_core *core, struct gs_claim *claim,
			  const struct gpusched_claim_state *state)
{
	__u64 cards;

	if (!gs_is_card_set(&state->cards) || !knows_all(core, &state->cards))
		return -EINVAL;
	cards = gs_card_mask(core, &state->cards);
	if (gs_locks(claim) && gs_with_room(core, claim, cards) != cards)
		return -EBUSY;
	gs_occupy(core, claim, cards);
	if (state->flags & GPUSCHED_STATE_EVICTING) {
		claim->flags = GPUSCHED_STATE_EVICTING;
		claim->why = state->why == GPUSCHED_WHY_LEASE_EXPIRED ? state->why
								      : GPUSCHED_WHY_EVICTED;
		claim->kill_ns = gs_alarm(
			core, state->kill_ns > core->now_ns ? state->kill_ns - core->now_ns : 0);
	}
	return 0;
}

static int restore_waiter(struct gs_core *core, struct gs_claim *claim)
{
	enum gpusched_why why = gs_assess(core, claim);

	if (why)
		return refuse(core, claim, why, -ENXIO);
	if (!gs_locks(claim))
		return -EINVAL;
	gs_enqueue(core, claim);
	return 0;
}

int gs_claim_restore(struct gs_core *core, struct gs_claim *claim,
		     const struct gpusched_claim_entry *entry, __u64 now_ns)
{
	const struct gpusched_claim_state *state = &entry->state;
	int err = prepare(core, claim, &entry->terms, entry->uid, now_ns);

	if (err)
		return err;
	/* The top half of the ids is refused, so that the next can't wrap round. */
	if ((__s64)state->id <= 0 || gs_claim_find(core, state->id))
		return -EINVAL;
	claim->id = state->id;
	if (state->since_ns <= now_ns && state->arrived_ns <= state->since_ns) {
		claim->arrived_ns = state->arrived_ns;
		claim->since_ns = state->since_ns;
	}
	err = state->phase == GPUSCHED_PHASE_HELD ? restore_holder(core, claim, state)
						  : restore_waiter(core, claim);
	if (err)
		return err;
	admit(core, claim, claim->id);
	gs_settle(core);
	return 0;
}

static void finish(struct gs_core *core, struct gs_claim *claim, enum gpusched_why why, __u64 cards)
{
	claim->phase = GPUSCHED_PHASE_ENDED;
	claim->why = why;
	claim->since_ns = core->now_ns;
	claim->user->claims--;
	core->num_claims--;
	gs_emit(core, GPUSCHED_EVENT_ENDED, claim, cards);
}

/* Ends a claim that holds nothing and is on no list. */
void gs_retire(struct gs_core *core, struct gs_claim *claim, enum gpusched_why why)
{
	if (why < GPUSCHED_WHY_RELEASED)
		core->counters.refusals++;
	else
		core->counters.abandoned++;
	finish(core, claim, why, 0);
}

/* A holder that lets go clears a card of the deaths before its own grant. */
static void note_last_holder(struct gs_core *core, const struct gs_claim *claim, bool died)
{
	for (__u64 rest = claim->held; rest && gs_locks(claim);) {
		struct gpusched_card_entry *card = &core->cards[gs_pop(&rest)].entry;

		if (died)
			card->died_ns = core->now_ns ?: 1;
		else if (card->died_ns <= claim->since_ns)
			card->died_ns = 0;
	}
}

void gs_claim_end(struct gs_core *core, struct gs_claim *claim, enum gpusched_why why, __u64 now_ns)
{
	bool died = why == GPUSCHED_WHY_OWNER_DIED;
	__u64 cards = claim->held;

	if (claim->phase == GPUSCHED_PHASE_ENDED)
		return;
	core->now_ns = now_ns;
	if (claim->phase == GPUSCHED_PHASE_WAITING) {
		gs_dequeue(core, claim);
		gs_retire(core, claim, why);
	} else {
		core->counters.deaths += died;
		core->counters.releases += !died;
		note_last_holder(core, claim, died);
		gs_vacate(core, claim);
		finish(core, claim, why, cards);
	}
	gs_settle(core);
}

int gs_claim_yield(struct gs_core *core, struct gs_claim *claim,
		   const struct gpusched_yield_args *args, __u64 now_ns)
{
	__u64 cards = claim->held;
	enum gpusched_why why;

	if (args->flags || !gs_is_card_set(&args->avoid))
		return -EINVAL;
	if (claim->flags & GPUSCHED_STATE_EVICTING)
		return -ECANCELED;
	if (claim->phase != GPUSCHED_PHASE_HELD || !gs_locks(claim))
		return 0;

	core->now_ns = now_ns;
	claim->gave_back = args->avoid.count;
	if (claim->gave_back) {
		claim->avoided |= gs_card_mask(core, &args->avoid);
		claim->avoid_end_ns = gs_alarm(core, args->avoid_ns);
	} else {
		core->counters.yields++;
		note_last_holder(core, claim, false);
	}
	gs_vacate(core, claim);
	claim->since_ns = now_ns;
	why = gs_assess(core, claim);
	if (why) {
		core->counters.refusals++;
		finish(core, claim, why, cards);
	} else {
		gs_enqueue(core, claim);
		gs_emit(core, claim->gave_back ? GPUSCHED_EVENT_GAVE_BACK : GPUSCHED_EVENT_YIELDED,
			claim, cards);
	}
	gs_settle(core);
	return 0;
}

int gs_claim_outcome(const struct gs_claim *claim)
{
	if (claim->phase == GPUSCHED_PHASE_HELD)
		return 0;
	if (claim->phase == GPUSCHED_PHASE_WAITING)
		return -ETIMEDOUT;
	return claim->why < GPUSCHED_WHY_RELEASED ? -ENXIO : -ECANCELED;
}
