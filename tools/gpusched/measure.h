/* SPDX-License-Identifier: MIT */
/* Times an MSM or an NTT on made-up inputs, and checks the result by other means. */
#ifndef CLI_MEASURE_H
#define CLI_MEASURE_H

#include <gpusched/curve.h>
#include <gpusched/runtime.h>

/* Where the inputs lie when the clock starts. */
enum placement {
	ON_HOST,
	BASES_RESIDENT, /* the points on the device, the scalars on the host */
	ON_DEVICE,
};

struct measurement {
	enum gpusched_curve curve;
	enum gpusched_group group; /* 0 for an NTT */
	unsigned int log_size;
	enum placement placement;
	unsigned int repeat;
	double milliseconds; /* out: the median, after a call that warms up */
	uint64_t result[GPUSCHED_MAX_POINT_SIZE / 8]; /* out: the sum, or the first value */
};

/* A wrong result is -EILSEQ. */
int measure_msm(struct gpusched_stream *stream, struct measurement *measurement);
int measure_ntt(struct gpusched_stream *stream, struct measurement *measurement);

/* For those two: @prepare runs before each call, outside its time. */
int measure_calls(struct measurement *measurement, int (*prepare)(void *), int (*call)(void *),
		  void *context);
int measure_upload(struct gpusched_stream *stream, const void *source, size_t size,
		   struct gpusched_buffer **buffer);
int measure_allocate(size_t size, void **memory);

#endif
