// SPDX-License-Identifier: MIT
// How kernels are declared. The simulated driver of the tests has its own definitions.
#pragma once

#include <stdint.h>

#ifndef GPUSCHED_CUDASIM
#define KERNEL(name, params_type, max_threads, min_blocks)                                         \
	extern "C" __global__ void __launch_bounds__(max_threads, min_blocks)                      \
		name(const __grid_constant__ params_type params)
#define DYNAMIC_SHARED(type, name) extern __shared__ type name[]
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#define UNROLL
#define NO_UNROLL
#endif

#define DEVICE __device__ __forceinline__
#define CONSTANT_FUNCTION __host__ __device__ constexpr

constexpr uint32_t WARP_SIZE = 32;
constexpr uint32_t WHOLE_WARP = 0xffffffff;

DEVICE uint32_t thread_index()
{
	return blockIdx.x * blockDim.x + threadIdx.x;
}

DEVICE uint32_t lane_index()
{
	return threadIdx.x % WARP_SIZE;
}

DEVICE bool any_in_warp(bool condition)
{
	return __any_sync(WHOLE_WARP, condition);
}

// The same, with what it guards moved out of the way of the instruction prefetcher.
DEVICE bool rare_in_warp(bool condition)
{
	return __builtin_expect(any_in_warp(condition), 0);
}

DEVICE uint32_t low_bits(uint32_t value, uint32_t bits)
{
	return value & ((1u << bits) - 1);
}
