// SPDX-License-Identifier: MIT
/* A claim at a broker: a connection of its own, and a token that finds it again after a restart. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include "claims/claim.h"
#include "common/error.h"
#include "common/util.h"

/* How long a waiter outlasts its broker. A holder keeps its cards regardless. */
#define WAITER_PATIENCE (60 * SECOND)
#define RELEASE_PATIENCE SECOND

struct late_release {
	struct gpusched_arbiter *arbiter;
	struct gpusched_target_args target;
};

static int take_report(struct gpusched_claim *claim, const struct message *message)
{
	struct gpusched_claim_state state;
	size_t length = message->header.length;

	if (!length && message->header.result)
		return 0;
	if (length >= sizeof(state))
		memcpy(&state, message->body, sizeof(state));
	if (length < sizeof(state) || state.cards.count > GPUSCHED_MAX_CARDS ||
	    length != sizeof(state) + state.cards.count * sizeof(claim->report.cards[0]))
		return fail(EPROTO, "the broker at %s sent a damaged claim",
			    claim->arbiter->address.path);
	memcpy(&claim->report, message->body, length);
	claim->id = state.id;
	return 0;
}

/* Takes the notices that have come, so that none lies unseen behind a quiet socket. */
static int take_notices(struct gpusched_claim *claim, bool from_socket)
{
	while (from_socket || link_has_input(claim->arbiter)) {
		struct message notice;
		int error = link_receive(claim->arbiter, false, &notice);

		if (!error)
			error = take_report(claim, &notice);
		if (error)
			return error == -EAGAIN ? 0 : error;
		from_socket = false;
	}
	return 0;
}

static int take_reply(struct gpusched_claim *claim, uint32_t type, int *result)
{
	struct message reply;
	int error = link_await(claim->arbiter, type, &reply);

	if (error)
		return error;
	*result = reply.header.result;
	error = take_report(claim, &reply);
	return error ? error : take_notices(claim, false);
}

static int call(struct gpusched_claim *claim, uint32_t type, const void *request, size_t size,
		int *result)
{
	return link_send(claim->arbiter, type, request, size) ?: take_reply(claim, type, result);
}

/* The priority file is probed while the broker works. */
static int send_claim(struct gpusched_claim *claim, const struct claim_request *request,
		      int *refusal)
{
	int error = link_send(claim->arbiter, GPUSCHED_IOC_CLAIM, request, sizeof(*request));

	if (error)
		return error;
	claim->priority_file_was_free = claim_heeds_lock_files(claim) && !claim_is_urgent(claim) &&
					!priority_file_is_taken();
	return take_reply(claim, GPUSCHED_IOC_CLAIM, refusal);
}

static int broker_submit(struct gpusched_claim *claim, int *refusal)
{
	struct gpusched_arbiter *arbiter = claim->arbiter;
	struct claim_request request = { .token = ++arbiter->next_token, .terms = claim->terms };
	uint64_t give_up = monotonic_ns() + CLAIM_PATIENCE;
	int error;

	do {
		error = arbiter_connect(arbiter);
		if (error)
			return error;
		claim->token = request.token;
		error = send_claim(claim, &request, refusal);
		request.flags = CLAIM_RESUME;
	} while (link_may_recover(error) && monotonic_ns() < give_up);
	if (!error && *refusal)
		claim->token = 0;
	return error;
}

/* A broker that has lost its record makes the claim anew: a holder's, of the cards that it has. */
static int resume(struct gpusched_claim *claim)
{
	struct claim_request request = { claim->token, CLAIM_RESUME, 0, claim->terms };
	struct gpusched_claim_terms *terms = &request.terms;
	int error, refusal;

	if (claim->granted) {
		terms->flags = (terms->flags & ~GPUSCHED_CLAIM_ALL) | GPUSCHED_CLAIM_TRY;
		terms->candidates = claim->report.state.cards;
		terms->min_cards = terms->candidates.count;
		terms->max_cards = terms->candidates.count;
		memset(terms->group, 0, sizeof(terms->group));
	}
	error = call(claim, GPUSCHED_IOC_CLAIM, &request, sizeof(request), &refusal);
	if (error || !refusal)
		return error;
	return terms_refused(claim, claim->granted ? -ECONNRESET : refusal);
}

/* One attempt, if it is time for one. */
static int reattach(struct gpusched_claim *claim)
{
	uint64_t now = monotonic_ns();
	int error;

	if (claim->arbiter->fd >= 0)
		return 0;
	if (!claim->away_since)
		claim->away_since = now;
	else if (now < claim->next_attempt)
		return BROKER_AWAY;
	claim->next_attempt = now + RETRY_INTERVAL;

	error = link_connect(claim->arbiter);
	if (!error)
		error = resume(claim);
	if (claim->arbiter->fd >= 0) {
		claim->away_since = 0;
		return error;
	}
	if (claim->granted)
		return BROKER_AWAY;
	claim->report.state.why = GPUSCHED_WHY_NONE;
	if (now - claim->away_since < (link_may_recover(error) ? WAITER_PATIENCE : CLAIM_PATIENCE))
		return BROKER_AWAY;
	return fail(ECONNRESET, "the broker didn't come back: %s", gpusched_last_error());
}

/* Each of these requests does no harm if a broker gets it twice. */
static int call_attached(struct gpusched_claim *claim, uint32_t type, const void *request,
			 size_t size, int *result)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		int error;

		claim->next_attempt = 0;
		error = reattach(claim);
		if (error)
			return error;
		error = call(claim, type, request, size, result);
		if (!link_may_recover(error))
			return error;
	}
	return BROKER_AWAY;
}

static int broker_refresh(struct gpusched_claim *claim, bool fully)
{
	int error = 0, result;

	if (fully)
		return call_attached(claim, GPUSCHED_IOC_WAIT, NULL, 0, &result);
	if (claim->arbiter->fd >= 0)
		error = take_notices(claim, true);
	return error && !link_may_recover(error) ? error : reattach(claim);
}

static int broker_sleep(struct gpusched_claim *claim, uint64_t deadline)
{
	int fd = claim->arbiter->fd;
	int error;

	if (fd < 0)
		deadline = earlier(deadline, monotonic_ns() + RETRY_INTERVAL);
	claim->sleeping = true;
	pthread_mutex_unlock(&claim->lock);
	error = wait_readable(fd, deadline);
	pthread_mutex_lock(&claim->lock);
	claim->sleeping = false;
	return error == -EINTR ? error : broker_refresh(claim, false);
}

static int broker_yield(struct gpusched_claim *claim, struct gpusched_yield_args *args)
{
	int result = 0;
	int error = call_attached(claim, GPUSCHED_IOC_YIELD, args, sizeof(*args), &result);

	if (!error && result && result != -ECANCELED)
		return terms_refused(claim, result);
	return error;
}

static int broker_renew(struct gpusched_claim *claim)
{
	int result = 0;
	int error = call_attached(claim, GPUSCHED_IOC_RENEW, NULL, 0, &result);

	return error ? error : result;
}

static int send_release(struct gpusched_arbiter *arbiter, const struct gpusched_target_args *target)
{
	struct message reply;

	return arbiter_exchange(arbiter, GPUSCHED_IOC_RELEASE, target, sizeof(*target), &reply);
}

static void *release_when_back(void *argument)
{
	struct late_release *late = argument;
	uint64_t give_up = 0;
	int error = -ECONNRESET;

	/* A socket that stays away means a broker that won't come back. */
	while (error) {
		if (link_may_recover(error))
			give_up = monotonic_ns() + CLAIM_PATIENCE;
		else if (monotonic_ns() >= give_up)
			break;
		wait_readable(-1, monotonic_ns() + RETRY_INTERVAL);
		error = send_release(late->arbiter, &late->target);
	}
	gpusched_arbiter_close(late->arbiter);
	free(late);
	return NULL;
}

/* The next broker will find this process alive, and would keep its cards for it. */
static void release_later(struct gpusched_claim *claim, const struct gpusched_target_args *target)
{
	struct late_release *late = malloc(sizeof(*late));
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	if (!late)
		return;
	*late = (struct late_release){ claim->arbiter, *target };
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &attributes, release_when_back, late) == 0)
		claim->arbiter = NULL;
	else
		free(late);
	pthread_attr_destroy(&attributes);
}

/* The lock files are dropped while the broker works. */
static bool release_at_once(struct gpusched_claim *claim, const struct gpusched_target_args *target)
{
	struct gpusched_arbiter *arbiter = claim->arbiter;
	bool sent = arbiter->fd >= 0 &&
		    link_send(arbiter, GPUSCHED_IOC_RELEASE, target, sizeof(*target)) == 0;
	struct message reply;

	lock_files_drop(&claim->files);
	return sent && link_await(arbiter, GPUSCHED_IOC_RELEASE, &reply) == 0;
}

static void broker_release(struct gpusched_claim *claim)
{
	struct gpusched_target_args target = { .size = sizeof(target), .id = claim->token };

	claim->arbiter->patience = RELEASE_PATIENCE;
	if (claim->token && !release_at_once(claim, &target) &&
	    send_release(claim->arbiter, &target) != 0) {
		release_later(claim, &target);
	} else if (claim->arbiter->fd >= 0) {
		registry_keep_connection(claim->arbiter);
		claim->arbiter = NULL;
	}
}

const struct claim_transport broker_transport = {
	.submit = broker_submit,
	.refresh = broker_refresh,
	.sleep = broker_sleep,
	.yield = broker_yield,
	.renew = broker_renew,
	.release = broker_release,
};
