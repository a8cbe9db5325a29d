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
 * A tile lies in shared memory as two planes of 16-byte words.
 */
#include "field/prime_field.cuh"
#include "ntt/params.h"

namespace
{

DEVICE uint32_t low_bits(uint32_t value, uint32_t bits)
{
	return value & ((1u << bits) - 1);
}

DEVICE uint32_t insert_zeros(uint32_t value, uint32_t position, uint32_t bits)
{
	return (value >> position << position << bits) | low_bits(value, position);
}

// Reverses the index within its transform, and keeps the transform's number.
DEVICE uint32_t reverse_index(uint32_t index, uint32_t log_size)
{
	return (index >> log_size << log_size) | __brev(index) >> (32 - log_size);
}

template <typename F>
DEVICE F look_up(const ntt_table &table, uint32_t index)
{
	F entry = F::load(table.low, low_bits(index, table.low_bits));

	if (table.high && index >> table.low_bits)
		entry = entry * F::load(table.high, index >> table.low_bits);
	return entry;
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
		for (uint32_t slot = threadIdx.x; slot < size; slot += blockDim.x) {
			uint32_t index = index_of(slot);
			F value = index < params.count ? F::load(params.source, index) : F{};

			put(slot, scaled(value, params.before, index, params.reversed_input));
		}
	}

	template <bool TRANSPOSED>
	DEVICE void run_stage(uint32_t row_bit) const
	{
		uint32_t slot_bit = row_bit + params.column_bits;

		NO_UNROLL
		for (uint32_t pair = threadIdx.x; pair < size / 2; pair += blockDim.x) {
			uint32_t first = insert_zeros(pair, slot_bit, 1);
			uint32_t second = first | 1u << slot_bit;
			uint32_t run = low_bits(index_of(first), params.log_size) >>
				       (params.row_shift + row_bit + 1);
			F b = get(second);

			if (TRANSPOSED) {
				F a = get(first);

				put(first, a + b);
				b = a - b;
			}
			if (run)
				b = b * look_up<F>(params.twiddles, run);
			if (!TRANSPOSED) {
				F a = get(first);

				put(first, a + b);
				b = a - b;
			}
			put(second, b);
		}
	}

	DEVICE void write() const
	{
		for (uint32_t slot = threadIdx.x; slot < size; slot += blockDim.x) {
			uint32_t index = index_of(slot);

			if (index >= params.count)
				continue;

			F value = scaled(get(slot), params.after, index, !params.reversed_input);

			if (params.reverse_on_store)
				index = reverse_index(index, params.log_size);
			value.store(params.destination, index);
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

	// Mirrors every other group of 8, so that stages of distance under 8 use all banks.
	DEVICE uint4 *address(uint32_t slot) const
	{
		return words + (slot & 8 ? slot ^ 7 : slot);
	}

	DEVICE F get(uint32_t slot) const
	{
		return { load_integer<F::N>(address(slot), size) };
	}

	DEVICE void put(uint32_t slot, const F &value) const
	{
		store_integer(address(slot), value.value, size);
	}

	DEVICE F scaled(const F &value, const ntt_table &factors, uint32_t index,
			bool reversed) const
	{
		if (!factors.low)
			return value;
		if (reversed)
			index = reverse_index(index, params.log_size);
		return value * look_up<F>(factors, low_bits(index, params.log_size));
	}
};

template <typename F, bool TRANSPOSED>
DEVICE void run_pass(const ntt_pass_params &params)
{
	DYNAMIC_SHARED(uint4, words);
	Tile<F> tile(params, words);

	tile.read();
	__syncthreads();
	NO_UNROLL
	for (uint32_t stage = 0; stage < params.row_bits; stage++) {
		tile.template run_stage<TRANSPOSED>(TRANSPOSED ? stage
							       : params.row_bits - 1 - stage);
		__syncthreads();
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

template <typename F>
DEVICE void fill_table(const ntt_fill_params &params)
{
	uint32_t index = thread_index();
	F entry = from_words<F>(params.first);

	if (index >= params.count)
		return;
	NO_UNROLL
	for (uint32_t bit = 0; index >> bit; bit++)
		if (index >> bit & 1)
			entry = entry * from_words<F>(params.factors[bit]);
	entry.store(params.table, index);
}

} // namespace

#ifndef NTT_BLOCKS
#define NTT_BLOCKS 4
#endif

#define NTT_KERNELS(curve, Field)                                                                  \
	KERNEL(ntt_from_natural_##curve, ntt_pass_params, NTT_THREADS, NTT_BLOCKS)                 \
	{                                                                                          \
		run_pass<Field, false>(params);                                                    \
	}                                                                                          \
	KERNEL(ntt_from_reversed_##curve, ntt_pass_params, NTT_THREADS, NTT_BLOCKS)                \
	{                                                                                          \
		run_pass<Field, true>(params);                                                     \
	}                                                                                          \
	KERNEL(ntt_fill_##curve, ntt_fill_params, NTT_THREADS, 2)                                  \
	{                                                                                          \
		fill_table<Field>(params);                                                         \
	}

NTT_KERNELS(bls12_381, PrimeField<Bls12381Scalar>)
NTT_KERNELS(bn254, PrimeField<Bn254Scalar>)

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
