// SPDX-License-Identifier: MIT
/* A profile is a list of timed fences, each of which ends one phase and starts the next. */
#include <gpusched/profile.h>
#include <stdlib.h>
#include <string.h>
#include "runtime/state.h"

struct phase_start {
	STAILQ_ENTRY(phase_start) link;
	const char *name;
	struct fence fence;
};

struct totals {
	struct gpusched_phase_time *phases;
	size_t capacity;
	size_t count;
};

void profile_reset(struct profile *profile)
{
	struct phase_start *start = STAILQ_FIRST(&profile->starts), *next;

	for (; start; start = next) {
		next = STAILQ_NEXT(start, link);
		fence_clear(&start->fence);
		free(start);
	}
	STAILQ_INIT(&profile->starts);
	profile->running = false;
	profile->err = 0;
}

void stream_phase(struct gpusched_stream *stream, const char *phase)
{
	struct profile *profile = &stream->profile;
	struct phase_start *start;

	if (!profile->running || profile->err)
		return;
	start = calloc(1, sizeof(*start));
	if (!start) {
		profile->err = -ENOMEM;
		return;
	}
	start->name = phase;
	start->fence.timed = true;
	STAILQ_INSERT_TAIL(&profile->starts, start, link);
	profile->err = fence_record(&start->fence, &stream->queue);
}

void gpusched_profile_start(struct gpusched_stream *stream)
{
	struct device *device = stream->device;

	device_hold(device);
	for (; stream; stream = stream->side) {
		profile_reset(&stream->profile);
		stream->profile.running = true;
	}
	device_leave(device);
}

static int add_time(struct totals *totals, const char *name, double milliseconds)
{
	size_t i = 0;

	while (i < totals->count && strcmp(totals->phases[i].name, name) != 0)
		i++;
	if (i == totals->capacity)
		return fail(ENOSPC, "more than %zu phases ran", totals->capacity);
	if (i == totals->count)
		totals->phases[totals->count++] = (struct gpusched_phase_time){ .name = name };
	totals->phases[i].milliseconds += milliseconds;
	return 0;
}

static int add_stream(struct totals *totals, struct gpusched_stream *stream)
{
	struct phase_start *start;
	int err;

	stream_phase(stream, NULL);
	if (stream->profile.err)
		return fail(-stream->profile.err, "the start of a phase could not be recorded");
	err = queue_wait(&stream->queue);
	STAILQ_FOREACH(start, &stream->profile.starts, link) {
		struct phase_start *end = STAILQ_NEXT(start, link);
		struct card *card = start->fence.card;
		double milliseconds;

		/* The times on a card that a yield has left are gone. */
		if (err || !start->name || !end || !card || card != end->fence.card)
			continue;
		err = card->ops->fence_elapsed(&start->fence, &end->fence, &milliseconds);
		if (!err)
			err = add_time(totals, start->name, milliseconds);
	}
	return err;
}

int gpusched_profile_stop(struct gpusched_stream *stream, struct gpusched_phase_time *phases,
			  size_t capacity, size_t *count)
{
	struct totals totals = { .phases = phases, .capacity = capacity };
	struct device *device = stream->device;
	int err = 0;

	device_hold(device);
	for (; stream; stream = stream->side) {
		if (!err && stream->queue.card)
			err = add_stream(&totals, stream);
		profile_reset(&stream->profile);
	}
	device_leave(device);
	*count = totals.count;
	return err;
}
