// SPDX-License-Identifier: MIT
/*
 * A Groth16 prover's work between its NTTs and MSMs: a sparse matrix times the
 * witness, and products of values. A thread takes a row. Circuits have a few rows
 * of thousands of terms, so its warp then sums each long row together.
 */
#include "common/kernel.cuh"
#include "field/prime_field.cuh"
#include "groth16/params.h"

namespace
{

// A shared row costs the warp about two products more, and rows this long are rarely neighbours.
constexpr uint32_t LONG_ROW = 64;

template <typename Field>
DEVICE Field sum_terms(const groth16_rows_params &params, size_t first, size_t end, uint32_t step)
{
	Field sum = {};

	NO_UNROLL
	for (size_t term = first; term < end; term += step)
		sum = sum + Field::load(params.coefficients, term) *
				    Field::load(params.witness, params.signals[term]);
	return sum;
}

template <typename Field>
DEVICE Field sum_over_warp(Field sum)
{
	NO_UNROLL
	for (int distance = WARP_SIZE / 2; distance; distance /= 2) {
		Field other;

		UNROLL
		for (int i = 0; i < Field::N; i++)
			other.value[i] = __shfl_xor_sync(WHOLE_WARP, sum.value[i], distance);
		sum = sum + other;
	}
	return sum;
}

template <typename Field>
DEVICE void evaluate_rows(const groth16_rows_params &params)
{
	uint32_t row = thread_index(), first = 0, end = 0;

	if (row < params.rows) {
		first = params.starts[row] - params.first_term;
		end = params.starts[row + 1] - params.first_term;
	}

	bool is_long = end - first > LONG_ROW;
	Field sum = sum_terms<Field>(params, first, is_long ? first : end, 1);

	for (uint32_t owners = __ballot_sync(WHOLE_WARP, is_long); owners; owners &= owners - 1) {
		uint32_t owner = __ffs(owners) - 1;
		size_t its_first = __shfl_sync(WHOLE_WARP, first, owner);
		size_t its_end = __shfl_sync(WHOLE_WARP, end, owner);
		Field total = sum_over_warp(
			sum_terms<Field>(params, its_first + lane_index(), its_end, WARP_SIZE));

		if (lane_index() == owner)
			sum = total;
	}
	if (row < params.rows)
		sum.store(params.values, row);
}

template <typename Field>
DEVICE void multiply_values(const groth16_products_params &params)
{
	size_t a = thread_index(), b = a + params.count, c = b + params.count;

	if (a >= params.count)
		return;

	Field product = Field::load(params.values, a) * Field::load(params.values, b);

	if (params.subtract)
		(product - Field::load(params.values, c)).store(params.values, a);
	else
		product.store(params.values, c);
}

} // namespace

#define GROTH16_KERNELS(curve, Field)                                                              \
	KERNEL(groth16_rows_##curve, groth16_rows_params, GROTH16_THREADS, 3)                      \
	{                                                                                          \
		evaluate_rows<Field>(params);                                                      \
	}                                                                                          \
	KERNEL(groth16_products_##curve, groth16_products_params, GROTH16_THREADS, 4)              \
	{                                                                                          \
		multiply_values<Field>(params);                                                    \
	}

GROTH16_KERNELS(bls12_381, PrimeField<Bls12381Scalar>)
GROTH16_KERNELS(bn254, PrimeField<Bn254Scalar>)

KERNEL(groth16_place, groth16_place_params, GROTH16_THREADS, 4)
{
	uint32_t index = thread_index();

	if (index < params.count)
		store_integer(
			static_cast<Integer<8> *>(params.to) + params.places[index],
			load_integer<8>(static_cast<const Integer<8> *>(params.from) + index));
}
