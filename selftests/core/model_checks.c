// SPDX-License-Identifier: GPL-2.0
/* Judges each event as it comes, and the whole state after each step. */
#include "model.h"

void model_end_claim(struct oracle_claim *claim)
{
	memset(claim, 0, sizeof(*claim));
}

static bool is_grantable(const struct oracle *oracle, const struct oracle_place *place)
{
	return count_bits(oracle_ready(oracle, place, 0)) >= place->need;
}

/* Which of the ready cards it gets is the core's choice; how many is not. */
static void check_grant(struct model *model, struct oracle_claim *claim, uint64_t cards)
{
	struct oracle *oracle = &model->oracle;
	struct oracle_place queue[ORACLE_CLAIMS], *first = queue;
	int length = oracle_queue(oracle, queue), ready, most;

	while (first < queue + length && !is_grantable(oracle, first))
		first++;
	model_expect(model, first < queue + length && first->claim == claim);
	if (model->fault)
		return;
	ready = count_bits(oracle_ready(oracle, first, 0));
	most = claim->terms.max_cards ? (int)claim->terms.max_cards : first->need;
	model_expect(model, !(cards & ~oracle_ready(oracle, first, 0)));
	model_expect(model, count_bits(cards) == (ready < most ? ready : most));

	claim->phase = GPUSCHED_PHASE_HELD;
	claim->held = cards;
	claim->granted_at = oracle->now;
	claim->lease_until = oracle->now + claim->terms.lease_ns;
	claim->died = 0;
	for (int c = 0; c < oracle->card_places && is_locking(claim); c++)
		if (oracle->cards[c].died_at)
			claim->died |= BIT(c) & cards;
}

void model_on_event(struct gs_core *core, const struct gs_event *event)
{
	struct model *model = (struct model *)core;
	struct oracle *oracle = &model->oracle;
	struct gpusched_event_entry entry;
	struct oracle_claim *claim;

	model->events[event->type]++;
	if (!event->claim)
		return;
	claim = &oracle->claims[event->claim - model->claims];
	gs_describe_event(core, event, &entry);
	if (entry.type == GPUSCHED_EVENT_GRANTED) {
		check_grant(model, claim, oracle_mask(oracle, &entry.cards));
	} else if (entry.type == GPUSCHED_EVENT_ENDED && claim->phase != GPUSCHED_PHASE_ENDED) {
		model_expect(model, !"a claim ended unasked");
	} else if (entry.type == GPUSCHED_EVENT_YIELD_ASKED) {
		model_expect(model, !claim->asked);
		claim->asked = true;
		claim->late_at = oracle->now + oracle->policy.yield_ms * MILLISECOND;
	} else if (entry.type == GPUSCHED_EVENT_YIELD_WITHDRAWN) {
		model_expect(model, claim->asked);
		claim->asked = false;
	} else if (entry.type == GPUSCHED_EVENT_KILLING) {
		model_expect(model, claim->evicting && !claim->killed);
		claim->killed = true;
	}
}

static void check_claim(struct model *model, int index)
{
	const struct oracle *oracle = &model->oracle;
	const struct oracle_claim *claim = &oracle->claims[index];
	struct gpusched_card_set died = {};
	struct gpusched_claim_state state;

	model_expect(model, model->claims[index].phase == claim->phase);
	if (claim->phase != GPUSCHED_PHASE_HELD)
		return;
	gs_describe_state(&model->core, &model->claims[index], &state, oracle->now);
	for (uint32_t i = 0; i < state.cards.count; i++) {
		model_expect(model, !i || state.cards.ids[i - 1] < state.cards.ids[i]);
		if (state.died & BIT(i))
			died.ids[died.count++] = state.cards.ids[i];
	}
	model_expect(model, state.id == claim->id);
	model_expect(model, (int)state.cards.count == count_bits(claim->held));
	model_expect(model, oracle_mask(oracle, &state.cards) == claim->held);
	model_expect(model, oracle_mask(oracle, &died) == claim->died);
	model_expect(model, !!(state.flags & GPUSCHED_STATE_YIELD_ASKED) == claim->asked);
	model_expect(model, !!(state.flags & GPUSCHED_STATE_EVICTING) == claim->evicting);
	model_expect(model, claim->killed == (claim->evicting && claim->kill_at <= oracle->now));
}

/* One that says it waits behind another must name a claim that is ahead. */
static void check_reason(struct model *model, const struct oracle_place *queue, int at,
			 const struct gs_claim *waiter)
{
	struct gpusched_claim_state state;
	bool is_ahead = false;

	gs_describe_state(&model->core, waiter, &state, model->oracle.now);
	for (int i = 0; i < at; i++)
		is_ahead |= queue[i].claim->id == state.behind;
	model_expect(model, state.why >= GPUSCHED_WHY_BUSY && state.why <= GPUSCHED_WHY_AVOIDING);
	model_expect(model, (state.why == GPUSCHED_WHY_BEHIND) == is_ahead);
}

void model_check(struct model *model)
{
	struct oracle *oracle = &model->oracle;
	struct oracle_place queue[ORACLE_CLAIMS];
	int length = oracle_queue(oracle, queue);
	struct gs_claim *listed = gs_claim_next(&model->core, NULL);

	for (int i = 0; i < ORACLE_CLAIMS; i++)
		check_claim(model, i);
	while (listed && listed->phase == GPUSCHED_PHASE_HELD)
		listed = gs_claim_next(&model->core, listed);
	for (int at = 0; at < length && !model->fault; at++) {
		model_expect(model, !is_grantable(oracle, &queue[at]));
		model_expect(model, listed && listed->id == queue[at].claim->id);
		if (!listed)
			return;
		check_reason(model, queue, at, listed);
		listed = gs_claim_next(&model->core, listed);
	}
	model_expect(model, !listed);
	if (!model->fault)
		model->fault =
			oracle_check_cards(oracle) ?: oracle_check_yields(oracle, queue, length);
}
