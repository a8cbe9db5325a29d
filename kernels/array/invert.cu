// SPDX-License-Identifier: MIT
/*
 * Batch inversion by Montgomery's trick, as a tree. One kernel multiplies each group of
 * elements together; the host has those totals inverted in the same way; another kernel
 * turns a total's inverse into its elements'. Zeros take no part, and stay zero.
 */
#include "array/elements.cuh"

// a^(p - 2), which only the few threads at the top of the tree compute.
template <typename F>
DEVICE F fermat_inverse(const F &a)
{
	Integer<F::N> exponent = F::modulus();
	F power = F::one(), square = a;

	subtract_from(exponent, Integer<1>{ { 2 } });
	NO_UNROLL
	for (int bit = 0; bit < 32 * F::N; bit++) {
		if (exponent[bit / 32] >> bit % 32 & 1)
			power = power * square;
		square = square * square;
	}
	return power;
}

template <typename F>
DEVICE void multiply_group(const array_invert_params &params)
{
	uint64_t group = long_thread_index();
	F total = F::one();

	if (group >= params.groups)
		return;
	NO_UNROLL
	for (uint64_t at = group; at < params.count; at += params.groups) {
		F element = F::load(params.source, at);

		if (!is_zero(element.value))
			total = total * element;
	}
	total.store(params.totals, group);
}

template <typename F>
DEVICE void invert_group(const array_invert_params &params)
{
	uint64_t group = long_thread_index(), at = group;
	F before[ARRAY_INVERT_GROUP], running = F::one();
	int count = 0;

	if (group >= params.groups)
		return;
	NO_UNROLL
	for (; at < params.count; at += params.groups) {
		F element = F::load(params.source, at);

		before[count++] = running;
		if (!is_zero(element.value))
			running = running * element;
	}
	running = params.totals ? F::load(params.totals, group) : fermat_inverse(running);
	NO_UNROLL
	while (count--) {
		at -= params.groups;

		F element = F::load(params.source, at), inverse = element;

		if (!is_zero(element.value)) {
			inverse = running * before[count];
			running = running * element;
		}
		inverse.store(params.result, at);
	}
}

#define INVERT_KERNELS(name, F)                                                                    \
	KERNEL(array_totals_##name, array_invert_params, ARRAY_THREADS, 2)                         \
	{                                                                                          \
		multiply_group<F>(params);                                                         \
	}                                                                                          \
	KERNEL(array_invert_##name, array_invert_params, ARRAY_THREADS, 2)                         \
	{                                                                                          \
		invert_group<F>(params);                                                           \
	}

FOR_EACH_FIELD(INVERT_KERNELS)
