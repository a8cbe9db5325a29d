// SPDX-License-Identifier: MIT
/*
 * An NTT of host values that a card has no room for. They visit it twice, once in
 * pieces of columns and once row by row, and are reordered where they lie.
 */
#include "common/util.h"
#include "ntt/split.h"
#include "runtime/work.h"

/* More rows make shorter copies of columns. Rows that are still too long are split again. */
#define MAX_LOG_ROWS 6
/* Some tens of milliseconds between chances to pause. */
#define MAX_PIECE_SIZE (256 * MIB)
#define MAX_REORDERED ((size_t)1 << 22)
/* With less, a row's tables might not fit beside it. */
#define MIN_ROOM (64 * KIB)

static size_t bytes_of(size_t values)
{
	return values * GPUSCHED_SCALAR_SIZE;
}

/* Under half: a table may settle in the pool's chunk for one piece, and the next needs another. */
static size_t piece_size(struct gpusched_stream *stream)
{
	return min_size(max_size(scratch_available(stream), MIN_ROOM) / 3, MAX_PIECE_SIZE);
}

static int run_column_piece(struct gpusched_stream *stream, const struct ntt_job *job,
			    unsigned int log_rows, size_t first, size_t width)
{
	const size_t rows = (size_t)1 << log_rows, size = bytes_of(width);
	const size_t pitch = bytes_of((size_t)1 << (job->log_size - log_rows));
	char *corner = (char *)job->values + bytes_of(first);
	void *piece;
	int error = scratch_alloc(stream, rows * size, &piece);

	for (size_t row = 0; !error && row < rows; row++)
		error = stream_upload(stream, (char *)piece + row * size, corner + row * pitch,
				      size);
	if (!error)
		error = ntt_columns(stream, job, log_rows, piece, width);
	for (size_t row = 0; !error && row < rows; row++)
		error = stream_download(stream, corner + row * pitch, (char *)piece + row * size,
					size);
	scratch_free(stream, piece);
	return error;
}

static int run_columns(struct gpusched_stream *stream, const struct ntt_job *job,
		       unsigned int log_rows)
{
	const size_t columns = (size_t)1 << (job->log_size - log_rows);
	int error = 0;

	for (size_t first = 0, width; !error && first < columns; first += width) {
		width = min_size(piece_size(stream) / bytes_of((size_t)1 << log_rows),
				 columns - first);
		error = run_column_piece(stream, job, log_rows, first, width);
		if (!error)
			error = runtime_pause(stream);
	}
	return error;
}

static int run_rows(struct gpusched_stream *stream, const struct ntt_job *whole,
		    unsigned int log_rows)
{
	int error = 0;

	for (size_t row = 0; !error && row < (size_t)1 << log_rows; row++) {
		struct ntt_job job = ntt_row_job(whole, log_rows, row);
		const struct gpusched_place place = { .address = whole->values,
						      .offset = bytes_of(row << job.log_size) };

		job.reversed_output = !job.reversed_input;
		error = ntt_run(stream, &place, job);
	}
	return error;
}

static int reorder(struct gpusched_stream *stream, const struct ntt_job *job)
{
	const size_t size = (size_t)1 << job->log_size, step = min_size(size, MAX_REORDERED);
	int error = 0;

	for (size_t first = 0; !error && first < size; first += step) {
		error = runtime_pause(stream);
		if (!error)
			cpu_reorder(stream, job, first, step);
	}
	return error;
}

bool ntt_can_go_through_host(struct gpusched_stream *stream, const struct ntt_job *job)
{
	return !job->on_device && scratch_available(stream) >= MIN_ROOM &&
	       bytes_of((size_t)1 << job->log_size) > piece_size(stream);
}

int ntt_through_host(struct gpusched_stream *stream, const struct ntt_job *job)
{
	const size_t size = bytes_of((size_t)1 << job->log_size), piece = piece_size(stream);
	unsigned int log_rows = 1;
	int error;

	while (log_rows < MAX_LOG_ROWS && size >> log_rows > piece)
		log_rows++;
	if (job->reversed_input)
		error = run_rows(stream, job, log_rows) ?: run_columns(stream, job, log_rows);
	else
		error = run_columns(stream, job, log_rows) ?: run_rows(stream, job, log_rows);
	if (!error && job->reversed_input == job->reversed_output)
		error = reorder(stream, job);
	return error;
}
