// SPDX-License-Identifier: GPL-2.0
/* The random operations. They draw from random(), which the test seeds. */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

#define GROUP_NAMES 3

static uint32_t below(uint32_t bound)
{
	return (uint32_t)random() % bound;
}

static bool one_in(uint32_t odds)
{
	return !below(odds);
}

static struct oracle_card *any_card(struct model *model)
{
	return &model->oracle.cards[below(model->oracle.card_places)];
}

static void draw_cards(struct model *model, struct gpusched_card_set *set)
{
	for (uint32_t wanted = 1 + below(4); wanted; wanted--) {
		const struct oracle_card *card = any_card(model);

		if (card->present || one_in(20))
			set->ids[set->count++] =
				card->present ? card->id : model->next_card_id + 999999;
	}
}

static void draw_terms(struct model *model, struct gpusched_claim_terms *terms)
{
	terms->priority = GPUSCHED_PRIORITY_BACKGROUND + below(4);
	terms->flags = (one_in(10) ? GPUSCHED_CLAIM_ALL : 0) |
		       (one_in(10) ? GPUSCHED_CLAIM_TRY : 0) |
		       (one_in(30) ? GPUSCHED_CLAIM_NO_LOCK : 0) |
		       (one_in(3) ? 0 : GPUSCHED_CLAIM_CAN_YIELD);
	if (!(terms->flags & GPUSCHED_CLAIM_ALL)) {
		terms->min_cards = one_in(3) ? 1 + below(1 + model->oracle.card_places / 2) : 1;
		terms->max_cards = terms->min_cards + (one_in(4) ? below(3) : 0);
	}
	terms->memory = one_in(2) ? 1 + below(9) : 0;
	terms->lease_ns = one_in(6) ? (1 + below(60)) * MILLISECOND : 0;
	if (one_in(8))
		terms->group[0] = (char)('a' + below(GROUP_NAMES));
	if (one_in(2))
		draw_cards(model, &terms->candidates);
}

static int expected_refusal(struct oracle *oracle, struct oracle_claim *claim, uint32_t *why)
{
	const struct gpusched_card_set *named = &claim->terms.candidates;
	struct oracle_place queue[ORACLE_CLAIMS], *place = queue;
	uint32_t of_user = 0;

	for (int i = 0; i < ORACLE_CLAIMS; i++)
		of_user += oracle->claims[i].id && oracle->claims[i].uid == claim->uid;
	if (of_user > oracle->policy.claims_per_user)
		return -EDQUOT;
	*why = oracle_why_never(oracle, claim);
	for (uint32_t i = 0; i < named->count; i++)
		if (!oracle_mask(oracle, &(struct gpusched_card_set){ 1, 0, { named->ids[i] } }))
			*why = GPUSCHED_WHY_UNKNOWN_CARD;
	if (*why)
		return -ENXIO;
	if (!(claim->terms.flags & (GPUSCHED_CLAIM_TRY | GPUSCHED_CLAIM_NO_LOCK)))
		return 0;
	for (int length = oracle_queue(oracle, queue); length > 1 && place->claim != claim;
	     length--)
		place++;
	return count_bits(oracle_ready(oracle, place, 0)) < place->need ? -EAGAIN : 0;
}

static void submit(struct model *model, struct oracle_claim *claim, struct gs_claim *real)
{
	/* These uids all want the same place in the core's table of users. */
	uint32_t uid = below(3) * GPUSCHED_MAX_USERS, why = 0;
	struct gpusched_claim_terms terms = {};
	int expected;

	draw_terms(model, &terms);
	*claim = (struct oracle_claim){ .phase = GPUSCHED_PHASE_WAITING,
					.uid = uid,
					.id = model->last_claim_id + 1,
					.terms = terms };
	expected = expected_refusal(&model->oracle, claim, &why);
	if (expected)
		model_end_claim(claim);
	else
		model->last_claim_id++;
	model_expect(model, gs_claim_submit(&model->core, real, &terms, uid, model->oracle.now) ==
				    expected);
	model_expect(model, expected != -ENXIO || real->why == why);
}

static void note_deaths(struct oracle *oracle, const struct oracle_claim *claim, bool died)
{
	for (int c = 0; c < oracle->card_places && is_locking(claim); c++)
		if ((claim->held & BIT(c)) &&
		    (died || oracle->cards[c].died_at <= claim->granted_at))
			oracle->cards[c].died_at = died ? oracle->now : 0;
}

static void end(struct model *model, struct oracle_claim *claim, struct gs_claim *real)
{
	bool died = one_in(4);

	note_deaths(&model->oracle, claim, died);
	model_end_claim(claim);
	gs_claim_end(&model->core, real, died ? GPUSCHED_WHY_OWNER_DIED : GPUSCHED_WHY_RELEASED,
		     model->oracle.now);
}

static void end_doomed_waiters(struct oracle *oracle)
{
	for (struct oracle_claim *c = oracle->claims; c < oracle->claims + ORACLE_CLAIMS; c++)
		if (c->phase == GPUSCHED_PHASE_WAITING && oracle_why_never(oracle, c))
			model_end_claim(c);
}

static void yield(struct model *model, struct oracle_claim *claim, struct gs_claim *real)
{
	struct gpusched_yield_args args = { .avoid_ns = (1 + below(20)) * MILLISECOND };
	struct oracle *oracle = &model->oracle;
	int expected = claim->evicting ? -ECANCELED : 0;

	if (one_in(3))
		draw_cards(model, &args.avoid);
	if (claim->phase == GPUSCHED_PHASE_HELD && is_locking(claim) && !claim->evicting) {
		if (args.avoid.count)
			claim->avoid_until = oracle->now + args.avoid_ns;
		else
			note_deaths(oracle, claim, false);
		claim->avoided |= oracle_mask(oracle, &args.avoid);
		claim->phase = GPUSCHED_PHASE_WAITING;
		claim->held = 0;
		claim->asked = false;
		end_doomed_waiters(oracle);
	}
	model_expect(model, gs_claim_yield(&model->core, real, &args, oracle->now) == expected);
}

static void start_evicting(struct oracle *oracle, struct oracle_claim *claim)
{
	if (!claim->evicting)
		claim->kill_at = oracle->now + oracle->policy.grace_ms * MILLISECOND;
	claim->evicting = true;
}

static void evict(struct model *model, struct oracle_claim *claim, struct gs_claim *real)
{
	if (claim->phase == GPUSCHED_PHASE_HELD)
		start_evicting(&model->oracle, claim);
	else
		model_end_claim(claim);
	gs_claim_evict(&model->core, real, model->oracle.now);
}

static void renew(struct model *model, struct oracle_claim *claim, struct gs_claim *real)
{
	claim->lease_until = model->oracle.now + claim->terms.lease_ns;
	model_expect(model, gs_claim_renew(&model->core, real, model->oracle.now) ==
				    (claim->evicting ? -ECANCELED : 0));
}

static void act_on_a_claim(struct model *model)
{
	uint32_t index = below(ORACLE_CLAIMS);
	struct oracle_claim *claim = &model->oracle.claims[index];
	struct gs_claim *real = &model->claims[index];

	if (claim->phase == GPUSCHED_PHASE_ENDED)
		submit(model, claim, real);
	else if (one_in(claim->asked ? 2 : 5))
		yield(model, claim, real);
	else if (one_in(15))
		evict(model, claim, real);
	else if (one_in(6))
		renew(model, claim, real);
	else if (claim->phase == GPUSCHED_PHASE_HELD || one_in(3))
		end(model, claim, real);
}

/* The core is woken only when it has asked to be, as its hosts do. */
static void pass_time(struct model *model)
{
	struct oracle *oracle = &model->oracle;

	oracle->now += (1 + below(3)) * MILLISECOND;
	for (struct oracle_claim *c = oracle->claims; c < oracle->claims + ORACLE_CLAIMS; c++) {
		if (c->avoid_until <= oracle->now)
			c->avoided = 0;
		if (c->phase == GPUSCHED_PHASE_HELD && c->terms.lease_ns &&
		    c->lease_until <= oracle->now)
			start_evicting(oracle, c);
	}
	if (model->core.wake_ns <= oracle->now)
		gs_tick(&model->core, oracle->now);
}

static void add_card(struct model *model, struct oracle_card *card)
{
	struct gpusched_card_entry entry = { .memory = one_in(10) ? 0 : 8 << below(2) };

	*card = (struct oracle_card){ .present = true,
				      .id = model->next_card_id++,
				      .memory = entry.memory };
	snprintf(entry.uuid, sizeof(entry.uuid), "card %u", card->id);
	model_expect(model, !gs_card_add(&model->core, &entry, model->oracle.now));
	model_expect(model, entry.id == card->id);
}

static void remove_card(struct model *model, struct oracle_card *card)
{
	struct oracle *oracle = &model->oracle;
	uint64_t bit = BIT(card - oracle->cards);

	for (int i = 0; i < ORACLE_CLAIMS; i++)
		if ((oracle->claims[i].held & bit) && is_locking(&oracle->claims[i])) {
			model_expect(model,
				     gs_card_remove(&model->core, card->id, oracle->now) == -EBUSY);
			return;
		}
	card->present = false;
	for (int i = 0; i < ORACLE_CLAIMS; i++) {
		oracle->claims[i].held &= ~bit;
		oracle->claims[i].avoided &= ~bit;
	}
	end_doomed_waiters(oracle);
	model_expect(model, !gs_card_remove(&model->core, card->id, oracle->now));
}

static void act_on_a_card(struct model *model)
{
	struct oracle_card *card = any_card(model);

	if (!card->present) {
		add_card(model, card);
	} else if (one_in(8)) {
		remove_card(model, card);
	} else {
		card->drained = one_in(6);
		model_expect(model, !gs_card_drain(&model->core, card->id, card->drained,
						   model->oracle.now));
	}
}

static void set_policy(struct model *model)
{
	struct oracle *oracle = &model->oracle;
	struct gpusched_policy_args *policy = &oracle->policy;
	uint32_t named = 0;

	*policy = (struct gpusched_policy_args){ .yield_ms = 1 + below(20),
						 .grace_ms = 1 + below(20),
						 .claims_per_user = 6 + below(12) };
	for (int name = 0; name < GROUP_NAMES; name++) {
		uint32_t place = below(GPUSCHED_MAX_GROUPS);

		policy->groups[place][0] = (char)('a' + name);
		named |= BIT(place);
	}
	for (struct oracle_card *c = oracle->cards; c < oracle->cards + oracle->card_places; c++) {
		c->min_priority = one_in(4) ? below(5) : 0;
		c->groups = one_in(4) ? 0 : (uint32_t)random() << 1 & named;
		if (c->present && (c->min_priority || c->groups))
			policy->rules[policy->num_rules++] =
				(struct gpusched_card_rule){ c->id, c->min_priority, c->groups };
	}
	end_doomed_waiters(oracle);
	model_expect(model, !gs_policy_set(&model->core, policy, oracle->now));
}

/* What a restart keeps is what the status shows. */
static void forget_on_restart(struct oracle *oracle)
{
	for (struct oracle_claim *c = oracle->claims; c < oracle->claims + ORACLE_CLAIMS; c++) {
		c->lease_until = oracle->now + c->terms.lease_ns;
		c->asked = false;
		c->killed = false;
		c->avoided = 0;
		c->died = 0;
		for (int card = 0; card < oracle->card_places && is_locking(c); card++)
			c->died |= oracle->cards[card].died_at ? c->held & BIT(card) : 0;
	}
}

static void restart(struct model *model)
{
	static struct gpusched_claim_entry claims[ORACLE_CLAIMS];
	struct gs_core *core = &model->core, old = *core;
	struct gs_claim *order[ORACLE_CLAIMS];
	uint64_t now = model->oracle.now;
	int count = 0;

	for (struct gs_claim *c = gs_claim_next(core, NULL); c; c = gs_claim_next(core, c)) {
		gs_describe_claim(core, c, &claims[count], now);
		order[count++] = c;
	}
	forget_on_restart(&model->oracle);
	gs_init(core, model_on_event);
	for (const struct gs_card *c = gs_card_from(&old, 0); c;
	     c = gs_card_from(&old, c->entry.id + 1ULL)) {
		struct gpusched_card_entry card;

		gs_describe_card(c, &card, now);
		model_expect(model, !gs_card_restore(core, &card, now));
	}
	core->next_card_id = old.next_card_id;
	core->next_claim_id = old.next_claim_id;
	old.policy.generation = 0;
	model_expect(model, !gs_policy_set(core, &old.policy, now));
	for (int i = 0; i < count; i++)
		model_expect(model, !gs_claim_restore(core, order[i], &claims[i], now));
	gs_tick(core, now);
}

void model_step(struct model *model)
{
	if (!model->oracle.policy.generation) {
		for (int c = 0; c < model->oracle.card_places; c++)
			add_card(model, &model->oracle.cards[c]);
		set_policy(model);
	} else if (one_in(1000)) {
		restart(model);
	} else if (one_in(200)) {
		set_policy(model);
	} else if (one_in(25)) {
		act_on_a_card(model);
	} else if (one_in(8)) {
		pass_time(model);
	} else {
		act_on_a_claim(model);
	}
}
