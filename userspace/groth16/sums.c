// SPDX-License-Identifier: MIT
/*
 * A proof's five MSMs. An MSM ends in short kernels and a chain of doublings on the
 * host, which leave the card nearly idle, so a second stream runs another meanwhile.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include "common/util.h"
#include "groth16/prover.h"

/* Those that need only the witness, longest first. */
static const enum sum witness_sums[] = { SUM_B2, SUM_A, SUM_B1, SUM_C };

struct progress {
	const struct gpusched_prover *prover;
	const struct workspace *work;
	struct any_affine *results;
	atomic_size_t next; /* in witness_sums */
	bool done[SUMS];
};

int compute_sum(const struct gpusched_prover *prover, struct gpusched_stream *stream,
		const struct workspace *work, enum sum sum, struct any_affine *result)
{
	const struct gpusched_zkey *key = prover->key;
	const struct gpusched_msm_args args = {
		.size = sizeof(args),
		.flags = sum == SUM_H ? GPUSCHED_MSM_MONTGOMERY : 0,
		.count = key->points[sum].count,
		.points = prover->bases[sum] ? NULL : &key->points[sum],
		.bases = prover->bases[sum],
		.scalar_buffer = sum == SUM_H ? work->values : work->witness,
		.first_scalar = key->first_place[sum],
	};

	return gpusched_msm(stream, &args, result);
}

static int take_sum(struct progress *progress, struct gpusched_stream *stream, enum sum sum)
{
	int error =
		compute_sum(progress->prover, stream, progress->work, sum, &progress->results[sum]);

	progress->done[sum] = !error;
	return error;
}

static int take_witness_sums(struct progress *progress, struct gpusched_stream *stream)
{
	size_t index;
	int error = 0;

	while (!error && (index = progress->next++) < ARRAY_SIZE(witness_sums))
		error = take_sum(progress, stream, witness_sums[index]);
	return error;
}

/* A sum that fails here is tried again on the first stream, which reports the cause. */
static void *run_second_stream(void *context)
{
	struct progress *progress = context;

	take_witness_sums(progress, progress->prover->second_stream);
	return NULL;
}

int compute_sums(const struct gpusched_prover *prover, const struct workspace *work,
		 struct any_affine results[SUMS])
{
	struct progress progress = { .prover = prover, .work = work, .results = results };
	pthread_t helper;
	bool helped = prover->second_stream &&
		      !pthread_create(&helper, NULL, run_second_stream, &progress);
	int error = compute_quotient(prover, work);
	bool has_quotient = !error;

	if (!error)
		error = take_sum(&progress, prover->stream, SUM_H);
	if (!error)
		error = take_witness_sums(&progress, prover->stream);
	if (!helped)
		return error;

	progress.next = ARRAY_SIZE(witness_sums);
	pthread_join(helper, NULL);
	/* Each MSM plans for all the free memory, so one of two may have been left short. */
	if (error == -ENOMEM)
		error = has_quotient ? 0 : compute_quotient(prover, work);
	for (enum sum sum = 0; !error && sum < SUMS; sum++)
		if (!progress.done[sum])
			error = take_sum(&progress, prover->stream, sum);
	return error;
}
