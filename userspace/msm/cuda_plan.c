// SPDX-License-Identifier: MIT
/*
 * The cost model. Times are in nanoseconds, and only their ratios matter. They
 * scale with the card's multiprocessors, which its bandwidth roughly follows.
 */
#include "msm/cuda_plan.h"

#include "common/error.h"
#include "common/util.h"
#include "device/tuning.h"

#define MIN_WINDOW_BITS 4
#define MAX_WINDOW_BITS 23

/* Longer pieces visit the buckets less often, and need more memory for sorting. */
#define MAX_PIECE ((size_t)1 << 23)
#define MIN_PIECE 64
/* Under this, overlapping an upload gains less than another round of launches costs. */
#define MIN_OVERLAPPED_PIECE ((size_t)1 << 17)
/* Two pieces are in flight when a request to yield comes. */
#define YIELDING_PIECE_NS 12e6

/* What one multiprocessor does in a nanosecond. */
#define PRODUCTS_PER_NS 56.0
#define BYTES_PER_NS 18.0
#define SORTED_ENTRIES_PER_NS 0.25
#define BUCKET_VISITS_PER_NS 0.1
/* Threads that keep a multiprocessor's multipliers busy. */
#define BUSY_THREADS 128

#define UPLOAD_BYTES_PER_NS 35.0
#define LAUNCH_NS 3000.0
/* A full addition over a mixed one. */
#define FULL_ADDITION 1.45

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

	return (group->degree == 1 ? 16 : 45) * limbs * limbs / PRODUCTS_PER_NS;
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

size_t msm_most_parts(size_t entries, unsigned int task_length)
{
	return 2 * (entries / task_length);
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
	size_t entries = round_up(piece, MSM_DIGITS_PER_THREAD) * plan->sets;
	size_t keys = (size_t)plan->sets << plan->bucket_bits;
	size_t parts = msm_most_parts(entries, plan->task_length);
	size_t used = 0;

	/* One fill clears the totals and the lengths, so they stay together. */
	params->totals = take(base, &used, sizeof(*params->totals));
	params->lengths = take(base, &used, keys * sizeof(uint32_t));
	params->ends = take(base, &used, keys * sizeof(uint32_t));
	params->order = take(base, &used, keys * sizeof(uint32_t));
	params->digits = take(base, &used, entries * sizeof(uint32_t));
	params->entries = take(base, &used, entries * sizeof(uint32_t));
	params->splits = take(base, &used, parts / 2 * sizeof(*params->splits));
	params->parts = take(base, &used, parts * group->xyzz_size);
	params->buckets = take(base, &used, keys * group->xyzz_size);
	params->bit_sums =
		take(base, &used, group->xyzz_size * plan->sets * (plan->bucket_bits + 1));

	for (int i = 0; i < (plan->first_piece < job->count ? 2 : 1); i++) {
		if (!job->points_on_device)
			inputs->points[i] = take(base, &used, piece * group->affine_size);
		if (!job->scalars_on_device)
			inputs->scalars[i] = take(base, &used, piece * GPUSCHED_SCALAR_SIZE);
	}
	return used;
}

static double term_ns(const struct msm_conditions *conditions, const struct msm_plan *plan)
{
	return plan->sets * addition_ns(conditions->group) / conditions->card->multiprocessors;
}

static void cut_into_pieces(const struct msm_conditions *conditions, size_t limit,
			    struct msm_plan *plan)
{
	size_t count = conditions->job->count;
	size_t uploaded = uploaded_bytes_per_term(conditions);

	plan->largest_piece = div_round_up(count, div_round_up(count, limit));
	plan->first_piece = plan->largest_piece;
	plan->growth = 1;
	if (!uploaded || count < 2 * MIN_OVERLAPPED_PIECE)
		return;

	/* A piece is as long as can be uploaded while the one before it is summed. */
	double upload_ns = (double)uploaded / UPLOAD_BYTES_PER_NS;
	size_t first = div_round_up(count, tuned("GPUSCHED_MSM_FIRST_PIECE", 16));

	plan->growth = clamp(term_ns(conditions, plan) * conditions->density / upload_ns, 1, 4);
	plan->first_piece = min_size(max_size(first, MIN_OVERLAPPED_PIECE), plan->largest_piece);

	size_t piece = plan->first_piece;

	for (size_t done = piece; done < count; done += piece)
		piece = msm_next_piece(plan, piece);
	plan->largest_piece = piece;
}

/* Short enough that the longest task ends well before the whole piece does. */
static unsigned int choose_task_length(const struct msm_conditions *conditions,
				       const struct msm_plan *plan)
{
	double entries = (double)(plan->first_piece + plan->largest_piece) / 2 * plan->sets *
			 clamp(conditions->density, 1.0 / 16, 1);
	double tasks = (double)tuned("GPUSCHED_MSM_WAVES", 4) * BUSY_THREADS *
		       conditions->card->multiprocessors / conditions->group->degree;

	return (unsigned int)clamp(entries / tasks, 4, MSM_MAX_TASK_LENGTH);
}

/* Completes a plan with its number of sets. Its memory is too much only if every piece's is. */
static void fit_plan(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	size_t limit = tuned("GPUSCHED_MSM_PIECE", MAX_PIECE);
	struct msm_params params;
	struct msm_inputs inputs;

	if (conditions->can_yield)
		limit = min_size(limit, (size_t)(YIELDING_PIECE_NS / term_ns(conditions, plan)));
	for (;; limit = plan->largest_piece / 2) {
		cut_into_pieces(conditions, limit, plan);
		plan->task_length = choose_task_length(conditions, plan);
		plan->memory = msm_lay_out(conditions, plan, NULL, &params, &inputs);
		if (plan->memory <= conditions->memory || plan->largest_piece <= MIN_PIECE)
			return;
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
	unsigned int narrow_sets = plan->sets * (plan->bucket_bits + 1) - group->scalar_field->bits;
	double set_size = (double)(1u << plan->bucket_bits);
	double keys = plan->sets * set_size;
	double buckets = keys - narrow_sets * set_size / 2;
	double pieces = count_pieces(plan, conditions->job->count);
	double entries = (double)conditions->job->count * plan->sets * conditions->density;
	double filled = smaller(buckets, entries);

	/* A bucket's first entry is a copy; each further task of it needs a full addition. */
	double parts = entries / plan->task_length;
	double additions = entries - filled + 2 * buckets * FULL_ADDITION +
			   (parts > buckets ? parts - buckets : 0) * FULL_ADDITION;
	double work = additions * addition_ns(group) + entries / SORTED_ENTRIES_PER_NS +
		      smaller(pieces * buckets, entries) / BUCKET_VISITS_PER_NS +
		      keys * (3.0 * (double)group->xyzz_size + 24 * pieces) / BYTES_PER_NS;
	double fold_step = FULL_ADDITION * addition_ns(group) * BUSY_THREADS / group->degree;

	return work / conditions->card->multiprocessors +
	       plan->bucket_bits * (fold_step + LAUNCH_NS) + pieces * 20 * LAUNCH_NS;
}

int msm_choose_plan(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	size_t bits = conditions->group->scalar_field->bits;
	size_t fewest = tuned("GPUSCHED_MSM_SETS", div_round_up(bits, MAX_WINDOW_BITS));
	size_t most = tuned("GPUSCHED_MSM_SETS", div_round_up(bits, MIN_WINDOW_BITS));
	size_t least_memory = SIZE_MAX;
	double best_ns = 0;

	for (size_t sets = fewest; sets <= most; sets++) {
		struct msm_plan candidate = { .sets = sets,
					      .bucket_bits = div_round_up(bits, sets) - 1 };

		fit_plan(conditions, &candidate);
		least_memory = min_size(least_memory, candidate.memory);
		if (candidate.memory > conditions->memory)
			continue;

		double ns = estimate_ns(conditions, &candidate);

		if (best_ns == 0 || ns < best_ns) {
			best_ns = ns;
			*plan = candidate;
		}
	}
	if (best_ns == 0)
		return fail(ENOMEM, "an MSM needs %zu bytes of device memory, and %zu are free",
			    least_memory, conditions->memory);
	return 0;
}
