/* SPDX-License-Identifier: MIT */
/*
 * The simulated driver's insides; docs/cudasim.md says how to use it. Calls are
 * declared by the toolkit's cuda.h, so their symbols and types are the real ones.
 * One lock is held across every call, and so across every kernel.
 */
#ifndef CUDASIM_SIM_H
#define CUDASIM_SIM_H

#include <stdbool.h>
#include <sys/queue.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "common/util.h"
#include "block.h"

#define MAX_CARDS 16

/* A card and its primary context are one thing here. */
struct CUctx_st {
	unsigned int number; /* on the host, whatever CUDA_VISIBLE_DEVICES hides */
	unsigned int references;
	CUresult fault; /* lasts until the context ends, as a kernel's fault does */
	uint32_t enabled_peers;
	size_t used_bytes;
	int ledger; /* a descriptor, or -1 */
	unsigned int ledger_slot;
	CUstream default_stream;
};

struct settings {
	size_t cards, memory, multiprocessors;
	bool peer_access, eager, reversed, trace;
	const char *directory;
};

extern struct settings settings;

enum needs {
	NEEDS_NOTHING,
	NEEDS_INIT,
	NEEDS_CONTEXT
};

CUresult call_begin(const char *function, enum needs needs);
void call_end(const CUresult *unused);

/* Opens each driver call: takes the lock until it returns, and injects failures. */
#define DRIVER_CALL(needs)                                                                         \
	const CUresult refusal __attribute__((cleanup(call_end))) = call_begin(__func__, needs);   \
	if (refusal)                                                                               \
	return refusal

#define CARD_CALL(ordinal)                                                                         \
	DRIVER_CALL(NEEDS_INIT);                                                                   \
	if (!card_at(ordinal))                                                                     \
	return CUDA_ERROR_INVALID_DEVICE

/* Explains on stderr a call that a real driver would refuse or get wrong, and gives @result. */
__attribute__((format(printf, 2, 3))) CUresult misuse(CUresult result, const char *format, ...);

CUresult cards_init(void);
/* NULL if there is no such ordinal. */
CUcontext card_at(CUdevice ordinal);
CUcontext current_context(void);

/* Card memory is counted across processes when CUDASIM_DIRECTORY is set. */
CUresult ledger_open(CUcontext card);
void ledger_close(CUcontext card);
void ledger_record(CUcontext card, size_t used_bytes);
size_t ledger_total(CUcontext card);

static inline void *pointer_to(CUdeviceptr address)
{
	return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

CUresult check_device_range(CUdeviceptr address, size_t size);
/* Refuses device memory, and a range that is only partly pinned. */
CUresult check_host_range(const void *address, size_t size, bool *pinned);
void memory_free_all(CUcontext card);

/* Queued work. It heads a larger struct, which is freed once it has run. */
struct work {
	CUresult (*run)(struct work *work);
	STAILQ_ENTRY(work) link;
};

void *work_create(size_t size, CUresult (*run)(struct work *work));
CUcontext stream_context(CUstream stream);
CUresult stream_queue(CUstream stream, struct work *work);
CUresult stream_finish(CUstream stream);
void streams_finish_all(void);

#endif
