// SPDX-License-Identifier: MIT
/* A claim from its submission to its release: waiting, the lock files, and yielding. */
#include "claims/claim.h"

#include <string.h>
#include <unistd.h>
#include "common/error.h"
#include "common/util.h"

/* How long cards under an old prover's lock are avoided: quick to notice, against many events. */
#define BACKOFF_FIRST (20 * MILLISECOND)
#define BACKOFF_LAST (500 * MILLISECOND)
#define CHECK_INTERVAL MILLISECOND
#define PRIORITY_PROBE_INTERVAL (5 * MILLISECOND)
/* An old prover that only waits for the priority file also holds it, for an instant. */
#define PRIORITY_SIGHTINGS 2

int claim_phase(const struct gpusched_claim *claim)
{
	if (claim->error)
		return claim->error;
	if (!claim->granted)
		return GPUSCHED_WAITING;
	if ((claim->report.state.flags & GPUSCHED_STATE_YIELD_ASKED) ||
	    claim->priority_sightings >= PRIORITY_SIGHTINGS)
		return GPUSCHED_ASKED_TO_YIELD;
	return GPUSCHED_HELD;
}

static void let_go(struct gpusched_claim *claim)
{
	lock_files_drop(&claim->files);
	priority_file_drop(&claim->files);
	claim->granted = false;
	claim->thread = 0;
	claim->card_count = 0;
	claim->priority_sightings = 0;
	claim->backoff = 0;
}

static void plan_yield(struct gpusched_claim *claim, uint64_t avoided)
{
	const struct gpusched_card_set *held = &claim->report.state.cards;
	struct gpusched_yield_args *yield = &claim->yield;

	*yield = (struct gpusched_yield_args){ .size = sizeof(*yield), .avoid_ns = claim->backoff };
	for (uint32_t i = 0; i < held->count; i++)
		if (avoided >> i & 1)
			yield->avoid.ids[yield->avoid.count++] = held->ids[i];
	claim->must_yield = true;
}

static int take_lock_files(struct gpusched_claim *claim, size_t count, uint64_t *taken)
{
	int error;

	*taken = UINT64_MAX;
	if (!claim_is_urgent(claim) && !claim->priority_file_was_free && priority_file_is_taken())
		return -EBUSY;
	error = lock_files_take(&claim->files, claim->cards, count, taken);
	if (error == -EBUSY && claim_is_urgent(claim))
		priority_file_take(&claim->files);
	return error;
}

/* Makes the arbiter's grant the caller's, or plans to give it back. */
static int accept_grant(struct gpusched_claim *claim)
{
	const struct gpusched_claim_state *state = &claim->report.state;
	uint64_t taken;
	int error = 0;

	for (uint32_t i = 0; i < state->cards.count; i++) {
		gpusched_card_from_entry(&claim->report.cards[i], &claim->cards[i]);
		claim->cards[i].last_holder_died = state->died >> i & 1;
	}
	if (claim_heeds_lock_files(claim))
		error = take_lock_files(claim, state->cards.count, &taken);
	if (error == -EBUSY) {
		bool grows = claim->backoff && !claim_is_urgent(claim);

		claim->backoff = grows ? earlier(2 * claim->backoff, BACKOFF_LAST) : BACKOFF_FIRST;
		plan_yield(claim, taken);
		return 0;
	}
	if (error)
		return error;
	claim->card_count = state->cards.count;
	claim->granted = true;
	claim->thread = registry_this_thread();
	return 0;
}

static void probe_priority_file(struct gpusched_claim *claim)
{
	uint64_t now = monotonic_ns();

	if (now < claim->next_priority_probe)
		return;
	claim->next_priority_probe = now + PRIORITY_PROBE_INTERVAL;
	if (!priority_file_is_taken())
		claim->priority_sightings = 0;
	else if (claim->priority_sightings < PRIORITY_SIGHTINGS)
		claim->priority_sightings++;
}

static int settle(struct gpusched_claim *claim)
{
	const struct gpusched_claim_state *state = &claim->report.state;

	/* Each round avoids one more card, so this ends. */
	for (int round = 0; round <= GPUSCHED_MAX_CARDS; round++) {
		int error = claim->must_yield ? claim->transport->yield(claim, &claim->yield) : 0;

		if (error)
			return error;
		if (claim->must_yield && (state->flags & GPUSCHED_STATE_EVICTING))
			return terms_refused(claim, -ECANCELED);
		claim->must_yield = false;
		if (state->phase == GPUSCHED_PHASE_ENDED)
			return terms_refused(
				claim, state->why < GPUSCHED_WHY_RELEASED ? -ENXIO : -ECANCELED);
		if (state->phase != GPUSCHED_PHASE_HELD)
			return claim->granted ? terms_refused(claim, -ECONNRESET) : 0;
		if (claim->granted)
			return 0;
		error = accept_grant(claim);
		if (error || claim->granted)
			return error;
	}
	return 0;
}

int claim_advance(struct gpusched_claim *claim, bool ask, bool fully)
{
	int error = 0;

	if (claim->error)
		return terms_refused(claim, claim->error);
	if (!claim->transport || claim->sleeping)
		return claim_phase(claim);
	if (ask && !claim->must_yield)
		error = claim->transport->refresh(claim, fully);
	if (!error)
		error = settle(claim);
	if (error < 0)
		claim->error = error;
	else if (ask && claim_watches_priority_file(claim))
		probe_priority_file(claim);
	claim->asked = claim_phase(claim) == GPUSCHED_ASKED_TO_YIELD;
	return claim_phase(claim);
}

static int enter(struct gpusched_claim *claim)
{
	if (claim->owner != getpid())
		return fail(EPERM,
			    "the claim belongs to the process that this one was forked from");
	pthread_mutex_lock(&claim->lock);
	return 0;
}

static void leave(struct gpusched_claim *claim)
{
	claim_poll_rearm(claim);
	pthread_mutex_unlock(&claim->lock);
}

static int give_up(struct gpusched_claim *claim, int error)
{
	/* The last look gives the reason, and lets a grant that came meanwhile win. */
	int phase = claim_advance(claim, true, true);

	if (phase != GPUSCHED_WAITING)
		return phase;
	if (error == -EINTR)
		return fail(EINTR, "a signal ended the wait for the claim");
	return terms_refused(claim, error);
}

static int wait_locked(struct gpusched_claim *claim, uint64_t deadline)
{
	int phase = claim_advance(claim, false, false);

	if (!claim->transport)
		return 0;
	if (claim->sleeping)
		return fail(EINVAL, "another thread is waiting for this claim");
	if (phase == GPUSCHED_WAITING && deadline == GPUSCHED_FOREVER)
		phase = claim_check_deadlock(claim);
	while (phase == GPUSCHED_WAITING) {
		int error;

		if (monotonic_ns() >= deadline) {
			phase = give_up(claim, deadline == GPUSCHED_NO_WAIT ? -EAGAIN : -ETIMEDOUT);
			break;
		}
		error = claim->transport->sleep(claim, deadline);
		if (error == -EINTR && (claim->flags & GPUSCHED_INTERRUPTIBLE)) {
			phase = give_up(claim, error);
			break;
		}
		if (error < 0 && error != -EINTR)
			return claim->error = error;
		phase = claim_advance(claim, false, false);
	}
	if (phase < 0)
		return phase;
	claim->reported = GPUSCHED_HELD;
	claim->thread = registry_this_thread();
	return 0;
}

int gpusched_claim_wait(struct gpusched_claim *claim, uint64_t deadline)
{
	int error = enter(claim);

	if (error)
		return error;
	error = wait_locked(claim, deadline);
	leave(claim);
	return error;
}

int gpusched_claim_yield(struct gpusched_claim *claim, uint64_t deadline)
{
	int error = enter(claim);

	if (error)
		return error;
	if (claim->granted && claim->transport && !claim->error) {
		let_go(claim);
		plan_yield(claim, 0);
		claim->reported = GPUSCHED_WAITING;
	}
	error = wait_locked(claim, deadline);
	leave(claim);
	return error;
}

bool gpusched_claim_should_yield(struct gpusched_claim *claim)
{
	uint64_t now;

	if (!(claim->flags & GPUSCHED_CAN_YIELD))
		return false;
	now = monotonic_ns();
	if (now >= claim->next_check && claim->owner == getpid() &&
	    pthread_mutex_trylock(&claim->lock) == 0) {
		claim->next_check = now + CHECK_INTERVAL;
		if (claim->granted)
			claim_advance(claim, true, false);
		leave(claim);
	}
	return claim->asked;
}

static int update(struct gpusched_claim *claim, struct gpusched_claim_state *state)
{
	int phase = enter(claim);

	if (phase)
		return phase;
	phase = claim_advance(claim, true, state != NULL);
	claim->reported = phase;
	if (state)
		*state = claim->report.state;
	leave(claim);
	return phase;
}

int gpusched_claim_update(struct gpusched_claim *claim)
{
	return update(claim, NULL);
}

int gpusched_claim_inspect(struct gpusched_claim *claim, struct gpusched_claim_state *state)
{
	memset(state, 0, sizeof(*state));
	return update(claim, state);
}

int gpusched_claim_renew(struct gpusched_claim *claim)
{
	int error = enter(claim);

	if (error)
		return error;
	/* A lease starts afresh with a grant, and when a broker comes back. */
	error = claim->error;
	if (!error && claim->transport && !claim->sleeping)
		error = claim->transport->renew(claim);
	if (error < 0)
		error = terms_refused(claim, error);
	leave(claim);
	return error < 0 ? error : 0;
}
