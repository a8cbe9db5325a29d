// SPDX-License-Identifier: MIT
/* From a caller's options to an arbiter's terms, and from its refusals to words. */
#include <stdlib.h>
#include <string.h>
#include "claims/claim.h"
#include "claims/environment.h"
#include "common/error.h"
#include "common/util.h"

#define KNOWN_OPTIONS (2 * GPUSCHED_INTERRUPTIBLE - 1)

static int set_text(char *field, size_t size, const char *text, const char *what)
{
	size_t length = strnlen(text, size);

	if (length == size)
		return fail(EINVAL, "a %s may be at most %zu bytes long", what, size - 1);
	memcpy(field, text, length);
	return 0;
}

static int set_counts(const struct gpusched_claim_options *options,
		      struct gpusched_claim_terms *terms)
{
	uint32_t least = options->min_cards ? options->min_cards : 1;
	uint32_t most = options->max_cards ? options->max_cards : least;

	if (most < least)
		return fail(EINVAL, "max_cards is less than min_cards");
	if (least == GPUSCHED_EVERY_CARD ||
	    (least > GPUSCHED_MAX_CARDS && (options->flags & GPUSCHED_OR_FEWER))) {
		terms->flags |= GPUSCHED_CLAIM_ALL;
		return 0;
	}
	if (least > GPUSCHED_MAX_CARDS)
		return fail(ENXIO,
			    "a claim for %u cards can never be met: an arbiter has at most %d",
			    least, GPUSCHED_MAX_CARDS);
	terms->min_cards = least;
	terms->max_cards = min_size(most, GPUSCHED_MAX_CARDS);
	return 0;
}

static int set_candidates(const struct gpusched_claim_options *options,
			  struct gpusched_card_set *set)
{
	if (options->candidate_count > GPUSCHED_MAX_CARDS)
		return fail(EINVAL, "a claim may name at most %d cards", GPUSCHED_MAX_CARDS);
	if (options->candidate_count && !options->candidates)
		return fail(EINVAL, "candidate_count is set, but candidates is NULL");
	for (size_t i = 0; i < options->candidate_count; i++)
		set->ids[set->count++] = options->candidates[i];
	return 0;
}

int terms_from_options(const struct gpusched_claim_options *options,
		       struct gpusched_claim_terms *terms)
{
	const char *program = program_invocation_short_name;
	int error;

	if (options->flags & ~KNOWN_OPTIONS)
		return fail(EINVAL, "unknown claim flags %#x", options->flags & ~KNOWN_OPTIONS);
	if (options->priority < GPUSCHED_BACKGROUND || options->priority > GPUSCHED_URGENT)
		return fail(EINVAL, "there is no priority %d", options->priority);
	*terms = (struct gpusched_claim_terms){
		.priority = GPUSCHED_PRIORITY_NORMAL + options->priority,
		.memory = options->memory,
		.lease_ns = options->lease_ns,
	};
	if (options->flags & GPUSCHED_CAN_YIELD)
		terms->flags |= GPUSCHED_CLAIM_CAN_YIELD;
	if (options->flags & GPUSCHED_NO_LOCK)
		terms->flags |= GPUSCHED_CLAIM_NO_LOCK;

	error = set_counts(options, terms);
	if (!error)
		error = set_candidates(options, &terms->candidates);
	if (!error && options->group)
		error = set_text(terms->group, sizeof(terms->group), options->group,
				 "group's name");
	if (!error && options->name)
		return set_text(terms->name, sizeof(terms->name), options->name, "claim's name");
	memcpy(terms->name, program, strnlen(program, sizeof(terms->name) - 1));
	return error;
}

static void narrow(struct gpusched_card_set *set, const struct gpusched_card *cards, size_t count,
		   uint64_t visible)
{
	struct gpusched_card_set named = *set;

	*set = (struct gpusched_card_set){ 0 };
	for (size_t i = 0; !named.count && i < count; i++)
		if (visible >> i & 1)
			set->ids[set->count++] = cards[i].id;
	for (size_t n = 0; n < named.count; n++) {
		size_t i = 0;

		while (i < count && cards[i].id != named.ids[n])
			i++;
		/* An unknown card stays, for the arbiter to refuse. */
		if (i == count || (visible >> i & 1))
			set->ids[set->count++] = named.ids[n];
	}
}

/* `gpuschedctl run` can't list a card without a UUID, and its broker has no cards but its own. */
static uint64_t unlistable_cards_of_run(const struct gpusched_card *cards, size_t count)
{
	uint64_t unlistable = 0;

	for (size_t i = 0; i < count; i++)
		if (!cards[i].has_uuid && secure_getenv("GPUSCHED_GPUS"))
			unlistable |= (uint64_t)1 << i;
	return unlistable;
}

int terms_narrow_to_visible(struct gpusched_claim_terms *terms, struct gpusched_arbiter *arbiter)
{
	const char *list = secure_getenv("CUDA_VISIBLE_DEVICES");
	struct gpusched_card cards[GPUSCHED_MAX_CARDS];
	struct gpusched_status *status;
	uint64_t visible;
	size_t count;
	int error;

	if (!list)
		return 0;
	error = status_read(arbiter, false, &status);
	if (error)
		return error;
	count = status->card_count;
	for (size_t i = 0; i < count; i++)
		gpusched_card_from_entry(status->cards[i], &cards[i]);
	gpusched_status_free(status);
	if (!count)
		return fail(ENXIO, "the claim can never be met: no card is registered");

	error = visible_cards(list, cards, count, &visible);
	if (error)
		return error;
	narrow(&terms->candidates, cards, count, visible | unlistable_cards_of_run(cards, count));
	if (!terms->candidates.count)
		return fail(ENXIO, "the claim can never be met: %s",
			    "CUDA_VISIBLE_DEVICES hides every card that it could use");
	return 0;
}

static int never(const struct gpusched_claim *claim)
{
	static const char start[] = "the claim can never be met";
	const struct gpusched_claim_terms *terms = &claim->terms;
	uint32_t why = claim->report.state.why;
	const char *reason = gpusched_why_text(why);
	bool narrowed =
		!(claim->flags & GPUSCHED_IGNORE_VISIBLE) && secure_getenv("CUDA_VISIBLE_DEVICES");

	if (why == GPUSCHED_WHY_NO_CARDS)
		return fail(ENXIO, "%s: %s; run gpuschedctl scan", start, reason);
	if (why == GPUSCHED_WHY_UNKNOWN_GROUP)
		return fail(ENXIO, "%s: there is no group named %s", start, terms->group);
	if (why == GPUSCHED_WHY_MEMORY)
		return fail(ENXIO, "%s: %s (%zu MiB)", start, reason,
			    div_round_up(terms->memory, MIB));
	if (why == GPUSCHED_WHY_TOO_FEW_CARDS && terms->min_cards)
		return fail(ENXIO, "%s: %s%s (it needs %u)", start, reason,
			    narrowed ? " in CUDA_VISIBLE_DEVICES" : "", terms->min_cards);
	if (why == GPUSCHED_WHY_UNKNOWN_CARD && terms->candidates.count == 1)
		return fail(ENXIO, "%s: there is no card %u", start, terms->candidates.ids[0]);
	return fail(ENXIO, "%s: %s", start, reason);
}

int terms_refused(const struct gpusched_claim *claim, int refusal)
{
	const char *reason = gpusched_why_text(claim->report.state.why);

	if (!*reason)
		reason = "the broker is down";
	switch (-refusal) {
	case ENXIO:
		return never(claim);
	case EAGAIN:
		return fail(EAGAIN, "the claim can't be granted now: %s", reason);
	case ETIMEDOUT:
		return fail(ETIMEDOUT, "timed out waiting for the claim: %s", reason);
	case ECANCELED:
		return fail(ECANCELED, "the claim is over: %s", reason);
	case ECONNRESET:
		return fail(ECONNRESET, "the broker at %s is gone, or has lost the claim",
			    claim->arbiter->address.path);
	case EACCES:
		return fail(EACCES, "the policy doesn't let this user claim at %s priority",
			    claim_is_urgent(claim) ? "urgent" : "high");
	case EDQUOT:
		return fail(EDQUOT, "this user has too many claims, or too many users have some");
	default:
		return fail(-refusal, "the arbiter refused the claim: %s", strerror(-refusal));
	}
}
