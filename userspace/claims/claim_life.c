// SPDX-License-Identifier: MIT
/* Making and ending a claim, and what is read from it without a call to the arbiter. */
#include <gpusched/discovery.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "claims/claim.h"
#include "common/error.h"
#include "common/sized.h"

static int claim_new(const struct gpusched_claim_options *given, struct gpusched_claim **result)
{
	struct gpusched_claim_options options = { .size = sizeof(options) };
	struct gpusched_claim *claim;
	int outcome = given ? copy_sized(&options, sizeof(options), given, "gpusched_claim_options")
			    : gpusched_claim_defaults(&options);

	if (outcome < 0)
		return outcome;
	claim = malloc(sizeof(*claim));
	if (!claim)
		return fail(ENOMEM, "out of memory for a claim");
	memset(claim, 0, offsetof(struct gpusched_claim, cards));
	memset(&claim->report.state, 0, sizeof(claim->report.state));
	pthread_mutex_init(&claim->lock, NULL);
	claim->flags = options.flags;
	claim->owner = getpid();
	claim->files = LOCK_FILES_INIT;
	claim->module_fd = -1;
	claim->poll_fd = -1;
	claim->timer_fd = -1;
	if (outcome > 0)
		claim->notice = strdup(gpusched_last_error());
	registry_add(claim);
	*result = claim;
	return terms_from_options(&options, &claim->terms);
}

static void grant_own_card(struct gpusched_claim *claim)
{
	gpusched_virtual_card(0, &claim->cards[0]);
	claim->cards[0].id = GPUSCHED_NO_CARD;
	claim->card_count = 1;
	claim->granted = true;
	claim->report.state.phase = GPUSCHED_PHASE_HELD;
}

static int find_arbiter(struct gpusched_claim *claim)
{
	struct arbiter_address address;
	int node;
	int error = arbiter_locate(&address, &node);

	if (error)
		return error;
	if (!address.is_module)
		claim->arbiter = registry_take_connection(&address, claim->owner);
	if (!claim->arbiter)
		error = arbiter_new(&address, node, &claim->arbiter);
	if (error)
		return error;
	claim->arbiter->may_start = true;
	claim->arbiter->started = false;
	claim->arbiter->patience = CLAIM_PATIENCE;
	claim->transport = address.is_module ? &module_transport : &broker_transport;
	return 0;
}

static bool settles_for_all(struct gpusched_claim *claim)
{
	uint32_t why = claim->report.state.why;

	if (!(claim->flags & GPUSCHED_OR_FEWER) || (claim->terms.flags & GPUSCHED_CLAIM_ALL) ||
	    (why != GPUSCHED_WHY_TOO_FEW_CARDS && why != GPUSCHED_WHY_RESERVED &&
	     why != GPUSCHED_WHY_MEMORY))
		return false;
	claim->terms.flags |= GPUSCHED_CLAIM_ALL;
	claim->terms.min_cards = 0;
	claim->terms.max_cards = 0;
	return true;
}

static void tell_of_broker(struct gpusched_claim *claim)
{
	char *earlier_notice = claim->notice;

	if (asprintf(&claim->notice, "%s%sstarted a broker at %s, which serves only this user",
		     earlier_notice ? earlier_notice : "", earlier_notice ? "; " : "",
		     claim->arbiter->address.path) < 0)
		claim->notice = earlier_notice;
	else
		free(earlier_notice);
}

static int join_queue(struct gpusched_claim *claim)
{
	int error = find_arbiter(claim);
	int refusal = 0;

	if (!error && !(claim->flags & GPUSCHED_IGNORE_VISIBLE))
		error = terms_narrow_to_visible(&claim->terms, claim->arbiter);
	if (!error)
		error = claim->transport->submit(claim, &refusal);
	if (!error && refusal == -ENXIO && settles_for_all(claim))
		error = claim->transport->submit(claim, &refusal);
	if (error)
		return error;
	if (refusal)
		return terms_refused(claim, refusal);
	claim->terms.flags &= ~GPUSCHED_CLAIM_TRY;
	if (claim->arbiter->started)
		tell_of_broker(claim);
	error = claim_advance(claim, false, false);
	claim->priority_file_was_free = false;
	return error < 0 ? error : 0;
}

/* The release may set a message of its own. */
static void discard(struct gpusched_claim **claim)
{
	char message[1024];

	snprintf(message, sizeof(message), "%s", gpusched_last_error());
	gpusched_claim_release(*claim);
	*claim = NULL;
	gpusched_private_fail("%s", message);
}

static int submit(const struct gpusched_claim_options *options, uint32_t flags,
		  struct gpusched_claim **claim)
{
	int error;

	*claim = NULL;
	error = claim_new(options, claim);
	if (!error && ((*claim)->flags & GPUSCHED_NO_GPU)) {
		grant_own_card(*claim);
	} else if (!error) {
		(*claim)->terms.flags |= flags;
		error = join_queue(*claim);
	}
	if (error)
		discard(claim);
	return error;
}

int gpusched_claim_submit(const struct gpusched_claim_options *options,
			  struct gpusched_claim **claim)
{
	return submit(options, 0, claim);
}

int gpusched_claim_acquire(const struct gpusched_claim_options *options, uint64_t deadline,
			   struct gpusched_claim **claim)
{
	int error = submit(options, deadline == GPUSCHED_NO_WAIT ? GPUSCHED_CLAIM_TRY : 0, claim);

	if (error)
		return error;
	if ((*claim)->granted) {
		(*claim)->reported = GPUSCHED_HELD;
		return 0;
	}
	error = gpusched_claim_wait(*claim, deadline);
	if (error)
		discard(claim);
	return error;
}

int gpusched_claim_borrow(const struct gpusched_card *cards, size_t count, uint64_t budget,
			  struct gpusched_claim **claim)
{
	static const struct gpusched_claim_options options = { .size = sizeof(options),
							       .flags = GPUSCHED_NO_GPU };
	int error;

	*claim = NULL;
	if (!cards || !count || count > GPUSCHED_CARDS_MAX)
		return fail(EINVAL, "a loan has from 1 to %d cards, not %zu", GPUSCHED_CARDS_MAX,
			    cards ? count : 0);
	error = submit(&options, 0, claim);
	if (error)
		return error;
	memcpy((*claim)->cards, cards, count * sizeof(*cards));
	(*claim)->card_count = count;
	(*claim)->terms.memory = budget;
	return 0;
}

void gpusched_claim_release(struct gpusched_claim *claim)
{
	if (!claim)
		return;
	registry_remove(claim);
	close_once(&claim->poll_fd);
	close_once(&claim->timer_fd);
	if (claim->arbiter)
		claim->arbiter->watcher = -1;
	if (claim->owner == getpid()) {
		/* The next claim shares the lock files, so it need not wait for them. */
		if (claim->transport)
			claim->transport->release(claim);
		lock_files_drop(&claim->files);
		priority_file_drop(&claim->files);
	}
	lock_files_disown(&claim->files);
	close_once(&claim->module_fd);
	gpusched_arbiter_close(claim->arbiter);
	gpusched_status_free(claim->module_cards);
	free(claim->notice);
	free(claim);
}

size_t gpusched_claim_card_count(const struct gpusched_claim *claim)
{
	return claim->card_count;
}

const struct gpusched_card *gpusched_claim_card(const struct gpusched_claim *claim, size_t index)
{
	return index < claim->card_count ? &claim->cards[index] : NULL;
}

uint64_t gpusched_claim_budget(const struct gpusched_claim *claim)
{
	return claim->terms.memory;
}

bool gpusched_claim_can_yield(const struct gpusched_claim *claim)
{
	return claim->flags & GPUSCHED_CAN_YIELD;
}

uint64_t gpusched_claim_id(const struct gpusched_claim *claim)
{
	return claim->id;
}

const char *gpusched_claim_notice(const struct gpusched_claim *claim)
{
	return claim->notice;
}
