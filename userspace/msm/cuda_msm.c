// SPDX-License-Identifier: MIT
/*
 * An MSM on a card. The terms go through in pieces that all add to the same
 * buckets, and one piece is uploaded on the side stream while another is summed.
 */
#include <gpusched/memory.h>
#include "common/error.h"
#include "common/util.h"
#include "msm/cuda_plan.h"
#include "msm/cuda_steps.h"
#include "runtime/work.h"

/* A batch goes this many terms at a time, which takes some milliseconds. */
#define BATCH_TERMS ((size_t)1 << 20)

/* The stream's marks 0 and 1 follow the pieces that use inputs 0 and 1. */
#define MARK_ALLOCATED 2
#define MARK_UPLOADED 0

struct msm_run {
	struct gpusched_stream *stream;
	struct gpusched_stream *side; /* NULL if nothing is uploaded */
	struct msm_conditions conditions;
	struct msm_plan plan;
	struct msm_params params;
	struct msm_inputs inputs;
	void *bit_sums; /* on the host */
	char *sums;
};

static int make_plan(struct msm_run *run, const struct msm_job *job, size_t batch)
{
	struct msm_conditions *conditions = &run->conditions;

	*conditions = (struct msm_conditions){
		.job = job,
		.group = curve_group(job->curve, job->group),
		.card = stream_card(run->stream),
		.batch = batch,
		.census.density = 1,
		.can_yield = runtime_can_yield(run->stream),
	};
	if (batch == 1) {
		int error = msm_take_census(run->stream, job, &conditions->census);

		if (error)
			return error;
	}
	conditions->memory = scratch_available(run->stream);
	return msm_choose_plan(conditions, &run->plan);
}

static int open_side_stream(struct msm_run *run)
{
	int error = stream_side(run->stream, &run->side);

	if (!error)
		error = stream_mark(run->stream, MARK_ALLOCATED);
	return error ? error : stream_follow(run->side, run->stream, MARK_ALLOCATED);
}

/* Uploads this piece's items to @room, and points @items there. */
static int upload(struct msm_run *run, const void **items, void *room, size_t size, size_t stride,
		  size_t count)
{
	int error;

	stream_phase(run->stream, "upload");
	error = stream_upload_strided(run->side, room, *items, size, stride, count);
	*items = room;
	if (!error)
		error = stream_mark(run->side, MARK_UPLOADED);
	return error ? error : stream_follow(run->stream, run->side, MARK_UPLOADED);
}

static int queue_piece(struct msm_run *run, size_t first, size_t count, unsigned int slot)
{
	const struct msm_job *job = run->conditions.job;
	const struct group *group = run->conditions.group;
	struct msm_params *params = &run->params;
	int error = 0;

	params->points = (const char *)job->points + first * job->point_stride;
	params->scalars = (const char *)job->scalars + first * GPUSCHED_SCALAR_SIZE;
	params->count = count;
	params->first_piece = first == 0;
	if (params->halved)
		params->table_stride = count;

	if (!job->scalars_on_device)
		error = upload(run, &params->scalars, run->inputs.scalars[slot],
			       GPUSCHED_SCALAR_SIZE, GPUSCHED_SCALAR_SIZE,
			       count * run->conditions.batch);
	if (!error)
		error = msm_sort(run->stream, group, params);
	if (!error && !job->points_on_device)
		error = upload(run, &params->points, run->inputs.points[slot], group->affine_size,
			       job->point_stride, count);
	if (!error && params->halved)
		error = msm_add_images(run->stream, group, params, run->inputs.with_images);
	if (!error)
		error = msm_accumulate(run->stream, group, params);
	return error ? error : stream_mark(run->stream, slot);
}

static int queue_pieces(struct msm_run *run, size_t *done)
{
	size_t total = run->conditions.job->count;
	size_t piece = run->plan.first_piece;

	*done = 0;
	for (size_t number = 0; *done < total; number++) {
		size_t count = min_size(piece, total - *done);
		int error = number < 2 ? 0 : stream_wait_mark(run->stream, number % 2);

		if (error || (number && runtime_should_pause(run->stream)))
			return error;
		error = queue_piece(run, *done, count, number % 2);
		if (error)
			return error;
		*done += count;
		piece = msm_next_piece(&run->plan, piece);
	}
	return 0;
}

static const char *sums_of_set(const struct msm_run *run, size_t set)
{
	return (char *)run->bit_sums +
	       set * (run->params.bucket_bits + 1) * run->conditions.group->xyzz_size;
}

static void add_common_terms(const struct msm_run *run, struct any_xyzz *sum)
{
	const struct group *group = run->conditions.group;
	struct any_affine points;
	struct any_xyzz product;

	group->to_affine(&points, sums_of_set(run, run->params.windows));
	group->multiply(&product, &points, run->conditions.census.common_canonical);
	group->add(sum, &product);
}

/* Horner's rule over the span's bits. It is one chain, which a core runs faster than a card. */
static void combine_bit_sums(void *context, size_t index)
{
	const struct msm_run *run = context;
	const struct group *group = run->conditions.group;
	const struct msm_params *params = &run->params;
	size_t bits = params->bucket_bits, bin_bits = bits - params->partition_bits;
	size_t position = params->span;
	struct any_xyzz sum = { 0 };

	for (size_t window = params->windows; window-- > 0;) {
		size_t set = index * params->windows + window;
		const char *sums = sums_of_set(run, set);
		size_t start = window * params->span / params->windows;

		while (position > start) {
			size_t bit = --position - start;

			group->twice(&sum);
			if (bit < bits)
				group->add(&sum,
					   sums + (1 + (bit + bin_bits) % bits) * group->xyzz_size);
		}
		/* Bucket b stands for the digit b + 1. */
		group->add(&sum, sums);
	}
	if (params->has_common)
		add_common_terms(run, &sum);
	group->to_affine(run->sums + index * group->affine_size, &sum);
}

static int finish(struct msm_run *run)
{
	size_t size = msm_bit_sums(&run->params) * run->conditions.group->xyzz_size;
	int error = msm_reduce(run->stream, run->conditions.group, &run->params);

	stream_phase(run->stream, NULL);
	if (!error)
		error = gpusched_memory_alloc(run->stream, GPUSCHED_MEMORY_HOST, size,
					      &run->bit_sums);
	if (error)
		return error;
	error = stream_download(run->stream, run->bit_sums, run->params.bit_sums, size);
	if (!error)
		stream_parallel(run->stream, run->conditions.batch, combine_bit_sums, run);
	gpusched_memory_free(run->stream, run->bit_sums);
	return error;
}

static int follow_plan(struct msm_run *run, size_t *done)
{
	const struct msm_job *job = run->conditions.job;
	void *memory;
	int error = scratch_alloc(run->stream, run->plan.memory, &memory);

	if (error)
		return error;
	msm_lay_out(&run->conditions, &run->plan, memory, &run->params, &run->inputs);
	if (!job->points_on_device || !job->scalars_on_device)
		error = open_side_stream(run);
	if (!error)
		error = queue_pieces(run, done);
	if (!error)
		error = finish(run);
	/* After a failure, an upload that the stream never waited for may still be writing. */
	if (error && run->side)
		gpusched_stream_wait(run->side);
	scratch_free(run->stream, memory);
	return error;
}

int cuda_msm(struct gpusched_stream *stream, const struct msm_job *job, void *sum, size_t *done)
{
	struct msm_run run = { .stream = stream, .sums = sum };
	int error = make_plan(&run, job, 1);

	return error ? error : follow_plan(&run, done);
}

int cuda_msm_batch(struct gpusched_stream *stream, const struct msm_job *job, size_t batch,
		   void *sums, size_t *done)
{
	struct msm_run run = { .stream = stream, .sums = sums };
	size_t terms_done;

	/* The bound on short sums keeps their buckets, and the wait for a pause, small. */
	batch = min_size(batch, BATCH_TERMS / max_size(job->count, 256));
	for (*done = 0; batch > 1; batch /= 2) {
		int error = make_plan(&run, job, batch);

		if (error == -ENOMEM)
			continue;
		*done = batch;
		return error ? error : follow_plan(&run, &terms_done);
	}
	return 0;
}
