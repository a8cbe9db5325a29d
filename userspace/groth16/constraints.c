// SPDX-License-Identifier: MIT
/* The constraints' values, in pieces of whole rows that fit the budget and allow a pause. */
#include "common/util.h"
#include "groth16/prover.h"
#include "groth16/rows.h"
#include "runtime/work.h"

/* The piece's size as a matrix of its own, without its addresses. */
static struct matrix piece_shape(const struct matrix *matrix, size_t first, size_t rows)
{
	return (struct matrix){
		.rows = rows,
		.terms = matrix->starts[first + rows] - matrix->starts[first],
	};
}

/* As many rows from @first on as fit @bytes, and at least one. */
static struct matrix choose_piece(const struct matrix *matrix, size_t first, size_t bytes)
{
	size_t least = 1, most = matrix->rows - first;

	while (least < most) {
		struct matrix trial = piece_shape(matrix, first, most - (most - least) / 2);

		if (matrix_size(&trial) <= bytes)
			least = trial.rows;
		else
			most = trial.rows - 1;
	}
	return piece_shape(matrix, first, least);
}

static void locate_piece(struct matrix *piece, const struct matrix *whole, size_t first_row,
			 size_t first_term)
{
	piece->coefficients = whole->coefficients + first_term * GPUSCHED_SCALAR_SIZE;
	piece->signals = whole->signals + first_term;
	piece->starts = whole->starts + first_row;
}

/* Moves @piece from host memory to new @scratch. */
static int upload_piece(struct gpusched_stream *stream, struct matrix *piece, void **scratch)
{
	const struct matrix host = *piece;
	int error = scratch_alloc(stream, matrix_size(piece), scratch);

	if (error)
		return error;
	matrix_place(piece, *scratch);
	error = stream_upload(stream, piece->coefficients, host.coefficients,
			      host.terms * GPUSCHED_SCALAR_SIZE);
	if (!error)
		error = stream_upload(stream, piece->signals, host.signals,
				      host.terms * sizeof(*host.signals));
	if (!error)
		error = stream_upload(stream, piece->starts, host.starts,
				      (host.rows + 1) * sizeof(*host.starts));
	return error;
}

/* Finds the next rows on the device. The caller frees @scratch. */
static int fetch_piece(const struct gpusched_prover *prover, size_t first, struct matrix *piece,
		       void **scratch)
{
	struct gpusched_stream *stream = prover->stream;
	const bool uploads = !prover->matrix && stream_backend(stream) == GPUSCHED_BACKEND_CUDA;
	const struct matrix *host = &prover->key->matrix;
	struct matrix whole = *host;

	if (prover->matrix) {
		void *block;
		int error = buffer_address(stream, prover->matrix, 0, 0, false, &block);

		if (error)
			return error;
		matrix_place(&whole, block);
	}
	*piece = choose_piece(
		host, first,
		min_size(prover->piece_size, uploads ? scratch_available(stream) : SIZE_MAX));
	locate_piece(piece, &whole, first, host->starts[first]);
	return uploads ? upload_piece(stream, piece, scratch) : 0;
}

static int evaluate_piece(const struct gpusched_prover *prover, const struct workspace *work,
			  size_t *done)
{
	struct gpusched_stream *stream = prover->stream;
	void *witness, *values, *scratch = NULL;
	struct matrix piece;
	int error = buffer_address(stream, work->witness, 0, 0, false, &witness);

	if (!error)
		error = buffer_address(stream, work->values, *done * GPUSCHED_SCALAR_SIZE, 0, true,
				       &values);
	if (!error)
		error = fetch_piece(prover, *done, &piece, &scratch);
	if (!error) {
		error = run_rows(stream, prover->key->curve,
				 &(struct groth16_rows_params){
					 .starts = piece.starts,
					 .signals = piece.signals,
					 .coefficients = piece.coefficients,
					 .witness = witness,
					 .values = values,
					 .rows = piece.rows,
					 .first_term = prover->key->matrix.starts[*done],
				 });
		*done += piece.rows;
	}
	scratch_free(stream, scratch);
	return error;
}

int evaluate_constraints(const struct gpusched_prover *prover, const struct workspace *work)
{
	int error = 0;

	for (size_t done = 0; !error && done < prover->key->matrix.rows;) {
		error = runtime_enter(prover->stream);
		if (error)
			break;
		error = evaluate_piece(prover, work, &done);
		runtime_leave(prover->stream);
	}
	return error;
}

int multiply_values(const struct gpusched_prover *prover, const struct workspace *work,
		    bool subtract)
{
	struct groth16_products_params params = { .count = prover->key->domain,
						  .subtract = subtract };
	int error = runtime_enter(prover->stream);

	if (error)
		return error;
	error = buffer_address(prover->stream, work->values, 0, 0, true, &params.values);
	if (!error)
		error = run_products(prover->stream, prover->key->curve, &params);
	runtime_leave(prover->stream);
	return error;
}
