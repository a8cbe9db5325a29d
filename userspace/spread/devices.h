/* SPDX-License-Identifier: MIT */
#ifndef SPREAD_DEVICES_H
#define SPREAD_DEVICES_H

#include <gpusched/spread.h>

struct gpusched_spread {
	struct gpusched_runtime *runtime;
	unsigned int count;
	struct gpusched_stream *streams[GPUSCHED_DEVICES_MAX];
	double speeds[GPUSCHED_DEVICES_MAX];
	bool speeds_given;
	/* Of the last measurement: a device's terms, and the runtime's yields until then. */
	size_t probe_terms;
	uint64_t probe_yields;
};

/* Device d has the indices from starts[d] up to starts[d + 1]. */
struct parts {
	size_t starts[GPUSCHED_DEVICES_MAX + 1];
};

typedef int device_task(void *context, unsigned int device, struct gpusched_stream *stream);

/* Runs @task for all devices at once, and gives the error of the first that failed. */
int spread_run(const struct gpusched_spread *spread, device_task *task, void *context);

/* Times the devices on some of checked @points, if that could improve on what is known. */
int spread_measure(struct gpusched_spread *spread, const struct gpusched_points *points);

/* Cuts @count indices from @first in proportion to a weight for each device. */
struct parts spread_cut(const struct gpusched_spread *spread, const double *weights, size_t first,
			size_t count);

#endif
