/* SPDX-License-Identifier: MIT */
/* What gpusched_msm() asks of each kind of device. */
#ifndef MSM_BACKEND_H
#define MSM_BACKEND_H

#include <gpusched/msm.h>

/* Checked terms, at least one. The addresses hold until the runtime next pauses. */
struct msm_job {
	enum gpusched_curve curve;
	enum gpusched_group group;
	size_t count;
	const void *points;
	size_t point_stride; /* never 0; points on a device are packed */
	const void *scalars;
	bool points_on_device;
	bool scalars_on_device;
	bool montgomery;
};

/*
 * Each sums the first @done terms into the affine point @sum. That is all of
 * them, unless runtime_should_pause() said to stop early. They hold no device
 * memory on return.
 */
int cpu_msm(struct gpusched_stream *stream, const struct msm_job *job, void *sum, size_t *done);
int cuda_msm(struct gpusched_stream *stream, const struct msm_job *job, void *sum, size_t *done);

#endif
