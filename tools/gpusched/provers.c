// SPDX-License-Identifier: MIT
#include "provers.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include "common/error.h"
#include "common/util.h"

/* These cancel the work, so that memory is wiped before the cards go. A second one kills. */
static const int ending_signals[] = { SIGHUP, SIGINT, SIGTERM };
static struct gpusched_runtime *_Atomic cancellable;
static atomic_int caught_signal;
static atomic_int running_handlers;

static void cancel_work(int number)
{
	struct gpusched_runtime *runtime;

	running_handlers++;
	caught_signal = number;
	runtime = cancellable;
	if (runtime)
		gpusched_runtime_cancel(runtime);
	running_handlers--;
}

static void catch_signals(struct gpusched_runtime *runtime)
{
	const struct sigaction action = { .sa_handler = cancel_work,
					  .sa_flags = SA_RESETHAND | SA_RESTART };
	struct sigaction old;

	cancellable = runtime;
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		if (!sigaction(ending_signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(ending_signals[i], &action, NULL);
}

static int claim_cards(struct provers *provers)
{
	struct session_request request = provers->options->session;
	int error;

	/* A proof uses one card, so more are claimed only on request. */
	request.one_by_default = true;
	error = session_open(&provers->session, &request, "gpusched prove");
	if (!error)
		catch_signals(provers->session.runtime);
	return error;
}

static void release_cards(struct provers *provers)
{
	if (!provers->session.runtime)
		return;
	cancellable = NULL;
	while (running_handlers)
		sched_yield();
	for (size_t i = 0; i < ARRAY_SIZE(provers->seats); i++)
		gpusched_prover_free(provers->seats[i].prover);
	session_close(&provers->session);
}

static struct seat *free_seat(struct provers *provers)
{
	for (unsigned int i = 0; i < gpusched_runtime_devices(provers->session.runtime); i++)
		if (!provers->seats[i].taken)
			return &provers->seats[i];
	return NULL;
}

static void record_failure(struct provers *provers, int error)
{
	if (!error || provers->failure)
		return;
	provers->failure = error;
	snprintf(provers->message, sizeof(provers->message), "%s", gpusched_last_error());
}

/* Gives NULL after a failure. */
static struct seat *take_seat(struct provers *provers, bool *is_last)
{
	struct seat *seat = NULL;

	pthread_mutex_lock(&provers->lock);
	if (!provers->failure && !provers->session.runtime)
		record_failure(provers, claim_cards(provers));
	while (!provers->failure && !(seat = free_seat(provers)))
		pthread_cond_wait(&provers->freed, &provers->lock);
	if (seat)
		seat->taken = true;
	*is_last = provers->proofs_left == 1;
	pthread_mutex_unlock(&provers->lock);
	return seat;
}

static void leave_seat(struct provers *provers, struct seat *seat, int error)
{
	pthread_mutex_lock(&provers->lock);
	record_failure(provers, error);
	if (seat)
		seat->taken = false;
	if (!--provers->proofs_left)
		release_cards(provers);
	pthread_cond_broadcast(&provers->freed);
	pthread_mutex_unlock(&provers->lock);
}

static int load_key(struct provers *provers, struct seat *seat, bool for_one_proof)
{
	const bool precompute = provers->options->precompute;
	struct gpusched_stream *stream =
		gpusched_runtime_stream(provers->session.runtime, seat - provers->seats);
	int error = gpusched_prover_create(
		stream, provers->key, for_one_proof && !precompute ? GPUSCHED_PROVER_STREAM : 0,
		&seat->prover);

	return !error && precompute ? gpusched_prover_precompute(seat->prover, 0, NULL) : error;
}

void provers_init(struct provers *provers, const struct options *options,
		  const struct gpusched_zkey *key, size_t proofs)
{
	*provers = (struct provers){
		.options = options,
		.key = key,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.freed = PTHREAD_COND_INITIALIZER,
		.proofs_left = proofs,
	};
}

int provers_prove(struct provers *provers, const void *witness, struct gpusched_proof *proof)
{
	bool is_last;
	struct seat *seat = take_seat(provers, &is_last);
	int error;

	if (!seat)
		return fail(-provers->failure, "%s", provers->message);
	error = seat->prover ? 0 : load_key(provers, seat, is_last);
	if (!error)
		error = gpusched_prove(seat->prover, witness, gpusched_zkey_signals(provers->key),
				       proof);
	leave_seat(provers, seat, error);
	return error;
}

void provers_skip(struct provers *provers)
{
	leave_seat(provers, NULL, 0);
}

void provers_finish(struct provers *provers)
{
	release_cards(provers);
	if (caught_signal)
		raise(caught_signal);
}
