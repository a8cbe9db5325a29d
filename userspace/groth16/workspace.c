// SPDX-License-Identifier: MIT
/* The witness's way to the device. The values' buffer is free until then, so pieces land there. */
#include "common/error.h"
#include "common/util.h"
#include "groth16/prover.h"
#include "groth16/rows.h"
#include "runtime/work.h"

/* A signal travels with its place. */
#define SIGNAL_SIZE (GPUSCHED_SCALAR_SIZE + sizeof(uint32_t))

static int place_piece(const struct gpusched_prover *prover, const struct workspace *work,
		       const char *witness, size_t first, size_t count)
{
	struct gpusched_stream *stream = prover->stream;
	const size_t size = count * GPUSCHED_SCALAR_SIZE;
	struct groth16_place_params params = { .count = count };
	void *landing;
	int error = buffer_address(stream, work->values, 0, count * SIGNAL_SIZE, true, &landing);

	if (!error)
		error = buffer_address(stream, work->witness, 0, 0, true, &params.to);
	if (error)
		return error;
	params.from = landing;
	params.places = (uint32_t *)((char *)landing + size);
	error = stream_upload(stream, landing, witness + first * GPUSCHED_SCALAR_SIZE, size);
	if (!error)
		error = stream_upload(stream, (char *)landing + size, prover->key->places + first,
				      count * sizeof(uint32_t));
	return error ? error : run_placing(stream, &params);
}

static int upload_witness(const struct gpusched_prover *prover, const struct workspace *work,
			  const void *witness)
{
	const size_t total = prover->key->signals;
	const size_t piece =
		min_size(prover->piece_size, gpusched_buffer_size(work->values)) / SIGNAL_SIZE;
	int error = 0;

	for (size_t done = 0; !error && done < total; done += piece) {
		error = runtime_enter(prover->stream);
		if (error)
			break;
		error = place_piece(prover, work, witness, done, min_size(piece, total - done));
		runtime_leave(prover->stream);
	}
	return error;
}

int workspace_open(const struct gpusched_prover *prover, const void *witness,
		   struct workspace *work)
{
	const size_t witness_size = prover->key->signals * GPUSCHED_SCALAR_SIZE;
	const size_t values_size = POLYNOMIALS * prover->key->domain * GPUSCHED_SCALAR_SIZE;
	int error;

	*work = (struct workspace){ 0 };
	error = gpusched_buffer_create(prover->stream, values_size, &work->values);
	if (!error)
		error = gpusched_buffer_create(prover->stream, witness_size, &work->witness);
	if (error == -ENOMEM)
		return fail(ENOMEM, "the witness and its polynomials need %zu bytes: %s",
			    witness_size + values_size, gpusched_last_error());
	return error ? error : upload_witness(prover, work, witness);
}

void workspace_close(const struct gpusched_prover *prover, struct workspace *work)
{
	gpusched_buffer_free(prover->stream, work->witness);
	gpusched_buffer_free(prover->stream, work->values);
	*work = (struct workspace){ 0 };
}
