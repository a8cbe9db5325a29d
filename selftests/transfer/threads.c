// SPDX-License-Identifier: GPL-2.0
/*
 * Eight threads in each rank, for ThreadSanitizer. With share=channel they work
 * in the same rounds. With share=domain or share=nothing each has a channel,
 * and all close theirs at one moment, while the other rank's threads do too.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "transfer/rank.h"

#define THREADS 8

static pthread_barrier_t together;
static struct gpusched_channel *common;

struct worker {
	pthread_t thread;
	unsigned int index;
	char name[16];
	struct gpusched_channel *channel;
	long rounds;
};

static size_t size_in(const struct worker *worker)
{
	return (worker->rounds + worker->index) % 3 ? 100 : 150000;
}

static void take(struct worker *worker, __typeof__(gpusched_recv) *call)
{
	for (unsigned int from = 0; from < ranks; from++) {
		struct gpusched_span span = { size_in(worker),
					      .host = make_poison(size_in(worker)) };

		must(worker->channel, call(worker->channel, from, worker->name, &span));
		expect(has_pattern(span.host, span.bytes,
				   mix(worker->rounds, from, worker->index, 0)));
		free(span.host);
	}
}

/* On a common channel, one thread speaks for all once they have come this far. */
static bool speaks_for_channel(void)
{
	return !common || pthread_barrier_wait(&together);
}

static void run_round(struct worker *worker)
{
	struct gpusched_channel *channel = worker->channel;
	struct gpusched_span span = {
		size_in(worker),
		.host = make_pattern(size_in(worker), mix(worker->rounds, me, worker->index, 0)),
	};

	for (unsigned int to = 0; to < ranks; to++)
		must(channel, gpusched_send(channel, to, worker->name, &span));
	if (speaks_for_channel())
		must(channel, gpusched_barrier(channel, 0));
	take(worker, gpusched_recv);
	must(channel, gpusched_publish(channel, worker->name, &span));
	take(worker, gpusched_get);
	if (speaks_for_channel())
		must(channel, gpusched_round_finish(channel));
	speaks_for_channel();
	free(span.host);
	worker->rounds++;
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	for (long life = 0; life < number("lives", 2); life++) {
		struct gpusched_domain *domain = NULL;

		if (!strcmp(setting("share", ""), "nothing"))
			must(NULL, gpusched_domain_open(job, &domain));
		worker->channel = common ?: open_channel(worker->name, domain);
		for (long round = 0; round < number("rounds", 10); round++)
			run_round(worker);
		pthread_barrier_wait(&together);
		if (!common)
			gpusched_channel_close(worker->channel);
		gpusched_domain_close(domain);
	}
	return NULL;
}

void run_threads(void)
{
	struct worker workers[THREADS] = {};
	long rounds = 0;

	pthread_barrier_init(&together, NULL, THREADS);
	if (!strcmp(setting("share", ""), "channel"))
		common = open_channel("common", NULL);
	for (unsigned int i = 0; i < THREADS; i++) {
		workers[i].index = i;
		snprintf(workers[i].name, sizeof(workers[i].name), "thread %u", i);
		expect(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	}
	for (unsigned int i = 0; i < THREADS; i++) {
		pthread_join(workers[i].thread, NULL);
		rounds += workers[i].rounds;
	}
	note("\"rounds\": %ld", rounds);
}
