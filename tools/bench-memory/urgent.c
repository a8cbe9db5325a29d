// SPDX-License-Identifier: MIT
/* How long an urgent claim waits for a card on which a large MSM runs. Every sum is checked. */
#include <err.h>
#include <gpusched/sample.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include "bench.h"

#define LOG_TERMS 26
#define CLAIMS 5
#define TARGET_MS 100
#define PATIENCE_SECONDS 60

struct race {
	struct bench *bench;
	struct gpusched_msm_args args;
	unsigned char expected[GPUSCHED_MAX_POINT_SIZE];
	/* If set, copied to the scalar buffer before each sum, as a prover's NTT would fill it. */
	struct gpusched_buffer *origin;
	uint32_t card;
	atomic_uint sums;
	atomic_uint_least64_t fastest_ns;
	atomic_bool over;
	double waits[CLAIMS];
};

static void sleep_ns(uint64_t time)
{
	nanosleep(&(struct timespec){ .tv_sec = time / 1000000000, .tv_nsec = time % 1000000000 },
		  NULL);
}

static void *claim_urgently(void *argument)
{
	struct race *race = argument;
	const struct gpusched_claim_options options = {
		.size = sizeof(options),
		.priority = GPUSCHED_URGENT,
		.candidates = &race->card,
		.candidate_count = 1,
	};

	for (unsigned int i = 0; i < CLAIMS; i++) {
		unsigned int sums = race->sums;
		struct gpusched_claim *claim;
		uint64_t start;

		/* The claims come at even intervals through a sum. */
		while (race->sums == sums)
			sleep_ns(100000);
		sleep_ns(race->fastest_ns * (2 * i + 1) / (2 * CLAIMS + 1));
		start = monotonic_ns();
		must(gpusched_claim_acquire(&options, gpusched_deadline_after(PATIENCE_SECONDS),
					    &claim));
		race->waits[i] = (double)(monotonic_ns() - start) / 1e6;
		gpusched_claim_release(claim);
	}
	race->over = true;
	return NULL;
}

static void sum_once(struct race *race)
{
	struct gpusched_stream *stream = race->bench->stream;
	unsigned char sum[GPUSCHED_MAX_POINT_SIZE] = { 0 };
	uint64_t start = monotonic_ns();

	if (race->origin)
		must(gpusched_copy(
			&(struct gpusched_place){ stream, .buffer = race->args.scalar_buffer },
			&(struct gpusched_place){ stream, .buffer = race->origin },
			gpusched_buffer_size(race->origin), NULL));
	must(gpusched_msm(stream, &race->args, sum));
	if (memcmp(sum, race->expected, sizeof(sum)) != 0)
		errx(1, "an MSM gave the wrong sum");
	race->fastest_ns = min_size(race->fastest_ns, monotonic_ns() - start);
	race->sums++;
}

static void run_race(struct race *race, const char *scalars)
{
	pthread_t thread;
	double middle;

	race->card = gpusched_claim_card(race->bench->claim, 0)->id;
	race->fastest_ns = UINT64_MAX;
	race->over = false;
	if (pthread_create(&thread, NULL, claim_urgently, race))
		errx(1, "cannot start a thread");
	while (!race->over)
		sum_once(race);
	pthread_join(thread, NULL);
	middle = median(race->waits, CLAIMS);
	printf("| %s | %.0f | %.1f | %.1f | %s |\n", scalars, (double)race->fastest_ns / 1e6,
	       middle, race->waits[CLAIMS - 1], verdict(race->waits[CLAIMS - 1] < TARGET_MS));
}

void bench_urgent(struct bench *bench)
{
	const size_t count = (size_t)1 << (LOG_TERMS - bench->shrink);
	const size_t scalar_bytes = count * GPUSCHED_SCALAR_SIZE;
	const struct gpusched_sample sample = { sizeof(sample), GPUSCHED_BLS12_381, GPUSCHED_G1,
						.count = count };
	void *coordinates =
		must_have(calloc(count, gpusched_point_size(sample.curve, sample.group)));
	void *scalars = must_have(malloc(scalar_bytes));
	const struct gpusched_points points = { sizeof(points), sample.curve, sample.group,
						coordinates, .count = count };
	struct race race = { bench, .args = { .size = sizeof(race.args), .count = count } };
	struct gpusched_stream *stream = bench->stream;

	must(gpusched_sample_points(stream, &sample, coordinates));
	must(gpusched_sample_scalars(stream, &sample, scalars));
	must(gpusched_sample_sum(stream, &sample, scalars, 0, race.expected));
	must(gpusched_bases_create(stream, &points, GPUSCHED_BASES_BORROW, &race.args.bases));
	must(gpusched_buffer_create(stream, scalar_bytes, &race.args.scalar_buffer));
	must(gpusched_buffer_write(stream, race.args.scalar_buffer, 0, scalars, scalar_bytes));

	printf("Milliseconds, for %d claims during BLS12-381 G1 MSMs of 2^%u on resident bases.\n\n",
	       CLAIMS, LOG_TERMS - bench->shrink);
	printf("| Scalars | Fastest MSM | Wait, median | Longest | Target %d |\n", TARGET_MS);
	printf("|---|---|---|---|---|\n");
	run_race(&race, "written from the host");
	race.origin = race.args.scalar_buffer;
	must(gpusched_buffer_create(stream, scalar_bytes, &race.args.scalar_buffer));
	run_race(&race, "made on the card, so spilled");

	gpusched_bases_free(race.args.bases);
	free(scalars);
	free(coordinates);
}
