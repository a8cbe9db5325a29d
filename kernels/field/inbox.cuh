// SPDX-License-Identifier: MIT
/*
 * Slots in shared memory into which a thread orders field elements while it still
 * computes on the last ones. Registers are too scarce to wait in, and prefetch
 * instructions did not shorten the wait for scattered points.
 */
#pragma once

#include "common/async_copy.cuh"
#include "field/integer.cuh"

template <typename F, int THREADS>
class Inbox
{
public:
	// The launch gives each thread a lane's share of an element for each slot.
	DEVICE Inbox()
	{
		DYNAMIC_SHARED(uint4, inbox_words);

		words = inbox_words + threadIdx.x;
	}

	DEVICE void order(int slot, const void *array, size_t index) const
	{
		copy(slot, static_cast<const uint4 *>(array) + share(index) * WORDS, 1);
	}

	DEVICE void order_striped(int slot, const void *array, uint32_t index) const
	{
		copy(slot, static_cast<const uint4 *>(array) + stripe(index), WARP_SIZE);
	}

	DEVICE void wait() const
	{
		wait_for_copies();
	}

	DEVICE F take(int slot) const
	{
		return { load_integer<4 * WORDS>(words + slot * WORDS * THREADS, THREADS) };
	}

	// A striped array interleaves a warp's 16-byte words, so that each access is contiguous.
	static DEVICE void store_striped(void *array, uint32_t index, const F &element)
	{
		store_integer(static_cast<uint4 *>(array) + stripe(index), element.limbs(),
			      WARP_SIZE);
	}

private:
	static constexpr int WORDS = F::bytes / F::lanes / sizeof(uint4);
	uint4 *words;

	static DEVICE size_t share(size_t index)
	{
		return index * F::lanes + threadIdx.x % F::lanes;
	}

	static DEVICE size_t stripe(uint32_t index)
	{
		return share(index) / WARP_SIZE * (WORDS * WARP_SIZE) + share(index) % WARP_SIZE;
	}

	DEVICE void copy(int slot, const uint4 *source, uint32_t step) const
	{
		UNROLL
		for (int i = 0; i < WORDS; i++) {
			uint4 *destination = words + (slot * WORDS + i) * THREADS;

			copy_to_shared(destination, source + i * step);
		}
	}
};
