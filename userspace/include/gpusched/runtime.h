/* SPDX-License-Identifier: MIT */
/* The devices of a claim, their streams and their buffers. */
#ifndef GPUSCHED_RUNTIME_H
#define GPUSCHED_RUNTIME_H

#include <gpusched/base.h>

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

/**
 * struct gpusched_runtime_options - zero gives each field its default
 * @size: sizeof this struct
 * @backend: AUTO is CUDA where the claim's cards are real, else the CPU
 * @devices: logical devices to spread over the cards; by default one for each
 * @cpu_threads: threads for CPU devices and for staging; by default one a core
 * @memory_budget: bytes to use on each card, if less than the claim allows
 */
struct gpusched_runtime_options {
	size_t size;
	enum gpusched_backend backend;
	uint32_t devices;
	uint64_t cpu_threads;
	uint64_t memory_budget;
};

GPUSCHED_API int gpusched_runtime_open(struct gpusched_claim *claim,
				       const struct gpusched_runtime_options *options,
				       struct gpusched_runtime **runtime);
GPUSCHED_API void gpusched_runtime_close(struct gpusched_runtime *runtime);
GPUSCHED_API unsigned int gpusched_runtime_devices(const struct gpusched_runtime *runtime);
GPUSCHED_API enum gpusched_backend gpusched_runtime_backend(const struct gpusched_runtime *runtime);
GPUSCHED_API struct gpusched_stream *gpusched_runtime_stream(struct gpusched_runtime *runtime,
							     unsigned int device);
GPUSCHED_API void gpusched_runtime_cancel(struct gpusched_runtime *runtime);

GPUSCHED_API int gpusched_stream_create(struct gpusched_runtime *runtime, unsigned int device,
					struct gpusched_stream **stream);
GPUSCHED_API void gpusched_stream_free(struct gpusched_stream *stream);
GPUSCHED_API int gpusched_stream_wait(struct gpusched_stream *stream);

GPUSCHED_API int gpusched_buffer_create(struct gpusched_stream *stream, size_t size,
					struct gpusched_buffer **buffer);
GPUSCHED_API int gpusched_buffer_free(struct gpusched_stream *stream,
				      struct gpusched_buffer *buffer);
GPUSCHED_API size_t gpusched_buffer_size(const struct gpusched_buffer *buffer);
GPUSCHED_API int gpusched_buffer_write(struct gpusched_stream *stream,
				       struct gpusched_buffer *buffer, size_t offset,
				       const void *source, size_t size);
GPUSCHED_API int gpusched_buffer_read(struct gpusched_stream *stream,
				      struct gpusched_buffer *buffer, size_t offset,
				      void *destination, size_t size);

#endif
