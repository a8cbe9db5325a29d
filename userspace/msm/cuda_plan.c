// SPDX-License-Identifier: MIT
/*
 * The cost model. Times are in nanoseconds, and only their ratios matter. They
 * scale with the card's multiprocessors, which its bandwidth roughly follows.
 */
#include "msm/cuda_plan.h"

#include <string.h>
#include "common/error.h"
#include "common/util.h"
#include "device/tuning.h"

#define MIN_WINDOW_BITS 4
#define MAX_WINDOW_BITS 23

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

/* What one multiprocessor does in a nanosecond. */
#define PRODUCTS_PER_NS 50.0
#define BYTES_PER_NS 18.0
#define SORTED_ENTRIES_PER_NS 0.6
#define BUCKET_VISITS_PER_NS 0.1
/* Threads that keep a multiprocessor's multipliers busy. */
#define BUSY_THREADS 128

#define UPLOAD_BYTES_PER_NS 35.0
#define LAUNCH_NS 3000.0
/* A full addition over a mixed one. */
#define FULL_ADDITION 1.45
/* Likewise an affine one, with its traffic, and an inversion. */
#define AFFINE_ADDITION 0.7
#define INVERSION 5.0
/* What the host does for each bit of the span. */
#define HOST_BIT 20.0
/* A bucket's first entry costs nothing, and its second is cheaper. */
#define FREE_ENTRIES 1.4

static double smaller(double a, double b)
{
	return a < b ? a : b;
}

static double clamp(double value, double least, double most)
{
	return value < least ? least : smaller(value, most);
}

/* One multiprocessor's time for a mixed addition, from its products of 32-bit limbs. */
static double addition_ns(const struct group *group)
{
	double limbs = 2.0 * group->base_field->limbs;

	return (group->degree == 1 ? 16 : 52) * limbs * limbs / PRODUCTS_PER_NS;
}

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

static double term_ns(const struct msm_conditions *conditions, const struct msm_plan *plan)
{
	return (double)msm_rows(&plan->shape) * addition_ns(conditions->group) /
	       conditions->card->multiprocessors;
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

	plan->growth =
		clamp(term_ns(conditions, plan) * conditions->census.density / upload_ns, 1, 4);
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
	double tasks = (double)tuned("GPUSCHED_MSM_WAVES", 2) * BUSY_THREADS *
		       conditions->card->multiprocessors / conditions->group->degree;

	shape->task_length = (uint32_t)clamp(entries / tasks, tuned("GPUSCHED_MSM_TASK", 4),
					     MSM_MAX_TASK_LENGTH);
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

static double count_buckets(const struct msm_params *shape)
{
	unsigned int narrow_windows = shape->windows * (shape->bucket_bits + 1) - shape->span;

	return (double)msm_keys(shape) * (1 - 0.5 * narrow_windows / shape->windows);
}

/* An inversion's cost in mixed additions. G2's needs only one in the base field. */
static double inversion_cost(const struct group *group)
{
	return group->degree == 1 ? INVERSION : INVERSION / 1.6;
}

static void choose_heads(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	struct msm_params *shape = &plan->shape;
	double tasks = (double)msm_affine_tasks(conditions->card, conditions->group);
	double entries =
		(double)(plan->largest_piece * msm_rows(shape)) * conditions->census.density;
	double break_even = inversion_cost(conditions->group) / (1 - AFFINE_ADDITION);
	double buckets = count_buckets(shape);

	shape->least_column =
		(uint32_t)(tasks * tuned("GPUSCHED_MSM_COLUMN", (unsigned int)break_even));
	shape->most_heads = 0;
	if (buckets > 1.25 * shape->least_column && entries > 3 * buckets)
		shape->most_heads = round_up((size_t)buckets, 32);
}

/* Completes a plan whose windows are chosen. Returns whether it fits. */
static bool fit_plan(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	size_t count = conditions->job->count;
	size_t limit = min_size(tuned("GPUSCHED_MSM_PIECE", MAX_PIECE),
				(PARTITION_ENTRIES << MAX_PARTITION_BITS) / plan->shape.tables);
	struct msm_params params;
	struct msm_inputs inputs;

	if (conditions->can_yield)
		limit = min_size(limit, (size_t)(YIELDING_PIECE_NS / term_ns(conditions, plan)));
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

static double count_pieces(const struct msm_plan *plan, size_t count)
{
	size_t piece = plan->first_piece;
	size_t pieces = 0;

	for (; count > piece && msm_next_piece(plan, piece) > piece; pieces++) {
		count -= piece;
		piece = msm_next_piece(plan, piece);
	}
	return (double)(pieces + div_round_up(count, piece));
}

static double estimate_ns(const struct msm_conditions *conditions, const struct msm_plan *plan)
{
	const struct group *group = conditions->group;
	const struct msm_params *shape = &plan->shape;
	double keys = (double)msm_keys(shape);
	double buckets = count_buckets(shape);
	double pieces = count_pieces(plan, conditions->job->count);
	double entries =
		(double)(conditions->job->count * msm_rows(shape)) * conditions->census.density;

	bool split = entries / pieces / buckets * 1.5 > shape->task_length;
	double merges = split ? entries / shape->part_length : 0;
	double additions = entries - FREE_ENTRIES * smaller(buckets, entries / 2) +
			   (2 * buckets + merges) * FULL_ADDITION;
	double tasks = (double)msm_affine_tasks(conditions->card, group);

	if (shape->most_heads)
		additions -= 0.9 * clamp(entries - 1.4 * pieces * buckets, 0, entries) *
			     (1 - AFFINE_ADDITION - inversion_cost(group) * tasks / buckets);

	double work = additions * addition_ns(group) + entries / SORTED_ENTRIES_PER_NS +
		      smaller(pieces * buckets, entries) / BUCKET_VISITS_PER_NS +
		      keys * (2.0 * (double)group->xyzz_size + 24 * pieces) / BYTES_PER_NS;
	double images = shape->halved ? (double)conditions->job->count : 0;
	double fold_step = FULL_ADDITION * addition_ns(group) * BUSY_THREADS / group->degree;

	work += images * 3 * (double)group->affine_size / BYTES_PER_NS;
	return work / conditions->card->multiprocessors +
	       shape->bucket_bits * (fold_step + LAUNCH_NS) + pieces * 20 * LAUNCH_NS +
	       shape->span * HOST_BIT * addition_ns(group);
}

static struct msm_params make_shape(const struct msm_conditions *conditions, bool halved,
				    size_t windows)
{
	const struct msm_job *job = conditions->job;
	unsigned int tables = halved ? 2 : job->tables;
	unsigned int span = msm_span(conditions->group, tables);

	return (struct msm_params){
		.montgomery = job->montgomery,
		.halved = halved,
		.tables = tables,
		.table_stride = job->table_stride,
		.span = span,
		.windows = windows,
		.sums = conditions->batch,
		.has_common = conditions->census.has_common,
		.sets = windows * conditions->batch + conditions->census.has_common,
		.bucket_bits = div_round_up(span, windows) - 1,
		.bucket_words = conditions->group->xyzz_size / 16,
	};
}

/* Replaces @best, whose time is 0 at first, with any quicker plan. Returns the least memory. */
static size_t try_windows(const struct msm_conditions *conditions, bool halved,
			  struct msm_plan *best)
{
	unsigned int span = make_shape(conditions, halved, 1).span;
	size_t fewest = tuned("GPUSCHED_MSM_WINDOWS", div_round_up(span, MAX_WINDOW_BITS));
	size_t most = tuned("GPUSCHED_MSM_WINDOWS", div_round_up(span, MIN_WINDOW_BITS));
	size_t least_memory = SIZE_MAX;

	if (tuned("GPUSCHED_MSM_HALVED", halved) != halved)
		return least_memory;
	for (size_t windows = fewest; windows <= most; windows++) {
		struct msm_plan candidate = { .shape = make_shape(conditions, halved, windows) };
		bool fits = fit_plan(conditions, &candidate);

		least_memory = min_size(least_memory, candidate.memory);
		if (!fits)
			continue;
		candidate.nanoseconds = estimate_ns(conditions, &candidate);
		if (best->nanoseconds == 0 || candidate.nanoseconds < best->nanoseconds)
			*best = candidate;
	}
	return least_memory;
}

int msm_choose_plan(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	size_t least_memory;

	plan->nanoseconds = 0;
	least_memory = try_windows(conditions, false, plan);
	if (conditions->job->tables == 1)
		least_memory = min_size(least_memory, try_windows(conditions, true, plan));
	if (plan->nanoseconds == 0)
		return fail(ENOMEM, "an MSM needs %zu bytes of device memory, and %zu are free",
			    least_memory, conditions->memory);
	return 0;
}
