// SPDX-License-Identifier: MIT
/* Which parts of a key stay on the device. */
#include "groth16/prover.h"

#include <stdlib.h>
#include "common/error.h"
#include "common/util.h"
#include "runtime/work.h"

/*
 * What a resident key leaves free, for the workspace, the NTT's tables and an MSM's
 * buckets. With less, MSMs lose more to narrow windows than residence saves.
 */
#define WORKSPACES_KEPT_FREE 4
#define LEAST_KEPT_FREE (2 * MIB)

/* A few milliseconds of uploading, or some tens on one core. */
#define PIECE_SIZE (64 * MIB)

static size_t kept_free(const struct gpusched_zkey *key)
{
	size_t workspace = (key->signals + POLYNOMIALS * key->domain) * GPUSCHED_SCALAR_SIZE;

	return WORKSPACES_KEPT_FREE * workspace + LEAST_KEPT_FREE;
}

static size_t spare_memory(const struct gpusched_prover *prover)
{
	size_t available = scratch_available(prover->stream);

	return available - min_size(available, kept_free(prover->key));
}

/* The matrix comes first, since nothing hides its upload. */
static int make_resident(struct gpusched_prover *prover)
{
	const struct gpusched_zkey *key = prover->key;
	int error = 0;

	if (matrix_size(&key->matrix) <= spare_memory(prover))
		error = buffer_create_constant(prover->stream, key->matrix.coefficients, 1, 1,
					       matrix_size(&key->matrix), true, &prover->matrix);
	for (enum sum sum = 0; !error && sum < SUMS; sum++) {
		error = runtime_pause(prover->stream);
		if (!error && points_size(&key->points[sum]) <= spare_memory(prover))
			error = gpusched_bases_create(prover->stream, &key->points[sum],
						      GPUSCHED_BASES_BORROW, &prover->bases[sum]);
	}
	if (!error && spare_memory(prover) >= 2 * kept_free(key))
		error = gpusched_stream_create(gpusched_stream_runtime(prover->stream),
					       gpusched_stream_device(prover->stream),
					       &prover->second_stream);
	return error;
}

int gpusched_prover_create(struct gpusched_stream *stream, const struct gpusched_zkey *key,
			   uint32_t flags, struct gpusched_prover **prover)
{
	struct gpusched_prover *made;
	int error;

	if (!key || !prover)
		return fail(EINVAL, "the %s is NULL", key ? "place for the prover" : "key");
	*prover = NULL;
	if (flags & ~GPUSCHED_PROVER_STREAM)
		return fail(EINVAL, "unknown flags for a prover in %#x", flags);
	error = runtime_enter(stream);
	if (error)
		return error;

	gpusched_runtime_keep_secrets(gpusched_stream_runtime(stream));
	made = malloc(sizeof(*made));
	if (made) {
		*made = (struct gpusched_prover){ .key = key,
						  .stream = stream,
						  .piece_size = PIECE_SIZE };
		/* A CPU device reads the key where it is. */
		if (!(flags & GPUSCHED_PROVER_STREAM) &&
		    stream_backend(stream) == GPUSCHED_BACKEND_CUDA)
			error = make_resident(made);
	} else {
		error = fail(ENOMEM, "no host memory for a prover");
	}
	runtime_leave(stream);
	if (error)
		gpusched_prover_free(made);
	else
		*prover = made;
	return error;
}

/* Each array gets its share of what those before it have left. */
static int make_tables(struct gpusched_prover *prover, size_t limit, size_t *used)
{
	const struct gpusched_points *points = prover->key->points;
	size_t resident = 0;

	for (enum sum sum = 0; sum < SUMS; sum++)
		resident += prover->bases[sum] ? points_size(&points[sum]) : 0;
	for (enum sum sum = 0; resident && sum < SUMS; sum++) {
		size_t size = points_size(&points[sum]), spent = 0;
		int error;

		if (!prover->bases[sum])
			continue;
		/* A limit of 0 would mean the default. */
		error = gpusched_bases_precompute(prover->stream, prover->bases[sum],
						  max_size((limit - *used) / resident * size, 1),
						  &spent);
		if (error)
			return error;
		*used += spent;
		resident -= size;
	}
	return 0;
}

int gpusched_prover_precompute(struct gpusched_prover *prover, size_t memory_limit,
			       size_t *memory_used)
{
	size_t used = 0;
	int error;

	if (!prover)
		return fail(EINVAL, "the prover is NULL");
	error = runtime_enter(prover->stream);
	if (error)
		return error;
	/* Earlier tables go first, so that their memory counts as spare. */
	error = make_tables(prover, 0, &used);
	if (!error)
		error = make_tables(prover,
				    memory_limit ? min_size(memory_limit, spare_memory(prover))
						 : spare_memory(prover) / 2,
				    &used);
	runtime_leave(prover->stream);
	if (memory_used)
		*memory_used = used;
	return error;
}

void gpusched_prover_free(struct gpusched_prover *prover)
{
	if (!prover)
		return;
	gpusched_stream_free(prover->second_stream);
	for (enum sum sum = 0; sum < SUMS; sum++)
		gpusched_bases_free(prover->bases[sum]);
	gpusched_buffer_free(prover->stream, prover->matrix);
	free(prover);
}
