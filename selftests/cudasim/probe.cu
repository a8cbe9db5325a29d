// SPDX-License-Identifier: MIT
/* Kernels with known answers, and kernels that are wrong on purpose, to test the simulator. */
#include "probe.h"

#define ALL_LANES 0xffffffffu

KERNEL(probe_number_threads, probe_params, 128, 1)
{
	unsigned int number = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;

	params.out[number] = number + params.argument;
}

/* Sums 1 to threadIdx.x + 1. Threads from @argument on exit first. */
KERNEL(probe_scan, probe_params, 1024, 1)
{
	__shared__ unsigned int warp_sums[32];
	unsigned int lane = threadIdx.x % 32, sum = threadIdx.x + 1;

	if (threadIdx.x >= params.argument)
		return;
	for (unsigned int step = 1; step < 32; step *= 2) {
		unsigned int below = __shfl_up_sync(ALL_LANES, sum, step);

		sum += lane >= step ? below : 0;
	}
	if (lane == 31)
		warp_sums[threadIdx.x / 32] = sum;
	__syncthreads();
	for (unsigned int warp = 0; warp < threadIdx.x / 32; warp++)
		sum += warp_sums[warp];
	params.out[threadIdx.x] = sum;
}

/* Pair p swaps its values p times. Then each lane takes the value of the next in its eight. */
KERNEL(probe_diverging_pairs, probe_params, 64, 1)
{
	unsigned int pair_mask = 3u << (threadIdx.x & 30), value = threadIdx.x;

	for (unsigned int i = 0; i < threadIdx.x / 2; i++)
		value = __shfl_xor_sync(pair_mask, value, 1);
	params.out[threadIdx.x] = __shfl_down_sync(ALL_LANES, value, 1, 8);
}

/* Lanes from @argument on exit first. */
KERNEL(probe_votes, probe_params, 32, 1)
{
	if (threadIdx.x >= params.argument)
		return;
	params.out[0] = __ballot_sync(ALL_LANES, threadIdx.x % 2);
	params.out[1] = __all_sync(ALL_LANES, threadIdx.x < params.argument);
	params.out[2] = __any_sync(ALL_LANES, threadIdx.x >= params.argument);
	params.out[3 + threadIdx.x] = __match_any_sync(ALL_LANES, threadIdx.x % 3);
}

KERNEL(probe_unwritten_shared, probe_params, 1, 1)
{
	__shared__ volatile unsigned int fixed[4];
	DYNAMIC_SHARED(unsigned int, dynamic);

	params.out[2 * blockIdx.x] = fixed[3];
	params.out[2 * blockIdx.x + 1] = dynamic[params.argument];
	fixed[3] = 0;
	dynamic[params.argument] = 0;
}

KERNEL(probe_deadlock, probe_params, 32, 1)
{
	if (threadIdx.x < params.argument)
		__syncthreads();
	else
		__syncwarp();
}
