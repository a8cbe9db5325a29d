// SPDX-License-Identifier: MIT
/* Tables of the bases' multiples, which let several windows share a set of buckets. */
#include "common/util.h"
#include "device/tuning.h"
#include "msm/cuda_plan.h"
#include "msm/cuda_steps.h"
#include "runtime/work.h"

/* Past this, a table's span is narrower than any window worth having. */
#define MAX_TABLES 32
/* Enough to fill the card, and short enough to pause after. */
#define POINTS_PER_MULTIPROCESSOR 4096

unsigned int cuda_msm_best_tables(struct gpusched_stream *stream, const struct msm_job *job,
				  size_t most)
{
	struct msm_job candidate = *job;
	struct msm_conditions conditions = {
		.job = &candidate,
		.group = curve_group(job->curve, job->group),
		.card = stream_card(stream),
		.batch = 1,
		.census.density = 1,
		.can_yield = runtime_can_yield(stream),
	};
	size_t table_size = job->count * conditions.group->affine_size;
	size_t available = scratch_available(stream);
	unsigned int best = 1;
	double best_ns = 0;

	/* An entry has 31 bits for its point, and all ones means none. */
	most = min_size(min_size(most, MAX_TABLES), (MSM_NEGATE - 1) / job->count);
	most = min_size(most, available / table_size);
	for (candidate.tables = 1; candidate.tables <= most; candidate.tables++) {
		struct msm_plan plan;

		conditions.memory =
			available - (candidate.tables > 1 ? candidate.tables * table_size : 0);
		/* More memory must buy at least a hundredth of the time. */
		if (msm_choose_plan(&conditions, &plan) ||
		    (best_ns > 0 && plan.nanoseconds > 0.99 * best_ns))
			continue;
		best = candidate.tables;
		best_ns = plan.nanoseconds;
	}
	return tuned("GPUSCHED_MSM_TABLES", best);
}

int cuda_msm_fill_tables(struct gpusched_stream *stream, const struct msm_job *job, size_t *done)
{
	const struct group *group = curve_group(job->curve, job->group);
	size_t piece = min_size((size_t)stream_card(stream)->multiprocessors *
					POINTS_PER_MULTIPROCESSOR / group->degree,
				max_size(scratch_available(stream) / group->xyzz_size, 1));
	struct msm_multiply_params params = { .doublings = msm_span(group, job->tables) };
	size_t total = job->count * (job->tables - 1);
	int error;

	piece = min_size(piece, job->count);
	error = scratch_alloc(stream, piece * group->xyzz_size, &params.scratch);
	if (error)
		return error;
	/* The tables are packed, so each point comes from the one job->count before it. */
	while (!error && *done < total && !runtime_should_pause(stream)) {
		params.count = min_size(piece, total - *done);
		params.source = (const char *)job->points + *done * group->affine_size;
		params.destination = (char *)params.source + job->count * group->affine_size;
		error = msm_multiply(stream, group, &params);
		if (!error)
			error = gpusched_stream_wait(stream);
		*done += params.count;
	}
	scratch_free(stream, params.scratch);
	return error;
}
