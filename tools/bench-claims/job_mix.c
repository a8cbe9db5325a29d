// SPDX-License-Identifier: MIT
/*
 * Twelve provers share 8 cards, and each takes the next job as soon as it has
 * ended its last. Time is simulated. Claims are granted by the real scheduler
 * core; the lock files are a model, and all see the same jobs.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include "bench.h"

#define CARDS 8
#define PROVERS 12
#define JOBS 20000

enum scheme {
	CLAIMS,
	/* BELLPERSON_GPUS_PER_LOCK unset. Any of the sleepers may get the file next. */
	ONE_FILE,
	/*
	 * Better than bellperson, whose provers run unlocked when they find no file
	 * free: here each retries without delay until it gets all that it needs.
	 */
	FILE_PER_CARD,
};

struct prover {
	struct gs_claim claim;
	enum {
		IDLE,
		WAITING,
		RUNNING
	} phase;
	unsigned int cards;
	uint64_t duration, arrival, end;
};

struct host {
	enum scheme scheme;
	struct gs_core core;
	struct prover provers[PROVERS];
	unsigned int locked_cards;
	uint64_t now, busy;
	size_t arrived, started;
	unsigned short job_seed[3], wake_seed[3];
	double waits[JOBS];
};

/* 70% want one card, 25% two and 5% all, for 10 to 110 s. */
static void take_job(struct host *host, struct prover *prover)
{
	double kind = erand48(host->job_seed);
	struct gpusched_claim_terms terms = { .min_cards = kind < 0.70	 ? 1
							   : kind < 0.95 ? 2
									 : CARDS };

	prover->cards = terms.min_cards;
	prover->duration = (uint64_t)((10 + 100 * erand48(host->job_seed)) * 1e9);
	prover->arrival = host->now;
	prover->phase = WAITING;
	host->arrived++;
	if (host->scheme == CLAIMS &&
	    gs_claim_submit(&host->core, &prover->claim, &terms, 0, host->now))
		errx(1, "the core refused a job");
}

static unsigned int cards_locked_by(const struct host *host, const struct prover *prover)
{
	return host->scheme == ONE_FILE ? CARDS : prover->cards;
}

static struct prover *next_to_start(struct host *host)
{
	struct prover *chosen = NULL;
	long able = 0;

	for (struct prover *prover = host->provers; prover < host->provers + PROVERS; prover++) {
		bool may_start =
			host->scheme == CLAIMS
				? prover->claim.phase == GPUSCHED_PHASE_HELD
				: host->locked_cards + cards_locked_by(host, prover) <= CARDS;

		if (prover->phase == WAITING && may_start && nrand48(host->wake_seed) % ++able == 0)
			chosen = prover;
	}
	return chosen;
}

static void start_jobs(struct host *host)
{
	struct prover *prover;

	while ((prover = next_to_start(host))) {
		prover->phase = RUNNING;
		prover->end = host->now + prover->duration;
		host->locked_cards += cards_locked_by(host, prover);
		host->busy += prover->cards * prover->duration;
		host->waits[host->started++] = (double)(host->now - prover->arrival) / 1e9;
		if (host->locked_cards > CARDS)
			errx(1, "more cards were granted than there are");
	}
}

static bool end_next_job(struct host *host)
{
	struct prover *first = NULL;

	for (struct prover *prover = host->provers; prover < host->provers + PROVERS; prover++)
		if (prover->phase == RUNNING && (!first || prover->end < first->end))
			first = prover;
	if (!first)
		return false;
	host->now = first->end;
	host->locked_cards -= cards_locked_by(host, first);
	first->phase = IDLE;
	if (host->scheme == CLAIMS)
		gs_claim_end(&host->core, &first->claim, GPUSCHED_WHY_RELEASED, host->now);
	return true;
}

static void simulate(enum scheme scheme, const char *name)
{
	static struct host host;
	double busy;

	host = (struct host){ .scheme = scheme, .job_seed = { 1 }, .wake_seed = { 2 } };
	gs_init(&host.core, ignore_event);
	for (int i = 0; i < CARDS; i++) {
		struct gpusched_card_entry card = { .uuid = { (char)('0' + i) } };

		gs_card_add(&host.core, &card, 0);
	}
	do {
		start_jobs(&host); /* the sleepers come before the prover that has just ended */
		for (int i = 0; i < PROVERS && host.arrived < JOBS; i++)
			if (host.provers[i].phase == IDLE)
				take_job(&host, &host.provers[i]);
		start_jobs(&host);
	} while (end_next_job(&host));
	if (host.started != JOBS)
		errx(1, "%s: only %zu jobs ran", name, host.started);
	busy = 100 * (double)host.busy / ((double)host.now * CARDS);
	printf("| %s | %.1f%% | %.0f | %.0f | %.0f |\n", name, busy,
	       percentile(host.waits, JOBS, 0.5), percentile(host.waits, JOBS, 0.99),
	       percentile(host.waits, JOBS, 1));
}

void bench_job_mix(void)
{
	printf("\nSimulated: %d cards, %d provers, %d jobs of 10 to 110 s; 70%% want one card, "
	       "25%% two, 5%% all.\n\n",
	       CARDS, PROVERS, JOBS);
	puts("| Scheme | Cards busy | Median wait, s | 99th percentile | Longest |");
	puts("|---|---|---|---|---|");
	simulate(CLAIMS, "Claims (the scheduler core)");
	simulate(ONE_FILE, "Model: bellperson's one file for all cards");
	simulate(FILE_PER_CARD, "Model: a file per card, retried until all are free");
}
