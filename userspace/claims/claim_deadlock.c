// SPDX-License-Identifier: MIT
/* Tells whether a thread is about to wait for cards that only it could release. */
#include <inttypes.h>
#include <string.h>
#include "claims/claim.h"
#include "common/error.h"
#include "common/util.h"

struct survey {
	const struct gpusched_claim_terms *terms;
	struct gpusched_status *status;
	uint32_t group; /* as a bit of a card's groups, or 0 */
	uint64_t own[256];
	size_t own_count;
};

static bool set_has(const struct gpusched_card_set *set, uint32_t id)
{
	for (uint32_t i = 0; i < set->count; i++)
		if (set->ids[i] == id)
			return true;
	return false;
}

static bool is_candidate(const struct survey *survey, const struct gpusched_card_entry *card)
{
	const struct gpusched_claim_terms *terms = survey->terms;

	return (!terms->candidates.count || set_has(&terms->candidates, card->id)) &&
	       (card->groups & survey->group) == survey->group && card->memory >= terms->memory &&
	       card->min_priority <= terms->priority;
}

static bool is_own(const struct survey *survey, uint64_t id)
{
	for (size_t i = 0; i < survey->own_count; i++)
		if (survey->own[i] == id)
			return true;
	return false;
}

/* Returns a claim of this thread that leaves the waiter no room on the card, or 0. */
static uint64_t own_blocker(const struct survey *survey, const struct gpusched_card_entry *card)
{
	uint64_t shares = survey->terms->memory;

	for (size_t i = 0; i < survey->status->claim_count; i++) {
		const struct gpusched_claim_entry *other = survey->status->claims[i];

		if (!set_has(&other->state.cards, card->id) || !is_own(survey, other->state.id))
			continue;
		shares += other->terms.memory;
		if (!survey->terms->memory || !other->terms.memory || shares > card->memory)
			return other->state.id;
	}
	return 0;
}

static int judge(const struct survey *survey)
{
	bool wants_all = survey->terms->flags & GPUSCHED_CLAIM_ALL;
	uint32_t reachable = 0;
	uint64_t blocker = 0;

	for (size_t i = 0; i < survey->status->card_count; i++) {
		const struct gpusched_card_entry *card = survey->status->cards[i];
		uint64_t holder;

		if (!is_candidate(survey, card) ||
		    (wants_all && (card->flags & GPUSCHED_CARD_DRAINED)))
			continue;
		holder = own_blocker(survey, card);
		if (holder)
			blocker = holder;
		else
			reachable++;
	}
	if (!blocker || (!wants_all && reachable >= survey->terms->min_cards))
		return 0;
	return fail(EDEADLK,
		    "this thread would wait for ever for cards that it holds under claim %" PRIu64,
		    blocker);
}

static int find_group(struct gpusched_arbiter *arbiter, struct survey *survey)
{
	struct gpusched_policy_args policy = { .size = sizeof(policy) };
	int error = gpusched_policy_get(arbiter, &policy);

	for (size_t i = 0; !error && i < ARRAY_SIZE(policy.groups); i++)
		if (strncmp(policy.groups[i], survey->terms->group, sizeof(policy.groups[i])) == 0)
			survey->group = 1u << i;
	return error;
}

int claim_check_deadlock(const struct gpusched_claim *claim)
{
	struct gpusched_arbiter *arbiter;
	struct survey survey;
	int error;

	survey.own_count = registry_held_by_thread(claim, survey.own, ARRAY_SIZE(survey.own));
	if (!survey.own_count)
		return 0;
	survey.terms = &claim->terms;
	survey.status = NULL;
	survey.group = 0;
	error = arbiter_new(&claim->arbiter->address, -1, &arbiter);
	if (error)
		return error;
	arbiter->patience = CLAIM_PATIENCE;
	if (claim->terms.group[0])
		error = find_group(arbiter, &survey);
	if (!error)
		error = status_read(arbiter, true, &survey.status);
	if (!error)
		error = judge(&survey);
	gpusched_status_free(survey.status);
	gpusched_arbiter_close(arbiter);
	return error;
}
