// SPDX-License-Identifier: MIT
/* Events. A yield waits for all work, so one whose card has gone has passed. */
#include <stdlib.h>
#include "runtime/state.h"

int gpusched_event_create(struct gpusched_runtime *runtime, struct gpusched_event **event)
{
	*event = NULL;
	if (!runtime)
		return fail(EINVAL, "the runtime is NULL");
	*event = calloc(1, sizeof(**event));
	if (!*event)
		return fail(ENOMEM, "out of host memory");
	(*event)->runtime = runtime;
	pthread_mutex_lock(&runtime->registry);
	LIST_INSERT_HEAD(&runtime->events, *event, link);
	pthread_mutex_unlock(&runtime->registry);
	return 0;
}

void gpusched_event_free(struct gpusched_event *event)
{
	struct gpusched_runtime *runtime;

	if (!event)
		return;
	runtime = event->runtime;
	device_hold(runtime->devices);
	fence_clear(&event->fence);
	device_leave(runtime->devices);
	pthread_mutex_lock(&runtime->registry);
	LIST_REMOVE(event, link);
	pthread_mutex_unlock(&runtime->registry);
	free(event);
}

static int enter_with(struct gpusched_stream *stream, const struct gpusched_event *event)
{
	if (!event)
		return fail(EINVAL, "the event is NULL");
	if (stream && event->runtime != runtime_of(stream))
		return fail(EINVAL, "the event belongs to another runtime");
	return runtime_enter(stream);
}

int gpusched_event_record(struct gpusched_event *event, struct gpusched_stream *stream)
{
	int err = enter_with(stream, event);

	if (err)
		return err;
	err = fence_record(&event->fence, &stream->queue);
	runtime_leave(stream);
	return err;
}

int gpusched_stream_follow(struct gpusched_stream *stream, struct gpusched_event *event)
{
	int err = enter_with(stream, event);

	if (err)
		return err;
	err = queue_follow(&stream->queue, &event->fence);
	runtime_leave(stream);
	return err;
}

static int ask(struct gpusched_event *event, int (*question)(struct fence *fence))
{
	int answer;

	if (!event)
		return fail(EINVAL, "the event is NULL");
	device_hold(event->runtime->devices);
	answer = question(&event->fence);
	device_leave(event->runtime->devices);
	return answer;
}

int gpusched_event_poll(struct gpusched_event *event)
{
	int passed = ask(event, fence_poll);

	if (!passed)
		return fail(EAGAIN, "the event has not passed");
	return passed < 0 ? passed : 0;
}

int gpusched_event_wait(struct gpusched_event *event)
{
	return ask(event, fence_wait);
}
