// SPDX-License-Identifier: MIT
/* A runtime's devices side by side: a thread for each, and how fast each is. */
#include "spread/devices.h"

#include <gpusched/sample.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "common/error.h"
#include "common/util.h"
#include "curve/group.h"

/* A longer probe is more like the real sum, and delays the first one more. */
#define PROBES_IN_PART 32
#define MIN_PROBE_TERMS ((size_t)1 << 9)
#define MAX_PROBE_TERMS ((size_t)1 << 20)
#define GROWTH_FOR_NEW_PROBE 8

struct errand {
	device_task *task;
	void *context;
	struct gpusched_stream *stream;
	pthread_t thread;
	bool has_thread;
	int error;
	char message[512];
};

static void *run_errand(void *context)
{
	struct errand *errand = context;

	errand->error = errand->task(errand->context, gpusched_stream_device(errand->stream),
				     errand->stream);
	if (errand->error)
		snprintf(errand->message, sizeof(errand->message), "%s", gpusched_last_error());
	return NULL;
}

/* The runtime's own threads may be fewer than its devices, and must not wait at its gate. */
int spread_run(const struct gpusched_spread *spread, device_task *task, void *context)
{
	struct errand errands[GPUSCHED_DEVICES_MAX];
	const unsigned int count = spread->count;

	for (unsigned int i = 0; i < count; i++) {
		errands[i] = (struct errand){ .task = task,
					      .context = context,
					      .stream = spread->streams[i] };
		errands[i].has_thread =
			i && !pthread_create(&errands[i].thread, NULL, run_errand, &errands[i]);
	}
	for (unsigned int i = 0; i < count; i++) {
		if (errands[i].has_thread)
			pthread_join(errands[i].thread, NULL);
		else
			run_errand(&errands[i]);
	}
	for (unsigned int i = 0; i < count; i++)
		if (errands[i].error)
			return fail(-errands[i].error, "device %u: %s", i, errands[i].message);
	return 0;
}

struct probe {
	struct gpusched_msm_args args;
	bool is_warm;
	double speeds[GPUSCHED_DEVICES_MAX];
};

static int run_probe(void *context, unsigned int device, struct gpusched_stream *stream)
{
	struct probe *probe = context;
	struct gpusched_msm_args args = probe->args;
	const uint64_t start = monotonic_ns();
	struct any_affine sum;
	int error;

	/* As in a real sum, each device reads points that no other has just read. */
	if (probe->is_warm)
		args.first_point = (device + 1) * args.count;
	error = gpusched_msm(stream, &args, &sum);
	probe->speeds[device] = 1 / (double)(monotonic_ns() - start + 1);
	return error;
}

/* Devices that share a card or a bus slow each other, so all are timed at once. */
static int time_devices(struct gpusched_spread *spread, struct probe *probe)
{
	int error = spread_run(spread, run_probe, probe);
	uint64_t yields = gpusched_runtime_yields(spread->runtime);

	probe->is_warm = true;
	if (!error)
		error = spread_run(spread, run_probe, probe);
	if (error || yields != gpusched_runtime_yields(spread->runtime))
		return error;
	for (unsigned int i = 0; i < spread->count; i++)
		spread->speeds[i] = probe->speeds[i];
	spread->probe_terms = probe->args.count;
	spread->probe_yields = yields;
	return 0;
}

int spread_measure(struct gpusched_spread *spread, const struct gpusched_points *points)
{
	const size_t terms =
		min_size(points->count / spread->count / PROBES_IN_PART, MAX_PROBE_TERMS);
	const struct gpusched_sample sample = { .size = sizeof(sample),
						.curve = points->curve,
						.count = terms };
	struct probe probe = {
		.args = { .size = sizeof(probe.args), .count = terms, .points = points },
	};
	void *scalars;
	int error;

	if (spread->probe_yields != gpusched_runtime_yields(spread->runtime))
		spread->probe_terms = 0;
	if (spread->speeds_given || spread->count == 1 || terms < MIN_PROBE_TERMS ||
	    terms < spread->probe_terms * GROWTH_FOR_NEW_PROBE)
		return 0;
	/* A witness's scalars are uneven, and would time the data and not the device. */
	scalars = malloc(terms * GPUSCHED_SCALAR_SIZE);
	if (!scalars)
		return fail(ENOMEM, "no host memory for %zu scalars to time the devices", terms);
	probe.args.scalars = scalars;
	error = gpusched_sample_scalars(spread->streams[0], &sample, scalars);
	if (!error)
		error = time_devices(spread, &probe);
	free(scalars);
	return error;
}

static double sum_of(const double *weights, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += weights[i];
	return sum;
}

struct parts spread_cut(const struct gpusched_spread *spread, const double *weights, size_t first,
			size_t count)
{
	const double total = sum_of(weights, spread->count);
	struct parts parts = { { first } };

	for (unsigned int i = 1; i <= spread->count; i++) {
		double before = sum_of(weights, i);

		parts.starts[i] = first + count;
		if (before < total)
			parts.starts[i] =
				first + min_size((size_t)(before / total * (double)count), count);
	}
	return parts;
}

double gpusched_spread_share(const struct gpusched_spread *spread, unsigned int device)
{
	if (!spread || device >= spread->count)
		return 0;
	return spread->speeds[device] / sum_of(spread->speeds, spread->count);
}

int gpusched_spread_set_speeds(struct gpusched_spread *spread, const double *speeds, size_t count)
{
	if (!spread || !speeds)
		return fail(EINVAL, "the %s NULL", spread ? "speeds are" : "spread is");
	if (count != spread->count)
		return fail(EINVAL, "there are %zu speeds for %u devices", count, spread->count);
	for (size_t i = 0; i < count; i++)
		if (!(speeds[i] >= 0))
			return fail(EINVAL, "device %zu's speed is %g", i, speeds[i]);
	if (!isnormal(sum_of(speeds, count)))
		return fail(EINVAL, "the speeds add up to %g", sum_of(speeds, count));
	for (size_t i = 0; i < count; i++)
		spread->speeds[i] = speeds[i];
	spread->speeds_given = true;
	return 0;
}

int gpusched_spread_open(struct gpusched_runtime *runtime, struct gpusched_spread **spread)
{
	struct gpusched_spread *made;

	if (!runtime || !spread)
		return fail(EINVAL, "the %s is NULL", runtime ? "place for the spread" : "runtime");
	*spread = NULL;
	made = calloc(1, sizeof(*made));
	if (!made)
		return fail(ENOMEM, "no host memory for a spread");
	made->runtime = runtime;
	for (; made->count < gpusched_runtime_devices(runtime); made->count++) {
		int error =
			gpusched_stream_create(runtime, made->count, &made->streams[made->count]);

		if (error) {
			gpusched_spread_close(made);
			return error;
		}
		made->speeds[made->count] = 1;
	}
	*spread = made;
	return 0;
}

void gpusched_spread_close(struct gpusched_spread *spread)
{
	if (!spread)
		return;
	for (unsigned int i = 0; i < spread->count; i++)
		gpusched_stream_free(spread->streams[i]);
	free(spread);
}
