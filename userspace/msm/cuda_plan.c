// SPDX-License-Identifier: MIT
/* From a plan's windows to its pieces, tasks and memory. */
#include "msm/cuda_plan.h"

#include <string.h>
#include "common/util.h"
#include "device/tuning.h"
#include "msm/cuda_cost.h"

/* Longer pieces visit the buckets less often, and need more memory for sorting. */
#define MAX_PIECE ((size_t)1 << 23)
#define MIN_PIECE 64
/* Larger partitions have longer runs to read, and need more shared memory. */
#define PARTITION_ENTRIES ((size_t)16384)
#define MAX_PARTITION_BITS 11
#define MAX_BIN_BITS 12
/* Two threads for each are numbered in 32 bits. */
#define MAX_KEYS ((size_t)1 << 30)
/* Under this, overlapping an upload gains less than another round of launches costs. */
#define MIN_OVERLAPPED_PIECE ((size_t)1 << 17)
/* Two pieces are in flight when a request to yield comes. */
#define YIELDING_PIECE_NS 12e6
#define UPLOAD_BYTES_PER_NS 35.0

static size_t uploaded_bytes_per_term(const struct msm_conditions *conditions)
{
	return (conditions->job->points_on_device ? 0 : conditions->group->affine_size) +
	       (conditions->job->scalars_on_device ? 0 : GPUSCHED_SCALAR_SIZE);
}

size_t msm_next_piece(const struct msm_plan *plan, size_t last)
{
	return min_size((size_t)((double)last * plan->growth), plan->largest_piece);
}

size_t msm_most_parts(const struct msm_params *shape, size_t count)
{
	size_t entries = count * msm_rows(shape);

	return entries / shape->part_length + entries / shape->task_length;
}

size_t msm_affine_tasks(const struct card_properties *card, const struct group *group)
{
	size_t blocks = MSM_CURVE_BLOCKS(group->coordinate_size / group->degree);

	return (size_t)card->multiprocessors * blocks * MSM_CURVE_THREADS / group->degree;
}

static void *take(char *base, size_t *used, size_t size)
{
	size_t offset = *used;

	*used += round_up(size, 256);
	return base ? base + offset : NULL;
}

size_t msm_lay_out(const struct msm_conditions *conditions, const struct msm_plan *plan, void *base,
		   struct msm_params *params, struct msm_inputs *inputs)
{
	const struct msm_job *job = conditions->job;
	const struct group *group = conditions->group;
	size_t piece = plan->largest_piece;
	const struct msm_params *shape = &plan->shape;
	size_t entries = piece * msm_rows(shape);
	size_t tiles = div_round_up(piece, MSM_TILE) * msm_rows(shape);
	size_t runs = tiles * ((1u << shape->partition_bits) + 1);
	size_t slices = entries / MSM_SLICE_ENTRIES + entries / shape->staged_entries;
	size_t keys = msm_keys(shape);
	size_t used = 0;

	*params = *shape;
	memcpy(params->common, conditions->census.common, sizeof(params->common));
	params->totals = take(base, &used, sizeof(*params->totals));
	params->lengths = take(base, &used, keys * sizeof(uint32_t));
	params->starts = take(base, &used, keys * sizeof(uint32_t));
	params->order = take(base, &used, keys * sizeof(uint32_t));
	params->digits = take(base, &used, entries * sizeof(uint32_t));
	params->run_starts = take(base, &used, runs * sizeof(uint16_t));
	params->entries = take(base, &used, entries * sizeof(uint32_t));
	params->splits = take(base, &used, entries / shape->task_length * sizeof(*params->splits));
	params->slices = take(base, &used, slices * sizeof(*params->slices));
	params->head_lengths = take(base, &used, shape->most_heads * sizeof(uint32_t));
	params->head_x = take(base, &used, shape->most_heads * group->coordinate_size);
	params->head_y = take(base, &used, shape->most_heads * group->coordinate_size);
	params->prefixes = take(base, &used, shape->most_heads * group->coordinate_size);
	params->parts = take(base, &used, msm_most_parts(shape, piece) * group->xyzz_size);
	params->buckets = take(base, &used, keys * group->xyzz_size);
	params->bit_sums = take(base, &used, msm_bit_sums(shape) * group->xyzz_size);

	if (shape->halved)
		inputs->with_images = take(base, &used, 2 * piece * group->affine_size);
	for (int i = 0; i < (plan->first_piece < job->count ? 2 : 1); i++) {
		if (!job->points_on_device)
			inputs->points[i] = take(base, &used, piece * group->affine_size);
		if (!job->scalars_on_device)
			inputs->scalars[i] =
				take(base, &used, conditions->batch * piece * GPUSCHED_SCALAR_SIZE);
	}
	return used;
}

static void cut_into_pieces(const struct msm_conditions *conditions, size_t limit,
			    struct msm_plan *plan)
{
	size_t count = conditions->job->count;
	size_t uploaded = uploaded_bytes_per_term(conditions);

	plan->largest_piece = div_round_up(count, div_round_up(count, limit));
	plan->first_piece = plan->largest_piece;
	plan->growth = 1;
	if (!uploaded || conditions->batch > 1 || count < 2 * MIN_OVERLAPPED_PIECE)
		return;

	/* A piece is as long as can be uploaded while the one before it is summed. */
	double upload_ns = (double)uploaded / UPLOAD_BYTES_PER_NS;
	size_t first = div_round_up(count, tuned("GPUSCHED_MSM_FIRST_PIECE", 16));

	plan->growth = clamp(msm_term_ns(conditions, &plan->shape) * conditions->census.density /
				     upload_ns,
			     1, 4);
	plan->first_piece = min_size(max_size(first, MIN_OVERLAPPED_PIECE), plan->largest_piece);

	size_t piece = plan->first_piece;

	for (size_t done = piece; done < count; done += piece)
		piece = msm_next_piece(plan, piece);
	plan->largest_piece = piece;
}

/* Short enough that the longest task ends well before the whole piece does. */
static void choose_task_lengths(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	struct msm_params *shape = &plan->shape;
	double entries = (double)((plan->first_piece + plan->largest_piece) * msm_rows(shape)) / 2 *
			 clamp(conditions->census.density, 1.0 / 16, 1);
	double tasks = tuned("GPUSCHED_MSM_WAVES", 2) * msm_busy_tasks(conditions);

	shape->task_length = (uint32_t)clamp(entries / tasks, 4, MSM_MAX_TASK_LENGTH);
	/* Parts are all of one length, so it takes more of them to even out the last wave. */
	shape->part_length =
		(uint32_t)clamp(entries / tasks / tuned("GPUSCHED_MSM_PARTS", 4), 4, 96);
}

static void choose_partitions(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	struct msm_params *shape = &plan->shape;
	size_t entries = plan->largest_piece * shape->tables;
	/* Shared memory holds the entries, a counter for each bin, and under 4 KiB more. */
	size_t room = (conditions->card->max_shared_bytes - 4 * KIB) / sizeof(uint32_t) -
		      (1u << MAX_BIN_BITS);
	size_t target = tuned("GPUSCHED_MSM_PARTITION", min_size(PARTITION_ENTRIES, room * 7 / 8));
	unsigned int most = min_size(shape->bucket_bits, MAX_PARTITION_BITS);
	unsigned int bits = max_size(shape->bucket_bits, MAX_BIN_BITS) - MAX_BIN_BITS;

	/* A short sum gets smaller partitions, to have some for each multiprocessor. */
	while (bits < most && (entries >> bits > target ||
			       (entries >> bits > target / 8 &&
				shape->sets << bits < conditions->card->multiprocessors)))
		bits++;
	shape->partition_bits = bits;
	shape->staged_entries = min_size((entries >> bits) * 17 / 16 + 256, room);
}

static void choose_heads(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	struct msm_params *shape = &plan->shape;
	double tasks = (double)msm_affine_tasks(conditions->card, conditions->group);
	double entries =
		(double)(plan->largest_piece * msm_rows(shape)) * conditions->census.density;
	double break_even = msm_least_shared_inversion(conditions->group);
	double buckets = msm_buckets(shape);

	shape->least_column =
		(uint32_t)(tasks * tuned("GPUSCHED_MSM_COLUMN", (unsigned int)break_even));
	shape->most_heads = 0;
	if (buckets > 1.25 * shape->least_column && entries > 3 * buckets)
		shape->most_heads = round_up((size_t)buckets, 32);
}

static bool fit_pieces(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	size_t count = conditions->job->count;
	size_t limit = min_size(tuned("GPUSCHED_MSM_PIECE", MAX_PIECE),
				(PARTITION_ENTRIES << MAX_PARTITION_BITS) / plan->shape.tables);
	struct msm_params params;
	struct msm_inputs inputs;

	if (conditions->can_yield)
		limit = min_size(
			limit, (size_t)(YIELDING_PIECE_NS / msm_term_ns(conditions, &plan->shape)));
	if (conditions->batch > 1)
		limit = count;
	for (limit = max_size(limit, MIN_PIECE);; limit = plan->largest_piece / 2) {
		cut_into_pieces(conditions, limit, plan);
		choose_task_lengths(conditions, plan);
		choose_partitions(conditions, plan);
		choose_heads(conditions, plan);
		plan->memory = msm_lay_out(conditions, plan, NULL, &params, &inputs);
		if (plan->memory <= conditions->memory)
			return msm_keys(&plan->shape) <= MAX_KEYS;
		if (plan->largest_piece <= MIN_PIECE || conditions->batch > 1)
			return false;
	}
}

bool msm_complete_plan(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	struct msm_params *shape = &plan->shape;

	shape->montgomery = conditions->job->montgomery;
	shape->sums = conditions->batch;
	shape->has_common = conditions->census.has_common;
	shape->sets = shape->windows * shape->sums + shape->has_common;
	shape->bucket_bits = div_round_up(shape->span, shape->windows) - 1;
	shape->bucket_words = conditions->group->xyzz_size / 16;
	return fit_pieces(conditions, plan);
}
