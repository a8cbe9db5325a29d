/* SPDX-License-Identifier: MIT */
/* CUDA's barriers, shuffles and votes, for kernel_shim.h. */
#ifndef CUDASIM_SHIM_COLLECTIVES_H
#define CUDASIM_SHIM_COLLECTIVES_H

inline void __syncthreads()
{
	cudasim_barrier(0);
}

inline int __syncthreads_count(int predicate)
{
	return cudasim_barrier(predicate);
}

inline int __syncthreads_or(int predicate)
{
	return cudasim_barrier(predicate) != 0;
}

inline void __syncwarp(unsigned int mask = ~0u)
{
	cudasim_collective(CUDASIM_SYNC_WARP, mask, 0, 0);
}

template <class T>
inline T cudasim_shuffle(unsigned int mask, T value, unsigned int source_lane)
{
	static_assert(std::is_arithmetic<T>::value, "CUDA shuffles only numbers");
	uint64_t bits = 0;

	memcpy(&bits, &value, sizeof(value));
	bits = cudasim_collective(CUDASIM_SHUFFLE, mask, bits, source_lane);
	memcpy(&value, &bits, sizeof(value));
	return value;
}

template <class T>
inline T __shfl_sync(unsigned int mask, T value, int source, int width = 32)
{
	return cudasim_shuffle(mask, value,
			       (cudasim_position.lane & -width) | (source & (width - 1)));
}

template <class T>
inline T __shfl_xor_sync(unsigned int mask, T value, int flip, int width = 32)
{
	unsigned int lane = cudasim_position.lane;
	unsigned int source = (lane ^ flip) % CUDASIM_WARP_SIZE;

	return cudasim_shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

template <class T>
inline T __shfl_up_sync(unsigned int mask, T value, unsigned int delta, int width = 32)
{
	unsigned int lane = cudasim_position.lane;

	delta %= CUDASIM_WARP_SIZE;
	return cudasim_shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}

template <class T>
inline T __shfl_down_sync(unsigned int mask, T value, unsigned int delta, int width = 32)
{
	unsigned int lane = cudasim_position.lane;
	unsigned int source = lane + delta % CUDASIM_WARP_SIZE;

	return cudasim_shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

inline unsigned int __ballot_sync(unsigned int mask, int predicate)
{
	return cudasim_collective(CUDASIM_BALLOT, mask, predicate != 0, 0);
}

inline int __any_sync(unsigned int mask, int predicate)
{
	return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned int mask, int predicate)
{
	return __ballot_sync(mask, !predicate) == 0;
}

template <class T>
inline unsigned int __match_any_sync(unsigned int mask, T value)
{
	static_assert(std::is_integral<T>::value, "only integers are matched here");
	return cudasim_collective(CUDASIM_MATCH, mask, value, 0);
}

#endif
