// SPDX-License-Identifier: MIT
/*
 * The matrix product for integers and fields, and for floats without cuBLAS. A block of
 * 16 x 16 threads makes a square tile of the result, from strips of both factors that pass
 * through shared memory. A thread's elements lie 16 apart, so that accesses are contiguous.
 */
#include "array/elements.cuh"

constexpr uint32_t SIDE = 16;

template <typename T>
DEVICE T load_or_zero(const T *matrix, uint64_t row, uint64_t rows, uint64_t column,
		      uint64_t columns)
{
	return row < rows && column < columns ? load_element<T>(matrix, row * columns + column)
					      : T{};
}

template <typename T, uint32_t TILE>
DEVICE void multiply_tile(const array_matmul_params &params)
{
	constexpr uint32_t EACH = TILE / SIDE;
	__shared__ T left[TILE][SIDE + 1], right[SIDE][TILE];
	uint32_t across = (params.columns + TILE - 1) / TILE,
		 down = (params.rows + TILE - 1) / TILE;
	uint32_t x = threadIdx.x % SIDE, y = threadIdx.x / SIDE,
		 matrix = blockIdx.x / across / down;
	uint64_t row = uint64_t(blockIdx.x / across % down) * TILE + y;
	uint64_t column = uint64_t(blockIdx.x % across) * TILE + x;
	const T *a = static_cast<const T *>(params.a) + matrix * params.a_stride;
	const T *b = static_cast<const T *>(params.b) + matrix * params.b_stride;
	T sums[EACH][EACH] = {};

	for (uint64_t first = 0; first < params.depth; first += SIDE) {
		uint32_t depth = min(params.depth - first, uint64_t(SIDE));

		UNROLL
		for (uint32_t i = 0; i < TILE; i += SIDE) {
			left[y + i][x] =
				load_or_zero(a, row + i, params.rows, first + x, params.depth);
			right[y][x + i] = load_or_zero(b, first + y, params.depth, column + i,
						       params.columns);
		}
		__syncthreads();
		NO_UNROLL
		for (uint32_t k = 0; k < depth; k++) {
			UNROLL
			for (uint32_t i = 0; i < EACH * EACH; i++) {
				T &sum = sums[i / EACH][i % EACH];

				sum = sum +
				      left[y + i / EACH * SIDE][k] * right[k][x + i % EACH * SIDE];
			}
		}
		__syncthreads();
	}
	UNROLL
	for (uint32_t i = 0; i < EACH * EACH; i++) {
		uint64_t to_row = row + i / EACH * SIDE, to_column = column + i % EACH * SIDE;

		if (to_row < params.rows && to_column < params.columns)
			store_element(params.c,
				      matrix * params.c_stride + to_row * params.columns +
					      to_column,
				      sums[i / EACH][i % EACH]);
	}
}

#define MATMUL_KERNEL(name, T)                                                                     \
	KERNEL(array_matmul_##name, array_matmul_params, ARRAY_THREADS, 2)                         \
	{                                                                                          \
		multiply_tile<T, is_field<T> ? ARRAY_FIELD_TILE : ARRAY_NUMBER_TILE>(params);      \
	}

FOR_EACH_NUMBER(MATMUL_KERNEL)
FOR_EACH_FIELD(MATMUL_KERNEL)
