// SPDX-License-Identifier: MIT
#include "msm/cuda_cost.h"

#include "common/util.h"

/* What one multiprocessor does in a nanosecond. */
#define PRODUCTS_PER_NS 50.0
#define BYTES_PER_NS 18.0
#define SORTED_ENTRIES_PER_NS 0.6
#define BUCKET_VISITS_PER_NS 0.1
/* Threads that keep a multiprocessor's multipliers busy. */
#define BUSY_THREADS 128

#define LAUNCH_NS 3000.0
/* A full addition over a mixed one. */
#define FULL_ADDITION 1.45
/* Likewise an affine one, with its traffic, and an inversion. */
#define AFFINE_ADDITION 0.68
#define INVERSION 4.5
/* What the host does for each bit of the span. */
#define HOST_BIT 20.0
/* A bucket's first entry costs nothing, and its second is cheaper. */
#define FREE_ENTRIES 1.4

/* One multiprocessor's time for a mixed addition, from its products of 32-bit limbs. */
static double addition_ns(const struct group *group)
{
	double limbs = 2.0 * group->base_field->limbs;

	return (group->degree == 1 ? 16 : 46) * limbs * limbs / PRODUCTS_PER_NS;
}

double msm_busy_tasks(const struct msm_conditions *conditions)
{
	return (double)BUSY_THREADS * conditions->card->multiprocessors / conditions->group->degree;
}

double msm_term_ns(const struct msm_conditions *conditions, const struct msm_params *shape)
{
	return (double)msm_rows(shape) * addition_ns(conditions->group) /
	       conditions->card->multiprocessors;
}

/* Those with a bit less than the others use half of their set. */
static unsigned int narrow_windows(const struct msm_params *shape)
{
	return shape->windows * (shape->bucket_bits + 1) - shape->span;
}

double msm_buckets(const struct msm_params *shape)
{
	return (double)msm_keys(shape) * (1 - 0.5 * narrow_windows(shape) / shape->windows);
}

/* An inversion's cost in mixed additions. G2's needs only one in the base field. */
static double inversion_cost(const struct group *group)
{
	return group->degree == 1 ? INVERSION : INVERSION / 1.6;
}

double msm_least_shared_inversion(const struct group *group)
{
	return inversion_cost(group) / (1 - AFFINE_ADDITION);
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

/* One after another, while the multiprocessor is busy. */
static double full_addition_ns(const struct group *group)
{
	return FULL_ADDITION * addition_ns(group) * BUSY_THREADS / group->degree;
}

/* For a piece of @terms. A warp takes as long for one bucket's parts as if it were full. */
static double merge_ns(const struct msm_conditions *conditions, const struct msm_params *shape,
		       double terms)
{
	const unsigned int windows[] = { shape->windows - narrow_windows(shape),
					 narrow_windows(shape) };
	double parts = 0, most = 0;

	for (int narrow = 0; narrow < 2; narrow++) {
		double buckets = ldexp(1, (int)shape->bucket_bits - narrow);
		double length = terms * shape->tables * conditions->census.density / buckets;
		/* Lengths lie within about two standard deviations of their mean. */
		double split =
			clamp(0.5 + (length - shape->task_length) / (4 * sqrt(length)), 0, 1);

		if (windows[narrow] && split > 0) {
			most = fmax(length, shape->task_length) / shape->part_length;
			parts += split * windows[narrow] * shape->sums * buckets * most;
		}
	}
	if (parts == 0)
		return 0;
	return (MSM_MERGE_WIDTH - 1) * log2(fmax(most, 2)) / log2(MSM_MERGE_WIDTH) *
	       full_addition_ns(conditions->group) * fmax(parts / msm_busy_tasks(conditions), 1);
}

double msm_estimate_ns(const struct msm_conditions *conditions, const struct msm_plan *plan)
{
	const struct group *group = conditions->group;
	const struct msm_params *shape = &plan->shape;
	double keys = (double)msm_keys(shape);
	double buckets = msm_buckets(shape);
	double terms = (double)conditions->job->count;
	double pieces = count_pieces(plan, conditions->job->count);
	double entries = terms * (double)msm_rows(shape) * conditions->census.density;
	double additions =
		entries - FREE_ENTRIES * fmin(buckets, entries / 2) + 2 * buckets * FULL_ADDITION;
	double tasks = (double)msm_affine_tasks(conditions->card, group);

	if (shape->most_heads)
		additions -= 0.9 * clamp(entries - 1.4 * pieces * buckets, 0, entries) *
			     (1 - AFFINE_ADDITION - inversion_cost(group) * tasks / buckets);

	double work = additions * addition_ns(group) + entries / SORTED_ENTRIES_PER_NS +
		      fmin(pieces * buckets, entries) / BUCKET_VISITS_PER_NS +
		      keys * (2.0 * (double)group->xyzz_size + 24 * pieces) / BYTES_PER_NS;

	/* Each point is read once and written twice. */
	if (shape->halved)
		work += 3 * terms * (double)group->affine_size / BYTES_PER_NS;
	return work / conditions->card->multiprocessors +
	       pieces * (20 * LAUNCH_NS + merge_ns(conditions, shape, terms / pieces)) +
	       shape->bucket_bits * (full_addition_ns(group) + LAUNCH_NS) +
	       shape->span * HOST_BIT * addition_ns(group);
}
