/* SPDX-License-Identifier: MIT */
/* Device memory that another process on this host maps, through CUDA IPC. */
#ifndef RUNTIME_SHARE_H
#define RUNTIME_SHARE_H

#include <gpusched/runtime.h>

/* Plain bytes, to be sent to the other process. */
struct device_share {
	unsigned char handle[64]; /* names the pool's whole chunk, so it can key a cache */
	uint64_t chunk_size;
	uint64_t offset;
};

/*
 * These run between runtime_enter() and runtime_leave(), and give -EOPNOTSUPP
 * on CPU devices. The memory comes from gpusched_memory_alloc() or
 * gpusched_buffer_pin(), and stays allocated while others map it.
 */
int stream_export(struct gpusched_stream *stream, const void *address, size_t size,
		  struct device_share *share);

/*
 * Maps the chunk, in which the memory lies at @share->offset. That is slow, so
 * keep the mapping. It prevents yielding, and fails in the exporting process.
 */
int stream_import(struct gpusched_stream *stream, const struct device_share *share, void **chunk);

/* Waits for the stream, and unmaps. It needs no runtime_enter(). */
void stream_unimport(struct gpusched_stream *stream, void *chunk);

#endif
