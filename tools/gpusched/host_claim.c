// SPDX-License-Identifier: MIT
#include "host_claim.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/error.h"
#include "common/util.h"
#include "output.h"

/* Of a card that ranks share, this part is left for their contexts. */
#define CONTEXTS_FRACTION 8

struct loan {
	uint64_t budget;
	uint64_t pid_namespace;
	uint32_t pid;
	uint32_t count;
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
};

struct host {
	struct ranks *ranks;
	int number;
	unsigned int lender;
	unsigned int size;  /* its ranks */
	unsigned int place; /* of this one among them */
	struct session held;
	struct loan loan;
	int lender_fd;
	pthread_t watcher;
};

static bool is_here(const struct host *host, unsigned int rank)
{
	return gpusched_job_host_of(host->ranks->job, rank) == host->number;
}

static void find_neighbours(struct host *host)
{
	host->number = gpusched_job_host_of(host->ranks->job, host->ranks->rank);
	for (unsigned int rank = 0; rank < host->ranks->count; rank++) {
		if (rank == host->ranks->rank)
			host->place = host->size;
		if (is_here(host, rank) && !host->size++)
			host->lender = rank;
	}
}

static int claim_in_order(struct host *host, const struct session_request *request,
			  const char *name)
{
	int error = 0;

	for (int turn = 0; !error && turn < (int)gpusched_job_hosts(host->ranks->job); turn++) {
		if (turn == host->number && !host->place)
			error = session_claim(&host->held, request, name, false);
		error = ranks_agree(host->ranks, error);
	}
	return error;
}

static uint64_t own_pid_namespace(void)
{
	struct stat link;

	return stat("/proc/self/ns/pid", &link) ? 0 : link.st_ino;
}

static int lend(struct host *host)
{
	const struct gpusched_span span = { .bytes = sizeof(host->loan), .host = &host->loan };
	struct gpusched_channel *channel = host->ranks->channel;
	struct loan *loan = &host->loan;
	int error = 0;

	if (!host->place) {
		loan->budget = gpusched_claim_budget(host->held.claim);
		loan->pid_namespace = own_pid_namespace();
		loan->pid = getpid();
		for (; loan->count < gpusched_claim_card_count(host->held.claim); loan->count++)
			loan->cards[loan->count] =
				*gpusched_claim_card(host->held.claim, loan->count);
		for (unsigned int rank = host->lender + 1; !error && rank < host->ranks->count;
		     rank++)
			error = is_here(host, rank) ? gpusched_send(channel, rank, "cards", &span)
						    : 0;
	}
	if (!error)
		error = gpusched_barrier(channel, GPUSCHED_BARRIER_NO_GETS);
	if (!error && host->place)
		error = gpusched_recv(channel, host->lender, "cards", &span);
	return error ? error : gpusched_round_finish(channel);
}

/* Cards are dealt to the ranks in turn; or, if there are fewer, ranks to the cards. */
static int borrow(const struct host *host, struct gpusched_claim **claim)
{
	const struct loan *loan = &host->loan;
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
	uint64_t budget = loan->budget;
	size_t count = 0, first, sharers;

	if (!loan->count || loan->count > GPUSCHED_CARDS_MAX)
		return fail(EPROTO, "rank %u lends %u cards", host->lender, loan->count);
	first = host->place % loan->count;
	sharers = div_round_up(host->size - first, loan->count);
	for (size_t i = first; i < loan->count; i += host->size)
		cards[count++] = loan->cards[i];
	if (!budget && sharers > 1)
		budget = loan->cards[first].memory - loan->cards[first].memory / CONTEXTS_FRACTION;
	return gpusched_claim_borrow(cards, count, div_round_up(budget, sharers), claim);
}

/* The cards are granted anew once the lender is dead, so work on them can't wait for a round. */
static void *die_with_lender(void *context)
{
	const struct host *host = context;
	struct pollfd lender = { .fd = host->lender_fd, .events = POLLIN };

	while (poll(&lender, 1, -1) != 1)
		continue;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	say("rank %u died, and with it the claim on this host's cards", host->lender);
	_exit(EXIT_FAILURE);
}

static void watch_lender(struct host *host)
{
	const struct loan *loan = &host->loan;

	if (!host->place || !loan->pid_namespace || loan->pid_namespace != own_pid_namespace())
		return;
	host->lender_fd = pidfd_open((pid_t)loan->pid, 0);
	if (host->lender_fd >= 0 && pthread_create(&host->watcher, NULL, die_with_lender, host)) {
		close(host->lender_fd);
		host->lender_fd = -1;
	}
}

static void stop_watching(const struct host *host)
{
	if (host->lender_fd < 0)
		return;
	pthread_cancel(host->watcher);
	pthread_join(host->watcher, NULL);
	close(host->lender_fd);
}

static int run_on_loan(struct host *host, const struct session_request *request, rank_task *task,
		       void *context)
{
	struct session own = { .why_cpu = host->held.why_cpu, .quiet = host->place };
	int error = borrow(host, &own.claim);

	watch_lender(host);
	if (!error)
		error = session_start(&own, request);
	error = ranks_agree(host->ranks, error);
	if (!error)
		error = task(own.runtime, context);
	session_close(&own);
	stop_watching(host);
	/* The claim lasts until every rank has left the cards. */
	return ranks_agree(host->ranks, error);
}

int run_under_claim(struct ranks *ranks, const struct session_request *request, const char *name,
		    rank_task *task, void *context)
{
	struct host host = { .ranks = ranks, .lender_fd = -1 };
	int error;

	if (ranks->count == 1) {
		error = session_open(&host.held, request, name);
		if (!error)
			error = task(host.held.runtime, context);
	} else {
		find_neighbours(&host);
		error = claim_in_order(&host, request, name);
		if (!error)
			error = lend(&host);
		if (!error)
			error = run_on_loan(&host, request, task, context);
	}
	session_close(&host.held);
	return error;
}
