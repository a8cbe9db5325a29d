// SPDX-License-Identifier: MIT
/* The search for an MSM's quickest plan, over the ways to cut its scalars. */
#include "common/error.h"
#include "common/util.h"
#include "device/tuning.h"
#include "msm/cuda_cost.h"

#define MIN_WINDOW_BITS 4
#define MAX_WINDOW_BITS 23
#define MEMORY_FOR_ANY_SUM (4 * GIB)

struct search {
	const struct msm_conditions *conditions;
	struct msm_plan *best; /* its time is 0 until one fits */
	size_t least_memory;
};

static void try_shape(struct search *search, const struct msm_params *shape)
{
	struct msm_plan candidate = { .shape = *shape };
	bool fits = msm_complete_plan(search->conditions, &candidate);

	search->least_memory = min_size(search->least_memory, candidate.memory);
	if (!fits)
		return;
	candidate.nanoseconds = msm_estimate_ns(search->conditions, &candidate);
	if (search->best->nanoseconds == 0 || candidate.nanoseconds < search->best->nanoseconds)
		*search->best = candidate;
}

/* Of each width, only the fewest windows that cover the span. */
static void try_windows(struct search *search, struct msm_params shape)
{
	/* More buckets than entries never pay, and a short sum would notice the search. */
	double entries = (double)search->conditions->job->count * shape.tables;
	size_t widest = (size_t)clamp(log2(entries) + 1, MIN_WINDOW_BITS, MAX_WINDOW_BITS);

	if (tuned("GPUSCHED_MSM_HALVED", shape.halved) != shape.halved)
		return;
	for (size_t width = widest; width >= MIN_WINDOW_BITS; width--) {
		unsigned int windows =
			tuned("GPUSCHED_MSM_WINDOWS", div_round_up(shape.span, width));

		if (windows == shape.windows)
			continue;
		shape.windows = windows;
		try_shape(search, &shape);
	}
}

struct msm_params msm_table_shape(const struct msm_conditions *conditions, unsigned int step)
{
	const struct msm_job *job = conditions->job;

	if (step >= job->tables)
		return (struct msm_params){ .tables = 1, .span = msm_span(conditions->group, 1) };
	return (struct msm_params){
		.tables = div_round_up(job->tables, step),
		.table_stride = job->table_stride * step,
		.span = msm_span(conditions->group, job->tables) * step,
	};
}

struct msm_params msm_halved_shape(const struct group *group)
{
	return (struct msm_params){ .halved = true, .tables = 2, .span = msm_span(group, 2) };
}

/* More would gain about a hundredth of the time, and the pool would keep it from others. */
static size_t useful_memory(const struct msm_conditions *conditions)
{
	size_t term_size = conditions->group->affine_size + GPUSCHED_SCALAR_SIZE;

	return max_size(2 * conditions->job->count * term_size, MEMORY_FOR_ANY_SUM);
}

int msm_choose_plan(const struct msm_conditions *conditions, struct msm_plan *plan)
{
	struct msm_conditions bounded = *conditions;
	struct search search = { &bounded, plan, SIZE_MAX };

	bounded.memory = min_size(conditions->memory, useful_memory(conditions));
	plan->nanoseconds = 0;
	/* Tables suit uniform scalars for all the points. Other sums may do better with fewer. */
	for (unsigned int step = 1; step < 2 * conditions->job->tables; step *= 2)
		try_windows(&search, msm_table_shape(conditions, step));
	try_windows(&search, msm_halved_shape(conditions->group));
	if (plan->nanoseconds == 0)
		return fail(ENOMEM, "an MSM needs %zu bytes of device memory, and %zu are free",
			    search.least_memory, conditions->memory);
	return 0;
}
