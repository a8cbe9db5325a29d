// SPDX-License-Identifier: MIT
// Copies from global to shared memory that hold no registers, on cards that have them.
#pragma once

#include "common/kernel.cuh"

DEVICE void copy_to_shared(uint4 *destination, const uint4 *source)
{
#if __CUDA_ARCH__ >= 800
	asm volatile("cp.async.ca.shared.global [%0], [%1], 16;"
		     :
		     : "r"((uint32_t)__cvta_generic_to_shared(destination)),
		       "l"(__cvta_generic_to_global(source))
		     : "memory");
#else
	*destination = *source;
#endif
}

// For this thread's own.
DEVICE void wait_for_copies()
{
#if __CUDA_ARCH__ >= 800
	asm volatile("cp.async.wait_all;" : : : "memory");
#endif
}
