// SPDX-License-Identifier: MIT
/* NTTs on a card: cuts a batch into pieces, and a transform's stages into passes. */
#include "common/util.h"
#include "device/launch.h"
#include "device/tuning.h"
#include "kernels/images.h"
#include "ntt/cuda_tables.h"
#include "runtime/work.h"

/* Small transforms go this many values at a time: a few milliseconds between chances to pause. */
#define PIECE_VALUES ((size_t)1 << 24)
/* Smaller tiles leave threads idle, but spread a small transform over more of the card. */
#define MIN_TILE_BITS 8
#define USUAL_TILE_BITS 9
#define MIN_BLOCKS_PER_MULTIPROCESSOR 8
/* With fewer, a thread takes two values and not four, to give the card more warps. */
#define MIN_VALUES_PER_MULTIPROCESSOR 1024

struct ntt_run {
	struct gpusched_stream *stream;
	const struct ntt_job *job;
	struct ntt_tables tables;
	unsigned int passes;
	void *uploaded; /* for values in host memory */
	void *spare;	/* lets the last pass reorder; NULL if it needn't, or there is no room */
};

/* Either network turns one order into the other. */
static bool must_reorder(const struct ntt_job *job)
{
	return job->reversed_input == job->reversed_output;
}

static unsigned int choose_tile_bits(const struct ntt_run *run, size_t count, unsigned int row_bits)
{
	size_t blocks =
		(size_t)stream_card(run->stream)->multiprocessors * MIN_BLOCKS_PER_MULTIPROCESSOR;
	unsigned int bits = tuned("GPUSCHED_NTT_TILE_BITS", USUAL_TILE_BITS);

	while (bits > MIN_TILE_BITS && count >> bits < blocks)
		bits--;
	return max_size(bits, row_bits);
}

static void choose_columns(struct ntt_pass_params *pass, unsigned int tile_bits)
{
	pass->column_bits = tile_bits - pass->row_bits;
	if (pass->row_shift) {
		pass->column_bits = min_size(pass->column_bits, pass->row_shift);
		pass->column_shift = 0;
	} else if (pass->reverse_on_store && tile_bits <= pass->log_size) {
		/* The top bits become the low ones, so that the stores are contiguous. */
		pass->column_shift = pass->log_size - pass->column_bits;
	} else {
		pass->column_shift = pass->row_bits;
	}
}

static int launch_pass(const struct ntt_run *run, struct ntt_pass_params *pass)
{
	static const char *const kernels[][2] = {
		[GPUSCHED_BLS12_381] = { "ntt_from_natural_bls12_381",
					 "ntt_from_reversed_bls12_381" },
		[GPUSCHED_BN254] = { "ntt_from_natural_bn254", "ntt_from_reversed_bn254" },
	};

	choose_columns(pass, choose_tile_bits(run, pass->count, pass->row_bits));

	size_t tile = (size_t)1 << (pass->row_bits + pass->column_bits);
	bool few_values = pass->count < tuned("GPUSCHED_NTT_FEW", MIN_VALUES_PER_MULTIPROCESSOR) *
						stream_card(run->stream)->multiprocessors;

	return stream_launch(run->stream,
			     &(struct launch){
				     .image = image_ntt_ntt,
				     .kernel = kernels[run->job->curve][pass->reversed_input],
				     .blocks = div_round_up(pass->count, tile),
				     .threads = min_size(tile / (few_values ? 2 : 4), NTT_THREADS),
				     .shared_bytes = tile * GPUSCHED_SCALAR_SIZE,
				     .params = pass,
			     });
}

static int launch_reverse(const struct ntt_run *run, void *values, size_t count)
{
	struct ntt_reverse_params params = { values, count, run->job->log_size };

	return stream_launch(run->stream, &(struct launch){
						  .image = image_ntt_ntt,
						  .kernel = "ntt_reverse",
						  .blocks = div_round_up(count, NTT_THREADS),
						  .threads = NTT_THREADS,
						  .params = &params,
					  });
}

static int transform(const struct ntt_run *run, void *values, size_t count)
{
	const struct ntt_job *job = run->job;
	/* A single pass has whole transforms in its tiles, so it can reorder in place. */
	bool fused = must_reorder(job) && (run->spare || run->passes == 1);
	void *middle = run->spare ? run->spare : values;

	for (unsigned int step = 0; step < run->passes; step++) {
		bool first = step == 0, last = step == run->passes - 1;
		unsigned int from_bottom = job->reversed_input ? step : run->passes - 1 - step;
		unsigned int row_shift = from_bottom * job->log_size / run->passes;
		struct ntt_pass_params pass = {
			.source = first ? values : middle,
			.destination = last ? values : middle,
			.twiddles = run->tables.twiddles,
			.before = first ? run->tables.before : (struct ntt_table){ 0 },
			.after = last ? run->tables.after : (struct ntt_table){ 0 },
			.count = count,
			.log_size = job->log_size,
			.row_shift = row_shift,
			.row_bits = (from_bottom + 1) * job->log_size / run->passes - row_shift,
			.reversed_input = job->reversed_input,
			.reverse_on_store = last && fused,
		};
		int error = launch_pass(run, &pass);

		if (error)
			return error;
	}
	return must_reorder(job) && !fused ? launch_reverse(run, values, count) : 0;
}

static int run_piece(const struct ntt_run *run, void *values, size_t count)
{
	size_t size = count * GPUSCHED_SCALAR_SIZE;
	int error = 0;

	if (run->uploaded) {
		stream_phase(run->stream, "upload");
		error = stream_upload(run->stream, run->uploaded, values, size);
	}
	stream_phase(run->stream, "transform");
	if (!error)
		error = transform(run, run->uploaded ? run->uploaded : values, count);
	if (!error && run->uploaded) {
		stream_phase(run->stream, "download");
		error = stream_download(run->stream, values, run->uploaded, size);
	}
	stream_phase(run->stream, NULL);
	return error;
}

static int run_pieces(const struct ntt_run *run, size_t piece, size_t *done)
{
	const struct ntt_job *job = run->job;

	for (;;) {
		size_t transforms = min_size(piece, job->batch - *done);
		char *values =
			(char *)job->values + (*done * GPUSCHED_SCALAR_SIZE << job->log_size);
		int error = run_piece(run, values, transforms << job->log_size);

		if (error)
			return error;
		*done += transforms;
		if (*done == job->batch)
			return 0;
		/* What is queued can't be called back. */
		error = gpusched_stream_wait(run->stream);
		if (error || runtime_should_pause(run->stream))
			return error;
	}
}

int cuda_ntt(struct gpusched_stream *stream, const struct ntt_job *job, size_t *done)
{
	struct ntt_run run = {
		.stream = stream,
		.job = job,
		.passes = div_round_up(job->log_size,
				       tuned("GPUSCHED_NTT_ROW_BITS", NTT_MAX_TILE_BITS)),
	};
	size_t one_size = (size_t)GPUSCHED_SCALAR_SIZE << job->log_size;
	size_t piece = min_size(job->batch, max_size(PIECE_VALUES >> job->log_size, 1));
	int error = ntt_get_tables(stream, job, &run.tables);

	*done = 0;
	if (!error && !job->on_device) {
		piece = min_size(piece, max_size(scratch_available(stream) / one_size, 1));
		error = scratch_alloc(stream, piece * one_size, &run.uploaded);
	}
	if (!error && must_reorder(job) && run.passes > 1 &&
	    piece * one_size <= scratch_available(stream))
		error = scratch_alloc(stream, piece * one_size, &run.spare);
	if (!error)
		error = run_pieces(&run, piece, done);

	if (run.spare)
		scratch_free(stream, run.spare);
	if (run.uploaded)
		scratch_free(stream, run.uploaded);
	ntt_put_tables(stream, &run.tables);
	return error;
}
