// SPDX-License-Identifier: MIT
/* Streams, and the work that goes straight into their queues. */
#include <stdlib.h>
#include "runtime/state.h"

int stream_open(struct device *device, struct gpusched_stream **stream)
{
	struct gpusched_runtime *runtime = device->runtime;
	struct gpusched_stream *self = calloc(1, sizeof(*self));
	int err;

	if (!self)
		return fail(ENOMEM, "out of host memory");
	self->device = device;
	STAILQ_INIT(&self->profile.starts);
	err = device_hold(device);
	if (!err)
		err = queue_open(&self->queue, device->card);
	if (err) {
		free(self);
	} else {
		pthread_mutex_lock(&runtime->registry);
		LIST_INSERT_HEAD(&runtime->streams, self, link);
		pthread_mutex_unlock(&runtime->registry);
		*stream = self;
	}
	device_leave(device);
	return err;
}

/* Leaves the side stream. A driver that fails the wait has ended the work too. */
void stream_close(struct gpusched_stream *stream)
{
	struct device *device = stream->device;
	struct gpusched_runtime *runtime = device->runtime;

	device_hold(device);
	queue_wait(&stream->queue);
	staging_release(stream);
	buffers_forget_stream(stream);
	pool_forget_queue(&device->pool, &stream->queue);
	for (unsigned int kind = 0; kind < HOST_KINDS; kind++)
		pool_forget_queue(&runtime->host_pools[kind], &stream->queue);
	pthread_mutex_lock(&runtime->registry);
	LIST_REMOVE(stream, link);
	pthread_mutex_unlock(&runtime->registry);

	profile_reset(&stream->profile);
	for (unsigned int mark = 0; mark < STREAM_MARKS; mark++)
		fence_clear(&stream->marks[mark]);
	fence_clear(&stream->handover);
	queue_close(&stream->queue);
	free(stream);
	device_leave(device);
}

static int check_device(const struct gpusched_runtime *runtime, unsigned int device)
{
	if (!runtime)
		return fail(EINVAL, "the runtime is NULL");
	if (device >= runtime->device_count)
		return fail(EINVAL, "there is no device %u: the runtime has %u", device,
			    runtime->device_count);
	return 0;
}

struct gpusched_stream *gpusched_runtime_stream(struct gpusched_runtime *runtime,
						unsigned int device)
{
	return check_device(runtime, device) ? NULL : runtime->devices[device].first_stream;
}

int gpusched_stream_create(struct gpusched_runtime *runtime, unsigned int device,
			   struct gpusched_stream **stream)
{
	int err = check_device(runtime, device);

	*stream = NULL;
	return err ? err : stream_open(&runtime->devices[device], stream);
}

void gpusched_stream_free(struct gpusched_stream *stream)
{
	while (stream && stream != stream->device->first_stream) {
		struct gpusched_stream *side = stream->side;

		stream_close(stream);
		stream = side;
	}
}

int gpusched_stream_wait(struct gpusched_stream *stream)
{
	int err;

	if (!stream)
		return fail(EINVAL, "the stream is NULL");
	device_hold(stream->device);
	err = queue_wait(&stream->queue);
	device_leave(stream->device);
	return err;
}

int device_wait(struct device *device)
{
	struct gpusched_stream *stream;
	int err = 0;

	pthread_mutex_lock(&device->runtime->registry);
	LIST_FOREACH(stream, &device->runtime->streams, link)
		if (stream->device == device && !err)
			err = queue_wait(&stream->queue);
	pthread_mutex_unlock(&device->runtime->registry);
	return err;
}

struct gpusched_runtime *gpusched_stream_runtime(const struct gpusched_stream *stream)
{
	return runtime_of(stream);
}

unsigned int gpusched_stream_device(const struct gpusched_stream *stream)
{
	return stream->device->index;
}

void *gpusched_stream_handle(const struct gpusched_stream *stream)
{
	return stream->queue.handle;
}

enum gpusched_backend stream_backend(const struct gpusched_stream *stream)
{
	return runtime_of(stream)->options.backend;
}

const struct card_properties *stream_card(const struct gpusched_stream *stream)
{
	return &stream->device->card->properties;
}

int stream_launch(struct gpusched_stream *stream, const struct launch *launch)
{
	return stream->queue.card->ops->launch(&stream->queue, launch);
}

int stream_copy(struct gpusched_stream *stream, void *destination, const void *source, size_t size)
{
	return size ? queue_copy(&stream->queue, WITHIN_DEVICE, destination, source, size) : 0;
}

int stream_zero(struct gpusched_stream *stream, void *destination, size_t size)
{
	return size ? stream->queue.card->ops->zero(&stream->queue, destination, size) : 0;
}

int stream_side(struct gpusched_stream *stream, struct gpusched_stream **side)
{
	int err = stream->side ? 0 : stream_open(stream->device, &stream->side);

	if (err)
		return err;
	stream->side->profile.running = stream->profile.running;
	*side = stream->side;
	return 0;
}

static int check_mark(unsigned int mark)
{
	return mark < STREAM_MARKS ? 0 : fail(EINVAL, "a stream has no mark %u", mark);
}

int stream_mark(struct gpusched_stream *stream, unsigned int mark)
{
	return check_mark(mark) ?: fence_record(&stream->marks[mark], &stream->queue);
}

int stream_follow(struct gpusched_stream *stream, struct gpusched_stream *other, unsigned int mark)
{
	return check_mark(mark) ?: queue_follow(&stream->queue, &other->marks[mark]);
}

int stream_wait_mark(struct gpusched_stream *stream, unsigned int mark)
{
	return check_mark(mark) ?: fence_wait(&stream->marks[mark]);
}

void stream_parallel(struct gpusched_stream *stream, size_t count,
		     void (*task)(void *context, size_t index), void *context)
{
	workers_run(runtime_of(stream)->workers, MAX_WORKERS, count, task, context);
}

unsigned int stream_threads(const struct gpusched_stream *stream)
{
	return workers_count(runtime_of(stream)->workers);
}
