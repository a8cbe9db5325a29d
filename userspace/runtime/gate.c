// SPDX-License-Identifier: MIT
/* Who is inside the runtime, and how they all stop so that one of them can yield. */
#include "runtime/state.h"

/* Enough to be inside every device at once, twice over. */
#define MAX_NESTING (2 * GPUSCHED_DEVICES_MAX)

struct frame {
	struct device *device;
	void *previous_context;
};

/* Frames past the last are only counted. */
static _Thread_local struct nesting {
	unsigned int depth;
	struct frame frames[MAX_NESTING];
} nesting;

static bool is_inside(const struct nesting *thread, const struct gpusched_runtime *runtime)
{
	for (size_t i = 0; i < min_size(thread->depth, MAX_NESTING); i++)
		if (thread->frames[i].device->runtime == runtime)
			return true;
	return false;
}

static void wait_until_open(struct gate *gate)
{
	while (gate->shut)
		pthread_cond_wait(&gate->changed, &gate->lock);
}

static void step_out(struct gate *gate)
{
	if (!--gate->inside && gate->shut)
		pthread_cond_broadcast(&gate->changed);
}

int device_bind(struct device *device)
{
	void *previous;

	return device->card->ops->bind(device->card, &previous);
}

/* Pushes a frame even when it fails. */
static int push_frame(struct nesting *thread, struct device *device, bool outermost)
{
	struct gate *gate = &device->runtime->gate;
	struct frame *frame;

	if (thread->depth++ >= MAX_NESTING)
		return fail(ELOOP, "calls into the runtime nest more than %d deep", MAX_NESTING);
	if (outermost) {
		pthread_mutex_lock(&gate->lock);
		wait_until_open(gate);
		gate->inside++;
		pthread_mutex_unlock(&gate->lock);
	}
	frame = &thread->frames[thread->depth - 1];
	frame->device = device;
	return device->card->ops->bind(device->card, &frame->previous_context);
}

int device_hold(struct device *device)
{
	struct nesting *thread = &nesting;

	return push_frame(thread, device, !is_inside(thread, device->runtime));
}

void device_leave(struct device *device)
{
	struct gate *gate = &device->runtime->gate;
	struct nesting *thread = &nesting;
	const struct frame *frame;

	if (--thread->depth >= MAX_NESTING)
		return;
	frame = &thread->frames[thread->depth];
	/* An outer frame's context may be gone, if a yield has moved its device since. */
	if (thread->depth && frame[-1].device->runtime == device->runtime) {
		device_bind(frame[-1].device);
		return;
	}
	device->card->ops->unbind(frame->previous_context);
	if (is_inside(thread, device->runtime))
		return;
	pthread_mutex_lock(&gate->lock);
	step_out(gate);
	pthread_mutex_unlock(&gate->lock);
}

/* The first thread to come shuts the gate and yields; the others wait for it. */
static int yield_together(struct gpusched_runtime *runtime)
{
	struct gate *gate = &runtime->gate;
	int err = 0;

	pthread_mutex_lock(&gate->lock);
	step_out(gate);
	if (!gate->shut) {
		gate->shut = true;
		while (gate->inside)
			pthread_cond_wait(&gate->changed, &gate->lock);
		pthread_mutex_unlock(&gate->lock);
		err = yield_alone(runtime);
		pthread_mutex_lock(&gate->lock);
		gate->shut = false;
		pthread_cond_broadcast(&gate->changed);
	}
	wait_until_open(gate);
	gate->inside++;
	pthread_mutex_unlock(&gate->lock);
	return err;
}

bool runtime_should_pause(struct gpusched_stream *stream)
{
	struct gpusched_runtime *runtime = runtime_of(stream);

	return runtime->cancelled || runtime->gate.shut || yield_is_wanted(runtime);
}

int runtime_pause(struct gpusched_stream *stream)
{
	struct gpusched_runtime *runtime = runtime_of(stream);
	int err = 0;

	if (!runtime->away && !runtime_should_pause(stream))
		return 0;
	/* If the thread that yielded came back without cards, the next one tries in its turn. */
	do {
		if (!runtime->cancelled)
			err = yield_together(runtime);
		if (runtime->cancelled)
			err = fail(ECANCELED, "the work was cancelled");
	} while (!err && runtime->away);
	return err ? err : device_bind(stream->device);
}

int runtime_enter(struct gpusched_stream *stream)
{
	struct nesting *thread = &nesting;
	bool outermost;
	int err;

	if (!stream)
		return fail(EINVAL, "the stream is NULL");
	outermost = !is_inside(thread, runtime_of(stream));
	err = push_frame(thread, stream->device, outermost);
	if (!err && outermost)
		err = runtime_pause(stream);
	if (err)
		device_leave(stream->device);
	return err;
}

void runtime_leave(struct gpusched_stream *stream)
{
	device_leave(stream->device);
}

bool runtime_can_yield(const struct gpusched_stream *stream)
{
	return runtime_of(stream)->can_yield;
}

void gpusched_runtime_cancel(struct gpusched_runtime *runtime)
{
	runtime->cancelled = true;
}

void gpusched_runtime_resume(struct gpusched_runtime *runtime)
{
	runtime->cancelled = false;
}
