/* SPDX-License-Identifier: MIT */
/* Where a stream's time goes, phase by phase, on the device's own clock. */
#ifndef GPUSCHED_PROFILE_H
#define GPUSCHED_PROFILE_H

#include <gpusched/runtime.h>

/**
 * struct gpusched_phase_time - all the time spent under one name
 * @name: such as "sort"; a constant of the library
 * @milliseconds: in all; uploads overlap the other phases
 */
struct gpusched_phase_time {
	const char *name;
	double milliseconds;
};

/**
 * gpusched_profile_start() - time a stream's phases from now on, at a few microseconds each
 * @stream: the stream
 */
GPUSCHED_API void gpusched_profile_start(struct gpusched_stream *stream);

/**
 * gpusched_profile_stop() - wait for a stream, stop timing it, and read the times
 * @stream: the stream
 * @phases: receives them, in the order of their first start
 * @capacity: room in @phases
 * @count: receives how many were written
 *
 * Return: 0; -ENOSPC if more phases ran than fit; -ENOMEM; or -EIO from the driver.
 */
GPUSCHED_API int gpusched_profile_stop(struct gpusched_stream *stream,
				       struct gpusched_phase_time *phases, size_t capacity,
				       size_t *count);

#endif
