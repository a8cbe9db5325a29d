/* SPDX-License-Identifier: MIT */
/*
 * What an algorithm needs from the runtime. An entry point looks like this:
 *
 *	runtime_enter(stream);
 *	while (work is left) {
 *		take buffer_address() of the operands;
 *		work until done, or until runtime_should_pause();
 *		free scratch memory;
 *		if (work is left)
 *			runtime_pause(stream);
 *	}
 *	runtime_leave(stream);
 *
 * Device addresses are plain pointers on both kinds of device.
 */
#ifndef RUNTIME_WORK_H
#define RUNTIME_WORK_H

#include <gpusched/runtime.h>

/*
 * Makes the device current, and holds off other threads' yields. Calls may nest,
 * also on other streams, and each that succeeds needs its runtime_leave(). The
 * outermost one may yield first, or give -ECANCELED. A thread that is inside must
 * not wait for another thread to enter.
 */
int runtime_enter(struct gpusched_stream *stream);
void runtime_leave(struct gpusched_stream *stream);

/* True once the work is cancelled or the claim is asked to yield. Cheap, from any thread. */
bool runtime_should_pause(struct gpusched_stream *stream);

/* Whether the claim can be asked to yield, so that pieces must be short. */
bool runtime_can_yield(const struct gpusched_stream *stream);

/* Gives -ECANCELED, or yields and returns once cards are granted again. Addresses go stale. */
int runtime_pause(struct gpusched_stream *stream);

enum gpusched_backend stream_backend(const struct gpusched_stream *stream);

/* The address of @size bytes at @offset, checked to be in range and on the stream's device. */
int buffer_address(struct gpusched_stream *stream, struct gpusched_buffer *buffer, size_t offset,
		   size_t size, bool will_write, void **address);

/*
 * A read-only buffer of @count items of @item_size bytes, packed from items
 * @stride apart. After a yield it is filled again from @source if @borrow, else
 * from a copy that it keeps when the claim can yield.
 */
int buffer_create_constant(struct gpusched_stream *stream, const void *source, size_t item_size,
			   size_t stride, size_t count, bool borrow,
			   struct gpusched_buffer **buffer);

/* A buffer whose contents a yield drops. From then on, buffer_address() gives -ENODATA. */
int buffer_create_cache(struct gpusched_stream *stream, size_t size,
			struct gpusched_buffer **buffer);

/* Pooled device memory, aligned to 256 bytes. A free takes effect in stream order. */
int scratch_alloc(struct gpusched_stream *stream, size_t size, void **address);
void scratch_free(struct gpusched_stream *stream, void *address);
/*
 * The most that one scratch_alloc() could get now, counting tables that it would
 * drop. Several calls get less in all, since the pool grows by whole chunks.
 */
size_t scratch_available(struct gpusched_stream *stream);

/*
 * Tables that a device keeps between calls, by key. One that nobody holds is
 * dropped when memory runs short, and on a yield. @fill queues the work that
 * fills a new table. Getting and putting take effect in stream order.
 */
struct table_request {
	const void *key;
	size_t key_size; /* at most 128 */
	size_t size;
	int (*fill)(struct gpusched_stream *stream, void *address, const void *key);
};

int table_get(struct gpusched_stream *stream, const struct table_request *request, void **address);
void table_put(struct gpusched_stream *stream, void *address);

/*
 * Copies in stream order, from and to any host memory. Ordinary memory is
 * staged through pinned buffers by several threads. An upload returns once
 * @source has been read (pinned memory: once it is queued); a download, once
 * @destination is whole.
 */
int stream_upload(struct gpusched_stream *stream, void *destination, const void *source,
		  size_t size);
int stream_upload_strided(struct gpusched_stream *stream, void *destination, const void *source,
			  size_t item_size, size_t stride, size_t count);
int stream_download(struct gpusched_stream *stream, void *destination, const void *source,
		    size_t size);
int stream_copy(struct gpusched_stream *stream, void *destination, const void *source, size_t size);
int stream_zero(struct gpusched_stream *stream, void *destination, size_t size);

/* A second queue that belongs to @stream, for copies that overlap its kernels. */
int stream_side(struct gpusched_stream *stream, struct gpusched_stream **side);

/* Each stream has this many marks, which remember a place in its queue. */
#define STREAM_MARKS 4
int stream_mark(struct gpusched_stream *stream, unsigned int mark);
/* Makes later work on @stream wait for @other's mark. A mark never set is already passed. */
int stream_follow(struct gpusched_stream *stream, struct gpusched_stream *other, unsigned int mark);
/* Blocks the caller until the mark is passed. */
int stream_wait_mark(struct gpusched_stream *stream, unsigned int mark);

/* Runs task(context, 0 .. count - 1) on the runtime's threads, the caller's among them. */
void stream_parallel(struct gpusched_stream *stream, size_t count,
		     void (*task)(void *context, size_t index), void *context);
unsigned int stream_threads(const struct gpusched_stream *stream);

#endif
