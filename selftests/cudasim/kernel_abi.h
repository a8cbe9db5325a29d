/* SPDX-License-Identifier: MIT */
/* What kernels, compiled for the host through kernel_shim.h, need from the simulator. */
#ifndef CUDASIM_KERNEL_ABI_H
#define CUDASIM_KERNEL_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

#define CUDASIM_WARP_SIZE 32

struct cudasim_index {
	unsigned int x, y, z;
};

struct cudasim_kernel {
	const char *name;
	size_t params_size;
	unsigned int max_threads;
	void (*run)(const void *params);
	struct cudasim_kernel *next;
};

/* Describes the thread that runs now. */
struct cudasim_position {
	struct cudasim_index thread, block, block_size, grid_size;
	unsigned int lane;
	void *dynamic_shared;
};

extern struct cudasim_position cudasim_position;

enum cudasim_collective {
	CUDASIM_SYNC_WARP,
	CUDASIM_SHUFFLE,
	CUDASIM_BALLOT,
	CUDASIM_MATCH,
};

void cudasim_register(struct cudasim_kernel *kernel);

/* Waits for the living lanes of @mask. Only a shuffle looks at @source_lane. */
uint64_t cudasim_collective(enum cudasim_collective kind, uint32_t mask, uint64_t value,
			    unsigned int source_lane);

/* Waits for the block's living threads, and counts those that gave a true @predicate. */
unsigned int cudasim_barrier(int predicate);

__attribute__((noreturn)) void cudasim_trap(const char *reason);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
