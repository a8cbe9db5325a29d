// SPDX-License-Identifier: MIT
/*
 * The first stages of an NTT that is split into rows: a short transform down each
 * column of a row-major matrix. A thread keeps one column in registers, so a warp
 * reads and writes whole lines. The network is that of ntt/ntt.cu.
 */
#include "field/prime_field.cuh"
#include "spread/params.h"

namespace
{

// Out of line: the kernels wait for memory, and 68 copies would be slow to compile.
template <typename F>
__device__ __noinline__ F product(F a, F b)
{
	return a * b;
}

template <typename F>
DEVICE F twiddled(const column_params &params, int entry, const F &value)
{
	F twiddle;

	if (params.trivial >> entry & 1)
		return value;
	UNROLL
	for (int i = 0; i < F::N; i++)
		twiddle.value[i] = uint32_t(params.twiddles[entry][i / 2] >> i % 2 * 32);
	return product(value, twiddle);
}

template <typename F, int LEVELS, bool TRANSPOSED>
DEVICE void transform_column(const column_params &params, uint64_t column)
{
	constexpr int ROWS = 1 << LEVELS;
	F values[ROWS];

	UNROLL
	for (int row = 0; row < ROWS; row++)
		values[row] = F::load(params.values, row * params.width + column);
	UNROLL
	for (int step = 0; step < LEVELS; step++) {
		int level = TRANSPOSED ? LEVELS - 1 - step : step, half = ROWS / 2 >> level;

		UNROLL
		for (int pair = 0; pair < ROWS / 2; pair++) {
			int block = pair / half, entry = (1 << level) + block;
			int low = pair + block * half, high = low + half;
			F a = values[low];
			F b = TRANSPOSED ? values[high] : twiddled(params, entry, values[high]);

			values[low] = a + b;
			values[high] = TRANSPOSED ? twiddled(params, entry, a - b) : a - b;
		}
	}
	UNROLL
	for (int row = 0; row < ROWS; row++)
		values[row].store(params.values, row * params.width + column);
}

template <typename F, int LEVELS>
DEVICE void transform_columns(const column_params &params)
{
	uint64_t column = thread_index();

	if (column >= params.width)
		return;
	if (params.transposed)
		transform_column<F, LEVELS, true>(params, column);
	else
		transform_column<F, LEVELS, false>(params, column);
}

} // namespace

#define COLUMN_KERNELS(levels)                                                                     \
	KERNEL(columns_##levels##_bls12_381, column_params, COLUMN_THREADS, 3)                     \
	{                                                                                          \
		transform_columns<PrimeField<Bls12381Scalar>, levels>(params);                     \
	}                                                                                          \
	KERNEL(columns_##levels##_bn254, column_params, COLUMN_THREADS, 3)                         \
	{                                                                                          \
		transform_columns<PrimeField<Bn254Scalar>, levels>(params);                        \
	}

COLUMN_KERNELS(1)
COLUMN_KERNELS(2)
COLUMN_KERNELS(3)
