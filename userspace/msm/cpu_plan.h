/* SPDX-License-Identifier: MIT */
/* How the CPU cuts up an MSM, for its threads and within its memory. */
#ifndef MSM_CPU_PLAN_H
#define MSM_CPU_PLAN_H

#include "curve/group.h"

/* A task is one window of one slice of the terms. A worker does one task at a time. */
struct cpu_plan {
	size_t count;
	unsigned int windows;
	unsigned int slices;
	unsigned int workers;
	size_t batch_size;
	/* Scratch memory has the workers' buckets, then the tasks' sums, then the scalars. */
	size_t worker_bytes;
	size_t sums_offset;
	size_t scalars_offset;
	size_t bytes;
};

/* Plans up to @count terms. If nothing fits in @memory, the plan is the smallest there is. */
struct cpu_plan plan_cpu_msm(const struct group *group, size_t count, unsigned int threads,
			     size_t memory);

/* Windows share the scalar's bits evenly. */
static inline unsigned int window_start(const struct group *group, unsigned int windows,
					unsigned int window)
{
	return window * group->scalar_field->bits / windows;
}

#endif
