// SPDX-License-Identifier: MIT
/*
 * Streams and events. Work runs as late as it may: when somebody waits for it.
 * So code that forgets to wait reads poison every time, and not once in a while.
 */
#include <stdlib.h>

#include "sim.h"

/* A destroyed stream keeps its memory, since events may still name it. */
struct CUstream_st {
	CUcontext context;
	bool destroyed;
	STAILQ_HEAD(, work) queue;
	uint64_t queued, done;
	CUstream next;
};

/* Reached once the stream has done this much work. */
struct place {
	CUstream stream;
	uint64_t position;
};

struct CUevent_st {
	CUcontext context;
	bool timed;
	unsigned int references;
	struct place place;
	uint64_t reached_ns;
};

struct record {
	struct work work;
	CUevent event;
};

struct wait {
	struct work work;
	struct place place;
};

static CUstream streams;

static void *zeroed(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

void *work_create(size_t size, CUresult (*run)(struct work *work))
{
	struct work *work = zeroed(size);

	work->run = run;
	return work;
}

static CUstream stream_create(void)
{
	CUstream stream = zeroed(sizeof(*stream));

	stream->context = current_context();
	STAILQ_INIT(&stream->queue);
	stream->next = streams;
	streams = stream;
	return stream;
}

static CUstream or_default(CUstream stream)
{
	CUcontext context = current_context();

	if (stream)
		return stream;
	if (!context->default_stream)
		context->default_stream = stream_create();
	return context->default_stream;
}

static struct place end_of(CUstream stream)
{
	return (struct place){ stream, stream->queued };
}

static CUresult reach(struct place place)
{
	CUstream stream = place.stream;

	while (stream && stream->done < place.position) {
		struct work *work = STAILQ_FIRST(&stream->queue);

		STAILQ_REMOVE_HEAD(&stream->queue, link);
		stream->context->fault = work->run(work) ?: stream->context->fault;
		stream->done++;
		free(work);
	}
	return stream ? stream->context->fault : CUDA_SUCCESS;
}

/* Each poll does one piece of work, so that a loop of polls ends. */
static CUresult poll_place(struct place place)
{
	if (!place.stream || place.stream->done >= place.position)
		return reach(place);
	place.position = place.stream->done + 1;
	return reach(place) ?: CUDA_ERROR_NOT_READY;
}

CUcontext stream_context(CUstream stream)
{
	return or_default(stream)->context;
}

CUresult stream_finish(CUstream stream)
{
	return reach(end_of(or_default(stream)));
}

void streams_finish_all(void)
{
	for (CUstream stream = streams; stream; stream = stream->next)
		stream_finish(stream);
}

CUresult stream_queue(CUstream stream, struct work *work)
{
	stream = or_default(stream);
	if (stream->destroyed) {
		free(work);
		return misuse(CUDA_ERROR_INVALID_HANDLE, "the stream was destroyed");
	}
	STAILQ_INSERT_TAIL(&stream->queue, work, link);
	stream->queued++;
	return settings.eager ? stream_finish(stream) : CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned int flags)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	if (flags != CU_STREAM_NON_BLOCKING)
		return misuse(CUDA_ERROR_INVALID_VALUE, "only non-blocking streams are simulated");
	*stream = stream_create();
	return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
	DRIVER_CALL(NEEDS_INIT);
	if (!stream || stream->destroyed)
		return misuse(CUDA_ERROR_INVALID_HANDLE, "no such stream");
	stream->destroyed = true;
	return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
	DRIVER_CALL(stream ? NEEDS_INIT : NEEDS_CONTEXT);
	return stream_finish(stream);
}

CUresult cuStreamQuery(CUstream stream)
{
	DRIVER_CALL(stream ? NEEDS_INIT : NEEDS_CONTEXT);
	return poll_place(end_of(or_default(stream)));
}

static CUresult run_wait(struct work *work)
{
	return reach(((struct wait *)work)->place);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned int flags)
{
	struct wait *wait;

	DRIVER_CALL(stream ? NEEDS_INIT : NEEDS_CONTEXT);
	if (!event || flags)
		return misuse(CUDA_ERROR_INVALID_HANDLE, "no event, or bad flags");
	wait = work_create(sizeof(*wait), run_wait);
	wait->place = event->place;
	return stream_queue(stream, &wait->work);
}

CUresult cuEventCreate(CUevent *event, unsigned int flags)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	*event = zeroed(sizeof(**event));
	(*event)->context = current_context();
	(*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
	(*event)->references = 1;
	return CUDA_SUCCESS;
}

static void event_put(CUevent event)
{
	if (!--event->references)
		free(event);
}

CUresult cuEventDestroy(CUevent event)
{
	DRIVER_CALL(NEEDS_INIT);
	if (!event)
		return misuse(CUDA_ERROR_INVALID_HANDLE, "no event");
	event_put(event);
	return CUDA_SUCCESS;
}

static CUresult run_record(struct work *work)
{
	CUevent event = ((struct record *)work)->event;

	event->reached_ns = monotonic_ns();
	event_put(event);
	return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
	struct record *record;

	DRIVER_CALL(stream ? NEEDS_INIT : NEEDS_CONTEXT);
	stream = or_default(stream);
	if (!event || event->context != stream->context || stream->destroyed)
		return misuse(CUDA_ERROR_INVALID_HANDLE,
			      "needs an event and a stream of one context");
	record = work_create(sizeof(*record), run_record);
	record->event = event;
	event->references++;
	event->place = (struct place){ stream, stream->queued + 1 };
	return stream_queue(stream, &record->work);
}

CUresult cuEventQuery(CUevent event)
{
	DRIVER_CALL(NEEDS_INIT);
	return event ? poll_place(event->place) : misuse(CUDA_ERROR_INVALID_HANDLE, "no event");
}

CUresult cuEventSynchronize(CUevent event)
{
	DRIVER_CALL(NEEDS_INIT);
	return event ? reach(event->place) : misuse(CUDA_ERROR_INVALID_HANDLE, "no event");
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
	DRIVER_CALL(NEEDS_INIT);
	if (!start->timed || !end->timed || !start->place.stream || !end->place.stream)
		return misuse(CUDA_ERROR_INVALID_HANDLE,
			      "an event is untimed, or was not recorded");
	if (start->place.stream->done < start->place.position ||
	    end->place.stream->done < end->place.position)
		return CUDA_ERROR_NOT_READY;
	*milliseconds = (float)(int64_t)(end->reached_ns - start->reached_ns) / 1e6f;
	return CUDA_SUCCESS;
}

/* Drivers keep the symbol that toolkits before 12.8 used, which has no suffix. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
__attribute__((alias("cuEventElapsedTime_v2"), visibility("default"))) CUresult
cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#endif
