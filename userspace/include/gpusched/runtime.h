/* SPDX-License-Identifier: MIT */
/*
 * The devices of a claim, their streams and their buffers.
 *
 * Any number of threads may use one runtime, each with streams of its own.
 * Under a claim that can yield, a call that starts work may first give the
 * cards to a higher priority, and wait for them to come back.
 */
#ifndef GPUSCHED_RUNTIME_H
#define GPUSCHED_RUNTIME_H

#include <gpusched/base.h>

#define GPUSCHED_DEVICES_MAX 64

struct gpusched_claim;
struct gpusched_runtime;
/* An ordered queue of work on one device, for one thread at a time. */
struct gpusched_stream;
/* Device memory that survives a yield. */
struct gpusched_buffer;

enum gpusched_backend {
	GPUSCHED_BACKEND_AUTO,
	GPUSCHED_BACKEND_CUDA,
	GPUSCHED_BACKEND_CPU,
};

/* Contexts and loaded kernels stay on the cards until exit, so the next runtime starts sooner. */
#define GPUSCHED_RUNTIME_KEEP_CONTEXTS (1u << 0)

/**
 * struct gpusched_runtime_options - zero gives each field its default
 * @size: sizeof this struct
 * @backend: AUTO is CUDA where the driver can open the claim's cards, else the CPU
 * @devices: logical devices to spread over the cards, up to %GPUSCHED_DEVICES_MAX;
 *           by default one for each. Those on one card split its budget evenly.
 * @cpu_threads: threads for CPU devices and for staging, up to 1024; by default one a core
 * @memory_budget: bytes to use on each card, if less than the claim allows
 * @memory_wait_ms: how long a dead holder's memory may take to come back; by default 10 s
 * @flags: GPUSCHED_RUNTIME_*
 */
struct gpusched_runtime_options {
	size_t size;
	enum gpusched_backend backend;
	uint32_t devices;
	uint64_t cpu_threads;
	uint64_t memory_budget;
	uint64_t memory_wait_ms;
	uint64_t flags;
};

/**
 * gpusched_runtime_open() - start computing on a claim's cards
 * @claim: a held claim, which outlives the runtime and serves no other; or NULL
 *         to compute on the CPU
 * @options: or NULL for the defaults
 * @runtime: receives the runtime, or NULL on failure
 *
 * Return: 0; -EINVAL; -ENODEV if CUDA was asked for and cannot be had; -EBUSY if a
 * dead holder's memory did not come back, naming who has it; -ENOMEM; or -EIO from
 * the driver. The claim is untouched in each case.
 */
GPUSCHED_API int gpusched_runtime_open(struct gpusched_claim *claim,
				       const struct gpusched_runtime_options *options,
				       struct gpusched_runtime **runtime);

/**
 * gpusched_runtime_close() - wait for all work, and free a runtime
 * @runtime: one that no thread is using, or NULL
 *
 * Its streams, buffers, events and memory go with it. The claim stays.
 */
GPUSCHED_API void gpusched_runtime_close(struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_keep_secrets() - from now on, wipe memory before it is given up
 * @runtime: the runtime
 *
 * Device memory, the scratch of MSMs and NTTs included, is zeroed before the driver
 * has it back: on a yield, a trim, or the close. Staging buffers are zeroed on a yield
 * and the close, and pooled host memory, where a yield keeps buffers, before it is
 * unmapped. A process that is killed wipes nothing.
 */
GPUSCHED_API void gpusched_runtime_keep_secrets(struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_devices() - how many logical devices there are, even after a yield
 * @runtime: the runtime
 */
GPUSCHED_API unsigned int gpusched_runtime_devices(const struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_backend() - the kind of all the devices: CUDA or CPU, never AUTO
 * @runtime: the runtime
 */
GPUSCHED_API enum gpusched_backend gpusched_runtime_backend(const struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_fallback() - why %GPUSCHED_BACKEND_AUTO chose the CPU
 * @runtime: the runtime
 *
 * Return: the reason, which a program should tell its user; or NULL if it didn't.
 */
GPUSCHED_API const char *gpusched_runtime_fallback(const struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_stream() - a device's first stream, which the runtime owns
 * @runtime: the runtime
 * @device: from 0
 *
 * Return: the stream, or NULL if there is no such device.
 */
GPUSCHED_API struct gpusched_stream *gpusched_runtime_stream(struct gpusched_runtime *runtime,
							     unsigned int device);

/**
 * gpusched_runtime_cancel() - make work end with -ECANCELED at its next piece
 * @runtime: the runtime
 *
 * It is safe in a signal handler, and also ends a wait for yielded cards. Until
 * gpusched_runtime_resume(), new work is refused; waiting and freeing still work.
 */
GPUSCHED_API void gpusched_runtime_cancel(struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_resume() - take work again after gpusched_runtime_cancel()
 * @runtime: the runtime
 */
GPUSCHED_API void gpusched_runtime_resume(struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_yield() - give way now, if a higher priority is asking
 * @runtime: the runtime
 *
 * A runtime notices requests only while it is called, so a prover calls this
 * between long steps of its own. It returns once cards are granted again.
 *
 * Return: 0, whether or not anyone asked; -EBUSY if a raw device pointer, or a lack
 * of host memory for its buffers, keeps it from giving way; -ECANCELED; or an error of
 * gpusched_claim_yield() or gpusched_runtime_open().
 */
GPUSCHED_API int gpusched_runtime_yield(struct gpusched_runtime *runtime);

/**
 * gpusched_runtime_yields() - how many times the runtime has given its cards back
 * @runtime: the runtime
 */
GPUSCHED_API uint64_t gpusched_runtime_yields(const struct gpusched_runtime *runtime);

/**
 * gpusched_stream_create() - make another stream
 * @runtime: the runtime
 * @device: from 0
 * @stream: receives the stream
 *
 * Return: 0, -EINVAL if there is no such device, -ENOMEM, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_stream_create(struct gpusched_runtime *runtime, unsigned int device,
					struct gpusched_stream **stream);

/**
 * gpusched_stream_free() - wait for a stream, and free it
 * @stream: from gpusched_stream_create(); NULL and a device's first stream are left alone
 */
GPUSCHED_API void gpusched_stream_free(struct gpusched_stream *stream);

/**
 * gpusched_stream_wait() - wait until all that is queued has run
 * @stream: the stream
 *
 * Return: 0, or -EIO from the driver, which may stem from any earlier work.
 */
GPUSCHED_API int gpusched_stream_wait(struct gpusched_stream *stream);

/**
 * gpusched_stream_runtime() - the runtime that a stream belongs to
 * @stream: the stream
 */
GPUSCHED_API struct gpusched_runtime *gpusched_stream_runtime(const struct gpusched_stream *stream);

/**
 * gpusched_stream_device() - the number of a stream's device
 * @stream: the stream
 */
GPUSCHED_API unsigned int gpusched_stream_device(const struct gpusched_stream *stream);

/**
 * gpusched_stream_handle() - the CUstream behind a stream, for the caller's own kernels
 * @stream: the stream
 *
 * Return: a stream of the card's primary context, valid until the runtime yields;
 * or NULL on a CPU device.
 */
GPUSCHED_API void *gpusched_stream_handle(const struct gpusched_stream *stream);

/**
 * gpusched_buffer_create() - allocate a buffer, whose contents are undefined
 * @stream: on whose device; any stream of that device may use the buffer
 * @size: bytes, from 0
 * @buffer: receives the handle, or NULL on failure
 *
 * Return: 0, -ENOMEM with the sizes in the message, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_buffer_create(struct gpusched_stream *stream, size_t size,
					struct gpusched_buffer **buffer);

/**
 * gpusched_buffer_free() - free a buffer once the work queued on it has run
 * @stream: a stream of its runtime, or NULL. If that is the only one that used the
 *          buffer, the call doesn't wait. Only with a stream is @buffer checked.
 * @buffer: the buffer, or NULL
 *
 * Return: 0, or -EINVAL for a double or foreign free.
 */
GPUSCHED_API int gpusched_buffer_free(struct gpusched_stream *stream,
				      struct gpusched_buffer *buffer);

/**
 * gpusched_buffer_size() - the bytes that a buffer was made with
 * @buffer: the buffer
 */
GPUSCHED_API size_t gpusched_buffer_size(const struct gpusched_buffer *buffer);

/**
 * gpusched_buffer_write() - copy from host memory, in stream order
 * @stream: a stream of the buffer's device
 * @buffer: the buffer
 * @offset: where in it
 * @source: any host memory, which may be changed on return
 * @size: bytes
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_buffer_write(struct gpusched_stream *stream,
				       struct gpusched_buffer *buffer, size_t offset,
				       const void *source, size_t size);

/**
 * gpusched_buffer_read() - copy to host memory, in stream order, and wait
 * @stream: a stream of the buffer's device
 * @buffer: the buffer
 * @offset: where in it
 * @destination: any host memory
 * @size: bytes
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_buffer_read(struct gpusched_stream *stream,
				      struct gpusched_buffer *buffer, size_t offset,
				      void *destination, size_t size);

/**
 * gpusched_buffer_pin() - get a buffer's raw address, which prevents yielding
 * @stream: a stream of the buffer's device, in whose order the address is used
 * @buffer: the buffer
 * @address: receives a device pointer, valid until the matching unpin or the free
 *
 * Return: 0, -EINVAL, -ENOMEM, or -ECANCELED.
 */
GPUSCHED_API int gpusched_buffer_pin(struct gpusched_stream *stream, struct gpusched_buffer *buffer,
				     void **address);

/**
 * gpusched_buffer_unpin() - undo one gpusched_buffer_pin()
 * @buffer: the buffer
 *
 * Return: 0, or -EINVAL if it is not pinned.
 */
GPUSCHED_API int gpusched_buffer_unpin(struct gpusched_buffer *buffer);

#endif
