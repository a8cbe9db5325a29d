// SPDX-License-Identifier: MIT
/*
 * One pass of a reduction. A thread combines a column of packs, so neighbours read
 * neighbouring memory whichever axis is reduced. No atomics are used, and so a
 * result is the same in every run.
 */
#include "array/elements.cuh"

// Loads that a thread has in flight. Field elements are large enough to need no more.
template <typename T>
constexpr int loads_ahead = is_field<T> ? 1 : 4;

template <int STEP, typename T, int LANES>
DEVICE Pack<T, LANES> combine_column(const array_reduce_params &params, uint64_t run, uint64_t at)
{
	using P = Pack<T, LANES>;
	constexpr int AHEAD = loads_ahead<T>;
	const T *source = static_cast<const T *>(params.source) + run * params.length;
	P total = P::of(params.identity);

	NO_UNROLL
	for (; at + (AHEAD - 1) * params.width + LANES <= params.length;
	     at += AHEAD * params.width) {
		P packs[AHEAD];

		UNROLL
		for (int i = 0; i < AHEAD; i++)
			packs[i] = P::load(source, at + i * params.width);
		UNROLL
		for (int i = 0; i < AHEAD; i++)
			total = apply_to_packs<STEP>(total, packs[i]);
	}
	NO_UNROLL
	for (; AHEAD > 1 && at + LANES <= params.length; at += params.width)
		total = apply_to_packs<STEP>(total, P::load(source, at));
	UNROLL
	for (int i = 0; i < LANES - 1; i++)
		if (at + i < params.length)
			total.lane[i] = apply<STEP>(total.lane[i], source[at + i]);
	return total;
}

template <int STEP, typename T, int LANES>
DEVICE void reduce_with(const array_reduce_params &params, T *shared)
{
	uint64_t index = long_thread_index(), packs = params.width / LANES, run = index / packs;
	Pack<T, LANES> total = total.of(params.identity);

	if (run < params.outer)
		total = combine_column<STEP, T, LANES>(params, run, (index - run * packs) * LANES);
	if (!params.fold) {
		if (run < params.outer)
			total.store(params.result, index * LANES);
		return;
	}

	T value = total.lane[0];
	uint32_t place = threadIdx.x & (params.fold - 1);

	UNROLL
	for (int i = 1; i < LANES; i++)
		value = apply<STEP>(value, total.lane[i]);
	NO_UNROLL
	for (uint32_t half = params.fold / 2; half; half /= 2) {
		if (place >= half && place < 2 * half)
			shared[threadIdx.x] = value;
		__syncthreads();
		if (place < half)
			value = apply<STEP>(value, shared[threadIdx.x + half]);
	}
	if (run < params.outer && !place)
		store_element(params.result, index >> (__ffs(params.fold) - 1), value);
}

template <typename T, int LANES>
DEVICE void reduce(const array_reduce_params &params)
{
	__shared__ T shared[ARRAY_THREADS];

	if (params.step == STEP_ADD)
		reduce_with<STEP_ADD, T, LANES>(params, shared);
	else if (is_field<T> || params.step == STEP_MULTIPLY)
		reduce_with<STEP_MULTIPLY, T, LANES>(params, shared);
	else if (params.step == STEP_MINIMUM)
		reduce_with<STEP_MINIMUM, T, LANES>(params, shared);
	else
		reduce_with<STEP_MAXIMUM, T, LANES>(params, shared);
}

#define REDUCE_KERNEL(name, T)                                                                     \
	KERNEL(array_reduce_narrow_##name, array_reduce_params, ARRAY_THREADS, 4)                  \
	{                                                                                          \
		reduce<T, 1>(params);                                                              \
	}
#define WIDE_REDUCE_KERNEL(name, T)                                                                \
	KERNEL(array_reduce_wide_##name, array_reduce_params, ARRAY_THREADS, 4)                    \
	{                                                                                          \
		reduce<T, wide_lanes<T>>(params);                                                  \
	}

FOR_EACH_NUMBER(REDUCE_KERNEL)
FOR_EACH_NUMBER(WIDE_REDUCE_KERNEL)
FOR_EACH_FIELD(REDUCE_KERNEL)
