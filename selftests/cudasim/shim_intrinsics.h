/* SPDX-License-Identifier: MIT */
/* CUDA's atomics and integer intrinsics, for kernel_shim.h. */
#ifndef CUDASIM_SHIM_INTRINSICS_H
#define CUDASIM_SHIM_INTRINSICS_H

template <class A, class B>
inline std::common_type_t<A, B> min(A a, B b)
{
	using Common = std::common_type_t<A, B>;

	return (Common)a < (Common)b ? a : b;
}

template <class A, class B>
inline std::common_type_t<A, B> max(A a, B b)
{
	using Common = std::common_type_t<A, B>;

	return (Common)a > (Common)b ? a : b;
}

/* One thread runs at a time, so plain updates are atomic. */
#define CUDASIM_ATOMIC(name, update)                                                               \
	template <class T>                                                                         \
	inline T name(T *address, std::common_type_t<T> value)                                     \
	{                                                                                          \
		const T old = *address;                                                            \
		*address = (update);                                                               \
		return old;                                                                        \
	}

CUDASIM_ATOMIC(atomicAdd, old + value)
CUDASIM_ATOMIC(atomicSub, old - value)
CUDASIM_ATOMIC(atomicMin, min(old, value))
CUDASIM_ATOMIC(atomicMax, max(old, value))
CUDASIM_ATOMIC(atomicOr, old | value)
CUDASIM_ATOMIC(atomicExch, value)

inline void __threadfence()
{
}

inline void __trap()
{
	cudasim_trap("it called __trap()");
}

template <class T>
inline T __ldg(const T *address)
{
	return *address;
}

inline int __popc(unsigned int value)
{
	return __builtin_popcount(value);
}

inline int __clz(unsigned int value)
{
	return value ? __builtin_clz(value) : 32;
}

inline int __ffs(unsigned int value)
{
	return __builtin_ffs(value);
}

inline unsigned int __brev(unsigned int value)
{
	value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
	value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
	value = (value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f);
	return __builtin_bswap32(value);
}

inline unsigned int __umulhi(unsigned int a, unsigned int b)
{
	return (uint64_t)a * b >> 32;
}

inline unsigned int __funnelshift_l(unsigned int low, unsigned int high, unsigned int shift)
{
	return ((uint64_t)high << 32 | low) << shift % 32 >> 32;
}

inline unsigned int __funnelshift_r(unsigned int low, unsigned int high, unsigned int shift)
{
	return ((uint64_t)high << 32 | low) >> shift % 32;
}

#endif
