// SPDX-License-Identifier: MIT
#include "ntt/split.h"

#include "common/util.h"
#include "device/launch.h"
#include "kernels/images.h"
#include "kernels/spread/params.h"
#include "ntt/cpu_tile.h"
#include "runtime/work.h"

/* Columns that a CPU thread takes at a time: eight rows of them stay in L1. */
#define CPU_COLUMNS 128

struct ntt_job ntt_row_job(const struct ntt_job *whole, unsigned int log_rows, size_t row)
{
	const struct field *field = scalar_field(whole->curve);
	const uint64_t rows = (uint64_t)1 << log_rows, coset = reverse_bits(row, log_rows);
	struct ntt_job job = *whole;
	/* The factors of the side that is in natural order, and of the other. */
	uint64_t *natural = job.reversed_input ? job.after : job.before;
	uint64_t *reversed = job.reversed_input ? job.before : job.after;
	uint64_t power[SCALAR_LIMBS];

	job.log_size -= log_rows;
	job.batch = 1;
	field_pow(field, power, job.root, coset);
	field_mul(field, natural, natural, power);
	field_pow(field, power, reversed, coset);
	field_mul(field, job.scale, job.scale, power);
	field_pow(field, reversed, reversed, rows);
	field_pow(field, job.root, job.root, rows);
	return job;
}

struct column_step {
	const struct field *field;
	struct column_params params;
};

/* Level by level, a block of rows is a row of the split with that many levels. */
static void choose_twiddles(struct column_step *step, const struct ntt_job *job)
{
	struct column_params *params = &step->params;

	for (unsigned int level = 0; level < params->levels; level++) {
		for (unsigned int block = 0; block < 1u << level; block++) {
			const struct ntt_job part = ntt_row_job(job, level, block);
			const unsigned int entry = (1u << level) + block;

			field_pow(step->field, params->twiddles[entry],
				  part.reversed_input ? part.after : part.before,
				  (uint64_t)1 << (part.log_size - 1));
			if (field_equal(step->field, params->twiddles[entry], step->field->one))
				params->trivial |= 1u << entry;
		}
	}
}

static void run_butterflies(const struct column_step *step, unsigned int entry, struct element *low,
			    struct element *high, size_t count)
{
	const struct element *twiddle = (const void *)step->params.twiddles[entry];
	const bool needed = !(step->params.trivial >> entry & 1);

	for (size_t i = 0; i < count; i++) {
		struct element b = high[i];

		if (needed && !step->params.transposed)
			element_mul(step->field, &b, &b, twiddle);
		field_sub(step->field, high[i].limbs, low[i].limbs, b.limbs);
		field_add(step->field, low[i].limbs, low[i].limbs, b.limbs);
		if (needed && step->params.transposed)
			element_mul(step->field, &high[i], &high[i], twiddle);
	}
}

static void run_cpu_columns(void *context, size_t index)
{
	const struct column_step *step = context;
	const struct column_params *params = &step->params;
	const size_t count = min_size(CPU_COLUMNS, params->width - index * CPU_COLUMNS);
	const unsigned int pairs = (1u << params->levels) / 2;
	struct element *values = (struct element *)params->values + index * CPU_COLUMNS;

	for (unsigned int i = 0; i < params->levels; i++) {
		const unsigned int level = params->transposed ? params->levels - 1 - i : i;
		const unsigned int log_half = params->levels - 1 - level;

		for (unsigned int pair = 0; pair < pairs; pair++) {
			const unsigned int block = pair >> log_half;
			struct element *low = values + (pair + (block << log_half)) * params->width;

			run_butterflies(step, (1u << level) + block, low,
					low + (params->width << log_half), count);
		}
	}
}

static int run_levels(struct gpusched_stream *stream, const struct ntt_job *job,
		      unsigned int levels, void *values, size_t width)
{
	static const char *const kernels[][COLUMN_MAX_LEVELS] = {
		[GPUSCHED_BLS12_381] = { "columns_1_bls12_381", "columns_2_bls12_381",
					 "columns_3_bls12_381" },
		[GPUSCHED_BN254] = { "columns_1_bn254", "columns_2_bn254", "columns_3_bn254" },
	};
	struct column_step step = {
		.field = scalar_field(job->curve),
		.params = { .values = values,
			    .width = width,
			    .levels = levels,
			    .transposed = job->reversed_input },
	};

	choose_twiddles(&step, job);
	if (stream_backend(stream) == GPUSCHED_BACKEND_CPU) {
		stream_parallel(stream, div_round_up(width, CPU_COLUMNS), run_cpu_columns, &step);
		return 0;
	}
	return stream_launch(stream, &(struct launch){
					     .image = image_spread_columns,
					     .kernel = kernels[job->curve][levels - 1],
					     .blocks = div_round_up(width, COLUMN_THREADS),
					     .threads = COLUMN_THREADS,
					     .params = &step.params,
				     });
}

int ntt_columns(struct gpusched_stream *stream, const struct ntt_job *whole, unsigned int log_rows,
		void *values, size_t width)
{
	const unsigned int passes = div_round_up(log_rows, COLUMN_MAX_LEVELS);
	int error = 0;

	for (unsigned int step = 0; !error && step < passes; step++) {
		const unsigned int pass = whole->reversed_input ? passes - 1 - step : step;
		const unsigned int depth = pass * COLUMN_MAX_LEVELS;
		const unsigned int levels = min_size(log_rows - depth, COLUMN_MAX_LEVELS);
		const size_t block_size = width << (log_rows - depth);

		for (size_t block = 0; !error && block < (size_t)1 << depth; block++) {
			const struct ntt_job job = ntt_row_job(whole, depth, block);

			error = run_levels(stream, &job, levels,
					   (struct element *)values + block * block_size,
					   block_size >> levels);
		}
	}
	return error;
}
