// SPDX-License-Identifier: MIT
#include "msm/cpu_plan.h"

#include "common/util.h"
#include "msm/buckets.h"

/* Wider windows save few additions, and their buckets fall out of the cache. */
#define MAX_WINDOW_BITS 17
#define MIN_WINDOW_BITS 2

/* Longer pieces take more memory for scalars, and gain under 2%. */
#define MAX_PIECE_TERMS ((size_t)1 << 22)

/* A larger batch spreads its inversion thinner, until it outgrows the L2 cache. */
#define MAX_BATCH_SIZE 1024
#define MIN_BATCH_SIZE 16

static void lay_out(const struct group *group, struct cpu_plan *plan, unsigned int threads,
		    size_t memory)
{
	size_t tasks = (size_t)plan->windows * plan->slices;
	size_t widest = div_round_up(group->scalar_field->bits, plan->windows);
	size_t shared = tasks * group->xyzz_size + plan->count * GPUSCHED_SCALAR_SIZE;
	size_t room = memory > shared ? memory - shared : 0;

	plan->worker_bytes = buckets_size(group, widest - 1, plan->batch_size);
	plan->workers = max_size(min_size(min_size(threads, tasks), room / plan->worker_bytes), 1);
	plan->sums_offset = plan->workers * plan->worker_bytes;
	plan->scalars_offset = plan->sums_offset + tasks * group->xyzz_size;
	plan->bytes = plan->sums_offset + shared;
}

/* Affine additions on the busiest worker, and then to gather the tasks' sums. */
static size_t cost(const struct group *group, const struct cpu_plan *plan)
{
	unsigned int bits = group->scalar_field->bits, narrow = bits / plan->windows;
	unsigned int wide_windows = bits % plan->windows;
	size_t tasks = (size_t)plan->windows * plan->slices;
	size_t overhead = wide_windows * buckets_overhead(narrow) +
			  (plan->windows - wide_windows) * buckets_overhead(narrow - 1);
	size_t task = div_round_up(plan->count, plan->slices) + overhead / plan->windows;

	return div_round_up(tasks, plan->workers) * task + 2 * tasks;
}

static bool is_better(const struct group *group, const struct cpu_plan *plan,
		      const struct cpu_plan *other, size_t memory)
{
	if (plan->bytes > memory || other->bytes > memory)
		return plan->bytes < other->bytes;
	return cost(group, plan) < cost(group, other);
}

/* Scalars get at most half of the memory, and batches about a quarter. */
struct cpu_plan plan_cpu_msm(const struct group *group, size_t count, unsigned int threads,
			     size_t memory)
{
	const unsigned int bits = group->scalar_field->bits;
	struct cpu_plan plan = { 0 }, best = { .bytes = SIZE_MAX };
	size_t most = min_size(MAX_PIECE_TERMS, max_size(memory / 2 / GPUSCHED_SCALAR_SIZE, 1));

	plan.count = div_round_up(count, div_round_up(count, most));
	plan.batch_size = min_size(memory / threads / (16 * group->affine_size), plan.count);
	plan.batch_size = min_size(max_size(plan.batch_size, MIN_BATCH_SIZE), MAX_BATCH_SIZE);
	for (unsigned int width = MIN_WINDOW_BITS; width <= MAX_WINDOW_BITS; width++) {
		unsigned int fewest = div_round_up(bits, width);

		/* One window more may divide better among the threads. */
		for (plan.windows = fewest; plan.windows <= fewest + 1; plan.windows++) {
			for (plan.slices = 1; plan.slices <= threads; plan.slices++) {
				lay_out(group, &plan, threads, memory);
				if (is_better(group, &plan, &best, memory))
					best = plan;
			}
		}
	}
	return best;
}
