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

#ifndef NO_HIGH
	if (table.high && index >> table.low_bits)
		entry = compact_product(entry, F::load(table.high, index >> table.low_bits));
#endif
	return entry;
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
		for (uint32_t slot = threadIdx.x; slot < size; slot += blockDim.x) {
			uint32_t index = index_of(slot);
			F value = index < params.count ? F::load(params.source, index) : F{};

#ifndef NO_PREFETCH
			if (params.row_shift == 0)
				prefetch_twiddle(index);
#endif
			put(swizzle(slot),
			    scaled(value, params.before, index, params.reversed_input));
		}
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
		for (uint32_t slot = threadIdx.x; slot < size; slot += blockDim.x) {
			uint32_t index = index_of(slot);

			if (index >= params.count)
				continue;

			F value = scaled(get(swizzle(slot)), params.after, index,
					 !params.reversed_input);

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
			if (inner || run) {
				F twiddle = look_up<F>(params.twiddles, run);

				UNROLL
				for (int i = 0; i < half; i++)
					high[i] = high[i] * twiddle;
			}
			UNROLL
			for (int i = 0; !TRANSPOSED && i < half; i++)
				sum_and_difference(low[i], high[i]);
		}
	}

	// The last stages' twiddles are as many as the values. Each index asks for a different one.
	DEVICE void prefetch_twiddle(uint32_t index) const
	{
		uint32_t run = low_bits(index, params.log_size) >> __ffs(index);

		prefetch(static_cast<const F *>(params.twiddles.low) +
			 low_bits(run, params.twiddles.low_bits));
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
	uint32_t pairs = params.row_bits / 2;

	tile.read();
	__syncthreads();
	if (!TRANSPOSED && params.row_bits % 2)
		tile.template run_stages<false, 1>(params.row_bits - 1);
	NO_UNROLL
	for (uint32_t pair = 0; pair < pairs; pair++)
		tile.template run_stages<TRANSPOSED, 2>(2 * (TRANSPOSED ? pair : pairs - 1 - pair));
	if (TRANSPOSED && params.row_bits % 2)
		tile.template run_stages<true, 1>(params.row_bits - 1);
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
#define NTT_BLOCKS 3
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
