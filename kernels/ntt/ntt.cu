// SPDX-License-Identifier: MIT
/*
 * The NTT, in passes of up to ten stages through shared memory.
 *
 * From natural input, the stage of index bit q splits each run of 2^(q+1) values,
 * a polynomial modulo x^(2^(q+1)) - t^2, into its residues modulo x^(2^q) - t and
 * x^(2^q) + t. The twiddle t depends on the run alone, so no pass needs a twist,
 * and run 0 needs no multiplication. The output is bit-reversed. From reversed
 * input, the transposed network runs backwards over the same twiddles.
 *
 * A tile lies in shared memory as two planes of 16-byte words. A thread runs two
 * stages at a time, on four values in registers.
 */
#include "common/async_copy.cuh"
#include "field/fixed_factor.cuh"
#include "ntt/params.h"

namespace
{

DEVICE uint32_t insert_zeros(uint32_t value, uint32_t position, uint32_t bits)
{
	return (value >> position << position << bits) | low_bits(value, position);
}

// Reverses the index within its transform, and keeps the transform's number.
DEVICE uint32_t reverse_index(uint32_t index, uint32_t log_size)
{
	return (index >> log_size << log_size) | __brev(index) >> (32 - log_size);
}

// A loop, so that a table's two levels share one copy of the code.
template <typename Prime>
DEVICE void multiply_by_entry(PrimeField<Prime> *values, int count, const ntt_table &table,
			      uint32_t index)
{
	uint32_t high = table.high ? index >> table.low_bits : 0;

	index = low_bits(index, table.low_bits);
	NO_UNROLL
	for (const void *level = table.low;; level = table.high, index = high, high = 0) {
		auto factor = FixedFactor<Prime>::load(level, index);

		UNROLL
		for (int i = 0; i < count; i++)
			values[i] = factor.times(values[i]);
		if (!high)
			return;
	}
}

template <typename F>
DEVICE void sum_and_difference(F &a, F &b)
{
	F sum = a + b;

	b = a - b;
	a = sum;
}

template <typename F>
class Tile
{
public:
	DEVICE Tile(const ntt_pass_params &params, uint4 *words)
	    : params(params), words(words), size(1u << (params.row_bits + params.column_bits))
	{
		if (params.column_shift < params.row_shift)
			origin = insert_zeros(blockIdx.x << params.column_bits, params.row_shift,
					      params.row_bits);
		else
			origin = insert_zeros(blockIdx.x << params.row_bits, params.column_shift,
					      params.column_bits);
	}

	DEVICE void read() const
	{
		NO_UNROLL
		for (uint32_t slot = threadIdx.x; slot < size; slot += blockDim.x) {
			uint32_t index = index_of(slot);

			// Slots past the batch are whole transforms, which are computed and
			// dropped.
			const uint4 *source = static_cast<const uint4 *>(params.source) +
					      2 * (size_t)min(index, params.count - 1);

			copy_to_shared(words + swizzle(slot), source);
			copy_to_shared(words + size + swizzle(slot), source + 1);
		}
		wait_for_copies();
		if (params.before.low)
			scale(params.before, params.reversed_input);
		__syncthreads();
	}

	// Runs the stages of BITS row bits from @row_bit up, with 2^BITS values in registers.
	template <bool TRANSPOSED, int BITS>
	DEVICE void run_stages(uint32_t row_bit) const
	{
		constexpr int COUNT = 1 << BITS;
		uint32_t slot_bit = row_bit + params.column_bits;

		NO_UNROLL
		for (uint32_t group = threadIdx.x; group < size / COUNT; group += blockDim.x) {
			uint32_t first = insert_zeros(group, slot_bit, BITS);
			uint32_t run = low_bits(index_of(first), params.log_size) >>
				       (params.row_shift + row_bit + BITS);
			F values[COUNT];

			UNROLL
			for (int i = 0; i < COUNT; i++)
				values[i] = get(swizzle(first) ^ swizzle(i << slot_bit));
			UNROLL
			for (int stage = 0; stage < BITS; stage++)
				run_stage<TRANSPOSED>(values, TRANSPOSED ? stage : BITS - 1 - stage,
						      run);
			UNROLL
			for (int i = 0; i < COUNT; i++)
				put(swizzle(first) ^ swizzle(i << slot_bit), values[i]);
		}
		__syncthreads();
	}

	DEVICE void write() const
	{
		if (params.after.low)
			scale(params.after, !params.reversed_input);
		for (uint32_t slot = threadIdx.x; slot < size; slot += blockDim.x) {
			uint32_t index = index_of(slot);

			if (index < params.count)
				get(swizzle(slot))
					.store(params.destination,
					       params.reverse_on_store
						       ? reverse_index(index, params.log_size)
						       : index);
		}
	}

private:
	const ntt_pass_params &params;
	uint4 *words;
	uint32_t size;
	uint32_t origin;

	DEVICE uint32_t index_of(uint32_t slot) const
	{
		return origin | slot >> params.column_bits << params.row_shift |
		       low_bits(slot, params.column_bits) << params.column_shift;
	}

	// A slot's place. Stages of short distance then use all banks. It is linear over xor.
	static DEVICE uint32_t swizzle(uint32_t slot)
	{
		return slot ^ (slot & 8 ? 7 : 0) ^ (slot & 16 ? 5 : 0);
	}

	DEVICE F get(uint32_t place) const
	{
		return { load_integer<F::N>(words + place, size) };
	}

	DEVICE void put(uint32_t place, const F &value) const
	{
		store_integer(words + place, value.value, size);
	}

	// @values are the whole of @outer_run, which this stage sees as one or more runs.
	template <bool TRANSPOSED, int COUNT>
	DEVICE void run_stage(F (&values)[COUNT], int bit, uint32_t outer_run) const
	{
		int half = 1 << bit, runs = COUNT / 2 / half;

		UNROLL
		for (int inner = 0; inner < runs; inner++) {
			F *low = values + 2 * half * inner, *high = low + half;
			uint32_t run = outer_run * runs + inner;

			UNROLL
			for (int i = 0; TRANSPOSED && i < half; i++)
				sum_and_difference(low[i], high[i]);
			if (inner || run)
				multiply_by_entry(high, half, params.twiddles, run);
			UNROLL
			for (int i = 0; !TRANSPOSED && i < half; i++)
				sum_and_difference(low[i], high[i]);
		}
	}

	// Each thread takes the slots that it reads and writes, so no barrier is needed.
	DEVICE void scale(const ntt_table &factors, bool reversed) const
	{
		NO_UNROLL
		for (uint32_t slot = threadIdx.x; slot < size; slot += blockDim.x) {
			uint32_t index = reversed ? reverse_index(index_of(slot), params.log_size)
						  : index_of(slot);
			F value = get(swizzle(slot));

			multiply_by_entry(&value, 1, factors, low_bits(index, params.log_size));
			put(swizzle(slot), value);
		}
	}
};

template <typename F, bool TRANSPOSED>
DEVICE void run_pass(const ntt_pass_params &params)
{
	DYNAMIC_SHARED(uint4, words);
	Tile<F> tile(params, words);
	// Stages go in pairs from the bottom up, unless there are threads to spare.
	uint32_t paired = 4 * blockDim.x > 1u << (params.row_bits + params.column_bits)
				  ? 0
				  : params.row_bits & ~1u;

	tile.read();
	if (TRANSPOSED) {
		NO_UNROLL
		for (uint32_t bit = 0; bit < paired; bit += 2)
			tile.template run_stages<true, 2>(bit);
		NO_UNROLL
		for (uint32_t bit = paired; bit < params.row_bits; bit++)
			tile.template run_stages<true, 1>(bit);
	} else {
		NO_UNROLL
		for (uint32_t bit = params.row_bits; bit > paired; bit--)
			tile.template run_stages<false, 1>(bit - 1);
		NO_UNROLL
		for (uint32_t bit = paired; bit > 0; bit -= 2)
			tile.template run_stages<false, 2>(bit - 2);
	}
	tile.write();
}

template <typename F>
DEVICE F from_words(const uint64_t (&words)[4])
{
	F element;

	UNROLL
	for (int i = 0; i < F::N; i++)
		element.value[i] = uint32_t(words[i / 2] >> i % 2 * 32);
	return element;
}

template <typename Prime>
DEVICE void fill_table(const ntt_fill_params &params)
{
	using F = PrimeField<Prime>;
	uint32_t index = thread_index();
	F entry = from_words<F>(params.first);

	if (index >= params.count)
		return;
	NO_UNROLL
	for (uint32_t bit = 0; index >> bit; bit++)
		if (index >> bit & 1)
			entry = entry * from_words<F>(params.factors[bit]);
	FixedFactor<Prime>::of(entry).store(params.table, index);
}

} // namespace

#define NTT_KERNELS(curve, Prime)                                                                  \
	KERNEL(ntt_from_natural_##curve, ntt_pass_params, NTT_THREADS, 3)                          \
	{                                                                                          \
		run_pass<PrimeField<Prime>, false>(params);                                        \
	}                                                                                          \
	KERNEL(ntt_from_reversed_##curve, ntt_pass_params, NTT_THREADS, 3)                         \
	{                                                                                          \
		run_pass<PrimeField<Prime>, true>(params);                                         \
	}                                                                                          \
	KERNEL(ntt_fill_##curve, ntt_fill_params, NTT_THREADS, 2)                                  \
	{                                                                                          \
		fill_table<Prime>(params);                                                         \
	}

NTT_KERNELS(bls12_381, Bls12381Scalar)
NTT_KERNELS(bn254, Bn254Scalar)

// For when the budget has no room for a pass to reorder into a second array.
KERNEL(ntt_reverse, ntt_reverse_params, NTT_THREADS, 4)
{
	uint32_t index = thread_index();
	uint32_t partner = reverse_index(index, params.log_size);
	Integer<8> *values = static_cast<Integer<8> *>(params.values);

	if (index >= params.count || partner <= index)
		return;

	Integer<8> mine = load_integer<8>(values + index);

	store_integer(values + index, load_integer<8>(values + partner));
	store_integer(values + partner, mine);
}
