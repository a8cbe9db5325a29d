// SPDX-License-Identifier: MIT
// The six types of element under one set of operators, and packs of them.
#pragma once

#include <math.h>

#include "array/params.h"
#include "common/kernel.cuh"
#include "field/prime_field.cuh"

using Bls12381Element = PrimeField<Bls12381Scalar>;
using Bn254Element = PrimeField<Bn254Scalar>;

template <typename T>
constexpr bool is_field = sizeof(T) > ARRAY_PACK_BYTES;

// Integers add and multiply as unsigned, so that they wrap.
template <typename T>
struct Signed {
	using Type = T;
};

template <>
struct Signed<uint32_t> {
	using Type = int32_t;
};

template <>
struct Signed<uint64_t> {
	using Type = int64_t;
};

template <typename T>
constexpr bool is_float = T(0.5) != 0;

template <typename T>
DEVICE T divide_down(T a, T b)
{
	typename Signed<T>::Type x = a, y = b;

	if (y == 0 || y == -1)
		return a * b;

	auto quotient = x / y;

	return quotient - (quotient * y != x && (x < 0) != (y < 0));
}

template <int STEP, typename T>
DEVICE T apply_to_numbers(T a, T b, T c)
{
	typename Signed<T>::Type x = a, y = b;

	if constexpr (STEP == STEP_MINIMUM)
		return x < y || x != x ? a : b;
	else if constexpr (STEP == STEP_MAXIMUM)
		return x > y || x != x ? a : b;
	else if constexpr (STEP == STEP_NEGATE)
		return -a;
	else if constexpr (STEP == STEP_ABSOLUTE && is_float<T>)
		return fabs(a);
	else if constexpr (STEP == STEP_ABSOLUTE)
		return x < 0 ? 0 - a : a;
	else if constexpr (STEP == STEP_DIVIDE && is_float<T>)
		return a / b;
	else if constexpr (STEP == STEP_DIVIDE)
		return divide_down(a, b);
	else if constexpr (is_float<T>)
		return fma(a, b, -c);
	else
		return a * b - c;
}

// The host asks no field for a step that it lacks.
template <int STEP, typename T>
DEVICE T apply(const T &a, const T &b, const T &c = {})
{
	if constexpr (STEP == STEP_COPY)
		return a;
	else if constexpr (STEP == STEP_ADD)
		return a + b;
	else if constexpr (STEP == STEP_SUBTRACT)
		return a - b;
	else if constexpr (STEP == STEP_MULTIPLY)
		return a * b;
	else if constexpr (!is_field<T>)
		return apply_to_numbers<STEP>(a, b, c);
	else if constexpr (STEP == STEP_NEGATE)
		return T{} - a;
	else if constexpr (STEP == STEP_MULTIPLY_SUBTRACT)
		return a * b - c;
	else
		return a;
}

template <typename T>
constexpr int wide_lanes = is_field<T> ? 1 : ARRAY_PACK_BYTES / sizeof(T);

// Its alignment lets it move in one instruction, or two for a field.
template <typename T, int LANES>
struct alignas(is_field<T> ? ARRAY_PACK_BYTES : sizeof(T) * LANES) Pack {
	T lane[LANES];

	static DEVICE Pack load(const void *array, uint64_t element)
	{
		if constexpr (is_field<T>)
			return { T::load(array, element) };
		else
			return *reinterpret_cast<const Pack *>(static_cast<const T *>(array) +
							       element);
	}

	static DEVICE Pack of(const array_element &element)
	{
		Pack pack;

		memcpy(&pack, element.words, sizeof(pack));
		return pack;
	}

	DEVICE void store(void *array, uint64_t element) const
	{
		if constexpr (is_field<T>)
			lane[0].store(array, element);
		else
			*reinterpret_cast<Pack *>(static_cast<T *>(array) + element) = *this;
	}
};

template <typename T>
DEVICE T load_element(const void *array, uint64_t element)
{
	return Pack<T, 1>::load(array, element).lane[0];
}

template <typename T>
DEVICE void store_element(void *array, uint64_t element, const T &value)
{
	Pack<T, 1>{ { value } }.store(array, element);
}

template <int STEP, typename T, int LANES>
DEVICE Pack<T, LANES> apply_to_packs(const Pack<T, LANES> &a, const Pack<T, LANES> &b,
				     const Pack<T, LANES> &c = {})
{
	Pack<T, LANES> result;

	UNROLL
	for (int i = 0; i < LANES; i++)
		result.lane[i] = apply<STEP>(a.lane[i], b.lane[i], c.lane[i]);
	return result;
}

DEVICE uint64_t long_thread_index()
{
	return uint64_t(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
}

#define FOR_EACH_NUMBER(kernels)                                                                   \
	kernels(float32, float) kernels(float64, double) kernels(int32, uint32_t)                  \
		kernels(int64, uint64_t)
#define FOR_EACH_FIELD(kernels) kernels(bls12_381, Bls12381Element) kernels(bn254, Bn254Element)
