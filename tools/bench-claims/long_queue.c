// SPDX-License-Identifier: MIT
/* The cost of a grant as the queue grows: the head is released, and a new claim joins the tail. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include "bench.h"
#include "common/util.h"

#define SHORT_QUEUE 100
#define LONG_QUEUE 10000
#define SAMPLES 2001
#define CORE_SAMPLES 101
#define CORE_BATCH 1000
#define USERS 16

static double time_grants(size_t waiting)
{
	size_t count = waiting + 1;
	struct gpusched_claim **ring = calloc(count, sizeof(struct gpusched_claim *));
	double samples[SAMPLES];

	if (!ring)
		err(1, "calloc");
	for (size_t i = 0; i < count; i++)
		ring[i] = claim_card(0, i == 0);
	for (size_t i = 0; i < SAMPLES; i++) {
		uint64_t start = monotonic_ns();

		gpusched_claim_release(ring[i % count]);
		check(gpusched_claim_wait(ring[(i + 1) % count], gpusched_deadline_after(10)),
		      "wait");
		samples[i] = (double)(monotonic_ns() - start);
		ring[i % count] = claim_card(0, false);
	}
	for (size_t i = 0; i < count; i++)
		gpusched_claim_release(ring[i]);
	free(ring);
	return percentile(samples, SAMPLES, 0.5);
}

static double time_grants_in_core(size_t waiting)
{
	static struct gs_claim ring[LONG_QUEUE + 1];
	static struct gs_core core;
	struct gpusched_claim_terms terms = { .min_cards = 1 };
	struct gpusched_card_entry card = { .uuid = "0" };
	size_t count = waiting + 1, head = 0;
	double samples[CORE_SAMPLES];

	gs_init(&core, ignore_event);
	gs_card_add(&core, &card, 0);
	for (size_t i = 0; i < count; i++)
		gs_claim_submit(&core, &ring[i], &terms, i % USERS, 0);
	for (size_t i = 0; i < CORE_SAMPLES; i++) {
		uint64_t start = monotonic_ns();

		for (int grant = 0; grant < CORE_BATCH; grant++, head = (head + 1) % count) {
			if (ring[head].phase != GPUSCHED_PHASE_HELD)
				errx(1, "the head of the queue was not granted");
			gs_claim_end(&core, &ring[head], GPUSCHED_WHY_RELEASED, 0);
			gs_claim_submit(&core, &ring[head], &terms, head % USERS, 0);
		}
		samples[i] = (double)(monotonic_ns() - start) / CORE_BATCH;
	}
	return percentile(samples, CORE_SAMPLES, 0.5);
}

/* This changes the policy, so it is only for a broker of the benchmark's own, or a guest. */
void bench_long_queue(const struct setting *setting)
{
	struct gpusched_policy_args policy = { .size = sizeof(policy),
					       .claims_per_user = 2 * LONG_QUEUE };
	struct gpusched_arbiter *arbiter;
	struct rlimit files;
	struct setting core = { .name = "the core alone" };
	double with_few = time_grants_in_core(SHORT_QUEUE);

	print_row("Grant with 10,000 waiting", &core, time_grants_in_core(LONG_QUEUE), "with 100",
		  with_few, 3);
	if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_max < 4 * (rlim_t)LONG_QUEUE) {
		printf("| Grant with 10,000 waiting | skipped: needs ulimit -Hn of 40000 | | | | | |\n");
		return;
	}
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	check(gpusched_arbiter_open(NULL, 0, &arbiter), "open");
	check(gpusched_policy_set(arbiter, &policy), "policy");
	gpusched_arbiter_close(arbiter);
	with_few = time_grants(SHORT_QUEUE);
	print_row("Grant with 10,000 waiting", setting, time_grants(LONG_QUEUE), "with 100",
		  with_few, 3);
}
