// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include "claims/arbiter.h"
#include "common/error.h"
#include "common/util.h"

/* One allocation: the struct, both arrays of entries, and then the pointers to them. */
int status_new(size_t card_count, size_t claim_count, struct gpusched_status **result)
{
	struct gpusched_claim_entry *claims;
	struct gpusched_card_entry *cards;
	struct gpusched_status *status;

	status = calloc(1, sizeof(*status) + card_count * (sizeof(*cards) + sizeof(void *)) +
				   claim_count * (sizeof(*claims) + sizeof(void *)));
	if (!status)
		return fail(ENOMEM, "out of memory for a status of %zu claims", claim_count);
	cards = (struct gpusched_card_entry *)(status + 1);
	claims = (struct gpusched_claim_entry *)(cards + card_count);
	status->cards = (struct gpusched_card_entry **)(claims + claim_count);
	status->claims = (struct gpusched_claim_entry **)(status->cards + card_count);
	status->card_count = card_count;
	status->claim_count = claim_count;
	for (size_t i = 0; i < card_count; i++)
		status->cards[i] = &cards[i];
	for (size_t i = 0; i < claim_count; i++)
		status->claims[i] = &claims[i];
	*result = status;
	return 0;
}

static struct gpusched_status_args status_request(size_t cards, size_t claims)
{
	return (struct gpusched_status_args){
		.size = sizeof(struct gpusched_status_args),
		.card_size = sizeof(struct gpusched_card_entry),
		.claim_size = sizeof(struct gpusched_claim_entry),
		.num_cards = (uint32_t)cards,
		.num_claims = (uint32_t)claims,
	};
}

static void finish(struct gpusched_status *status, const struct gpusched_status_args *answer)
{
	status->card_count = min_size(status->card_count, answer->num_cards);
	status->claim_count = min_size(status->claim_count, answer->num_claims);
	status->now_ns = answer->now_ns;
	status->event_seq = answer->event_seq;
	status->counters = answer->counters;
}

static int read_from_module(struct gpusched_arbiter *arbiter, bool with_claims,
			    struct gpusched_status **result)
{
	size_t cards = 8, claims = with_claims ? 64 : 0;

	for (;;) {
		struct gpusched_status_args args = status_request(cards, claims);
		struct gpusched_status *status;
		int error = status_new(cards, claims, &status);
		int outcome;

		if (error)
			return error;
		args.cards = (uintptr_t)status->cards[0];
		args.claims = claims ? (uintptr_t)status->claims[0] : 0;
		error = arbiter_call(arbiter, GPUSCHED_IOC_STATUS, &args, sizeof(args), &outcome);
		if (!error && outcome)
			error = fail(-outcome, "can't read the status: %s", strerror(-outcome));
		if (!error && args.num_cards <= cards &&
		    (!with_claims || args.num_claims <= claims)) {
			finish(status, &args);
			*result = status;
			return 0;
		}
		free(status);
		if (error)
			return error;
		cards = GPUSCHED_MAX_CARDS;
		if (with_claims)
			claims = args.num_claims + args.num_claims / 4 + 64;
	}
}

/* The answer's counts are those of the entries that follow it. */
static bool is_whole(const struct message *reply, struct gpusched_status_args *answer)
{
	if (reply->header.length < sizeof(*answer))
		return false;
	memcpy(answer, reply->body, sizeof(*answer));
	return answer->num_cards <= GPUSCHED_MAX_CARDS &&
	       reply->header.length ==
		       sizeof(*answer) + answer->num_cards * sizeof(struct gpusched_card_entry) +
			       (uint64_t)answer->num_claims * sizeof(struct gpusched_claim_entry);
}

static int read_from_broker(struct gpusched_arbiter *arbiter, bool with_claims,
			    struct gpusched_status **result)
{
	struct gpusched_status_args args =
		status_request(GPUSCHED_MAX_CARDS, with_claims ? UINT32_MAX : 0);
	struct gpusched_status *status;
	struct message reply;
	int error = arbiter_exchange(arbiter, GPUSCHED_IOC_STATUS, &args, sizeof(args), &reply);

	if (error)
		return error;
	if (reply.header.result)
		return fail(-reply.header.result, "can't read the status: %s",
			    strerror(-reply.header.result));
	if (!is_whole(&reply, &args))
		return fail(EPROTO, "the broker at %s sent a damaged status",
			    arbiter->address.path);
	error = status_new(args.num_cards, args.num_claims, &status);
	if (error)
		return error;
	memcpy(status + 1, reply.body + sizeof(args), reply.header.length - sizeof(args));
	for (size_t i = 0; i < status->card_count; i++) {
		struct gpusched_card_entry *card = status->cards[i];

		card->uuid[sizeof(card->uuid) - 1] = '\0';
		card->pci[sizeof(card->pci) - 1] = '\0';
		card->name[sizeof(card->name) - 1] = '\0';
	}
	for (size_t i = 0; i < status->claim_count; i++) {
		struct gpusched_claim_entry *claim = status->claims[i];

		claim->terms.name[sizeof(claim->terms.name) - 1] = '\0';
		claim->terms.group[sizeof(claim->terms.group) - 1] = '\0';
		claim->terms.candidates.count =
			min_size(claim->terms.candidates.count, GPUSCHED_MAX_CARDS);
		claim->state.cards.count = min_size(claim->state.cards.count, GPUSCHED_MAX_CARDS);
	}
	finish(status, &args);
	*result = status;
	return 0;
}

int status_read(struct gpusched_arbiter *arbiter, bool with_claims, struct gpusched_status **status)
{
	*status = NULL;
	if (arbiter->address.is_module)
		return read_from_module(arbiter, with_claims, status);
	return read_from_broker(arbiter, with_claims, status);
}

int gpusched_status_read(struct gpusched_arbiter *arbiter, struct gpusched_status **status)
{
	return status_read(arbiter, true, status);
}

void gpusched_status_free(struct gpusched_status *status)
{
	free(status);
}

const char *gpusched_why_text(uint32_t why)
{
	static const char *const texts[] = {
		[GPUSCHED_WHY_NONE] = "",
		[GPUSCHED_WHY_BUSY] = "its cards are busy",
		[GPUSCHED_WHY_BEHIND] = "another claim is ahead of it",
		[GPUSCHED_WHY_DRAINED] = "its cards are drained",
		[GPUSCHED_WHY_YIELDING] = "holders were asked to yield",
		[GPUSCHED_WHY_AVOIDING] = "a bellperson lock file is held",
		[GPUSCHED_WHY_NO_CARDS] = "no card is registered",
		[GPUSCHED_WHY_UNKNOWN_CARD] = "it names a card that is not registered",
		[GPUSCHED_WHY_UNKNOWN_GROUP] = "there is no such group",
		[GPUSCHED_WHY_TOO_FEW_CARDS] = "there are too few cards",
		[GPUSCHED_WHY_MEMORY] = "too few cards have that much memory",
		[GPUSCHED_WHY_RESERVED] = "its cards are reserved for a higher priority",
		[GPUSCHED_WHY_RELEASED] = "it was released",
		[GPUSCHED_WHY_OWNER_DIED] = "its owner died",
		[GPUSCHED_WHY_EVICTED] = "it was evicted",
		[GPUSCHED_WHY_LEASE_EXPIRED] = "its lease ran out",
	};

	return why < ARRAY_SIZE(texts) ? texts[why] : "for a reason that this version doesn't know";
}
