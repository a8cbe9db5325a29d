/* SPDX-License-Identifier: MIT */
/* Pooled memory, asynchronous copies and events. */
#ifndef GPUSCHED_MEMORY_H
#define GPUSCHED_MEMORY_H

#include <gpusched/runtime.h>

/**
 * enum gpusched_memory_kind - a runtime has one pool of each host kind, and one for each device
 * @GPUSCHED_MEMORY_HOST: ordinary memory, capped at the size of RAM
 * @GPUSCHED_MEMORY_LOCKED: the same, but never swapped out; RLIMIT_MEMLOCK applies
 * @GPUSCHED_MEMORY_PINNED: host memory that the cards copy by DMA, capped at half of RAM
 * @GPUSCHED_MEMORY_DEVICE: on the stream's device, capped at its part of the budget
 */
enum gpusched_memory_kind {
	GPUSCHED_MEMORY_HOST,
	GPUSCHED_MEMORY_LOCKED,
	GPUSCHED_MEMORY_PINNED,
	GPUSCHED_MEMORY_DEVICE,
};

/**
 * gpusched_memory_alloc() - allocate memory, aligned to 256 bytes
 * @stream: device memory is ready for work on this stream, or that follows it
 * @kind: which pool
 * @size: bytes
 * @address: receives the address, or NULL on failure
 *
 * A device address is a raw pointer, so the runtime cannot yield until it is
 * freed. gpusched_buffer_create() gives device memory that allows it.
 *
 * Return: 0; -ENOMEM, with the size asked for, the size in use and the cap in the
 * message; -EINVAL; -ECANCELED; or -EIO from the driver.
 */
GPUSCHED_API int gpusched_memory_alloc(struct gpusched_stream *stream,
				       enum gpusched_memory_kind kind, size_t size, void **address);

/**
 * gpusched_memory_free() - free memory of any kind, without waiting
 * @stream: nobody else gets the memory until the work queued here has run; for
 *          device memory, a stream of that device
 * @address: from gpusched_memory_alloc(), or NULL
 *
 * Return: 0, or -EINVAL for a double or foreign free, which changes nothing.
 */
GPUSCHED_API int gpusched_memory_free(struct gpusched_stream *stream, void *address);

/**
 * struct gpusched_memory_stats - a pool's counts, the runtime's own use included
 * @size: sizeof this struct, set by the caller
 * @cap: the most that @reserved may be
 * @in_use: bytes handed out
 * @peak_in_use: the most of those since gpusched_memory_reset_peaks()
 * @reserved: bytes taken from the system or the driver
 * @peak_reserved: the most of those
 * @allocations: requests met so far
 * @system_allocations: those that went to the system or the driver
 * @chunks: pieces that @reserved consists of
 * @blocks: pieces that @in_use consists of
 * @free_blocks: free pieces; as many as @chunks once all is freed and has run
 */
struct gpusched_memory_stats {
	size_t size;
	uint64_t cap;
	uint64_t in_use;
	uint64_t peak_in_use;
	uint64_t reserved;
	uint64_t peak_reserved;
	uint64_t allocations;
	uint64_t system_allocations;
	uint64_t chunks;
	uint64_t blocks;
	uint64_t free_blocks;
};

/**
 * gpusched_memory_get_stats() - read a pool's counts
 * @stream: names the runtime and the device
 * @kind: which pool
 * @stats: filled in, as far as its @size reaches
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_memory_get_stats(struct gpusched_stream *stream,
					   enum gpusched_memory_kind kind,
					   struct gpusched_memory_stats *stats);

/**
 * gpusched_memory_reset_peaks() - let a pool's peaks start from its present use
 * @stream: names the runtime and the device
 * @kind: which pool
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_memory_reset_peaks(struct gpusched_stream *stream,
					     enum gpusched_memory_kind kind);

/**
 * gpusched_memory_set_cap() - change how much a pool may take
 * @stream: names the runtime and the device
 * @kind: which pool
 * @cap: bytes
 *
 * Return: 0; -EBUSY if more is held; or -EINVAL, also for more than a device's budget.
 */
GPUSCHED_API int gpusched_memory_set_cap(struct gpusched_stream *stream,
					 enum gpusched_memory_kind kind, size_t cap);

/**
 * gpusched_memory_trim() - give a pool's unused chunks, and a device's idle tables, back
 * @stream: names the runtime and the device
 * @kind: which pool
 *
 * Return: 0, -EINVAL, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_memory_trim(struct gpusched_stream *stream,
				      enum gpusched_memory_kind kind);

/* A place in a stream's work. One that was never recorded has passed. */
struct gpusched_event;

/**
 * gpusched_event_create() - make an event, for any of a runtime's streams
 * @runtime: the runtime
 * @event: receives the event, which one thread at a time may record
 *
 * Return: 0 or -ENOMEM.
 */
GPUSCHED_API int gpusched_event_create(struct gpusched_runtime *runtime,
				       struct gpusched_event **event);

/**
 * gpusched_event_free() - free an event, even one that has not passed
 * @event: the event, or NULL
 */
GPUSCHED_API void gpusched_event_free(struct gpusched_event *event);

/**
 * gpusched_event_record() - move an event to the end of what is queued now
 * @event: the event
 * @stream: the stream
 *
 * Return: 0, -EINVAL, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_event_record(struct gpusched_event *event,
				       struct gpusched_stream *stream);

/**
 * gpusched_event_poll() - tell whether an event has passed
 * @event: the event
 *
 * Return: 0 if it has, -EAGAIN if not, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_event_poll(struct gpusched_event *event);

/**
 * gpusched_event_wait() - wait until an event has passed
 * @event: the event
 *
 * Return: 0, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_event_wait(struct gpusched_event *event);

/**
 * gpusched_stream_follow() - make a stream's later work wait for an event
 * @stream: a stream of any device; the caller doesn't wait
 * @event: the event, as it is recorded now
 *
 * Return: 0, -EINVAL, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_stream_follow(struct gpusched_stream *stream,
					struct gpusched_event *event);

/**
 * struct gpusched_place - one end of a copy
 * @stream: a stream of the device that the memory is on, or NULL for host memory
 * @buffer: a buffer, or NULL to use @address
 * @address: a host pointer, or a raw pointer on the device
 * @offset: bytes into @buffer, or past @address
 */
struct gpusched_place {
	struct gpusched_stream *stream;
	struct gpusched_buffer *buffer;
	void *address;
	size_t offset;
};

/**
 * gpusched_copy() - queue a copy to, from or between devices
 * @to: the destination
 * @from: the source, which doesn't overlap it; at least one of them is on a device
 * @size: bytes
 * @done: an event to record after the copy, or NULL
 *
 * The copy takes its turn in the streams of both ends. Pinned host memory must
 * be left alone until it has run. Other host memory is staged, and the call
 * returns once it is done with it. Between cards, data goes by peer access where
 * they allow it, and otherwise through pinned memory.
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_copy(const struct gpusched_place *to, const struct gpusched_place *from,
			       size_t size, struct gpusched_event *done);

#endif
