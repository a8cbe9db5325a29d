/* SPDX-License-Identifier: MIT */
/*
 * The cost model. Times are in nanoseconds, and only their ratios matter. They
 * scale with the card's multiprocessors, which its bandwidth roughly follows.
 */
#ifndef MSM_CUDA_COST_H
#define MSM_CUDA_COST_H

#include <math.h>
#include "msm/cuda_plan.h"

double msm_estimate_ns(const struct msm_conditions *conditions, const struct msm_plan *plan);

/* For the additions of one term whose digits are not zero. */
double msm_term_ns(const struct msm_conditions *conditions, const struct msm_params *shape);

/* The keys that digits can reach. */
double msm_buckets(const struct msm_params *shape);

/* How many tasks keep the card's multipliers busy. */
double msm_busy_tasks(const struct msm_conditions *conditions);

/* How many affine additions a thread must make to pay for an inversion. */
double msm_least_shared_inversion(const struct group *group);

static inline double clamp(double value, double least, double most)
{
	return fmax(least, fmin(value, most));
}

#endif
