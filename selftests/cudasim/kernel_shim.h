/* SPDX-License-Identifier: MIT */
/* Lets g++ compile CUDA kernels for the simulator: the keywords, types and built-in variables. */
#ifndef CUDASIM_KERNEL_SHIM_H
#define CUDASIM_KERNEL_SHIM_H

/* Before the macros below, since the C++ library uses some of their names. */
#include <cstring>
#include <type_traits>
#include <utility>

#include "kernel_abi.h"

#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
/* Gathers all static shared memory in one segment, which is poisoned before each block. */
#define __shared__ thread_local

#define threadIdx (cudasim_position.thread)
#define blockIdx (cudasim_position.block)
#define blockDim (cudasim_position.block_size)
#define gridDim (cudasim_position.grid_size)

/* The second level expands a name that is itself made by a macro. */
#define KERNEL(name, params_type, max_threads, min_blocks)                                         \
	CUDASIM_KERNEL(name, params_type, max_threads)
#define CUDASIM_KERNEL(name, params_type, max_threads)                                             \
	static void name(const params_type params);                                                \
	__attribute__((constructor)) static void name##_register()                                 \
	{                                                                                          \
		static struct cudasim_kernel kernel = {                                            \
			#name, sizeof(params_type), (max_threads),                                 \
			[](const void *params) { name(*(const params_type *)params); }, nullptr    \
		};                                                                                 \
		cudasim_register(&kernel);                                                         \
	}                                                                                          \
	static void name(const params_type params)

#define DYNAMIC_SHARED(type, name) auto *const name = (type *)cudasim_position.dynamic_shared

struct __align__(8) uint2
{
	unsigned int x, y;
};

struct __align__(16) uint4
{
	unsigned int x, y, z, w;
};

inline uint2 make_uint2(unsigned int x, unsigned int y)
{
	return { x, y };
}

inline uint4 make_uint4(unsigned int x, unsigned int y, unsigned int z, unsigned int w)
{
	return { x, y, z, w };
}

#include "shim_collectives.h"
#include "shim_intrinsics.h"

#endif
