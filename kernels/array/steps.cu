// SPDX-License-Identifier: MIT
/*
 * Element-wise work, which is also how pieces are filled, packed and combined. A thread
 * makes one pack of the result. Dense kernels serve operands that are contiguous or scalar;
 * wide ones, those whose rows are contiguous or constant; narrow ones, any strides.
 * The step is chosen at run time, since a branch that all take costs nothing beside memory.
 */
#include "array/elements.cuh"

template <typename P>
DEVICE P run_step(uint32_t step, const P (&inputs)[ARRAY_INPUTS])
{
#define STEP_CASE(name)                                                                            \
	case name:                                                                                 \
		return apply_to_packs<name>(inputs[0], inputs[1], inputs[2])

	switch (step) {
		STEP_CASE(STEP_NEGATE);
		STEP_CASE(STEP_ABSOLUTE);
		STEP_CASE(STEP_ADD);
		STEP_CASE(STEP_SUBTRACT);
		STEP_CASE(STEP_MULTIPLY);
		STEP_CASE(STEP_DIVIDE);
		STEP_CASE(STEP_MINIMUM);
		STEP_CASE(STEP_MAXIMUM);
		STEP_CASE(STEP_MULTIPLY_SUBTRACT);
	default:
		return inputs[0];
	}
}

template <typename T>
DEVICE void dense_step(const array_step_params &params)
{
	using P = Pack<T, wide_lanes<T>>;
	uint64_t index = long_thread_index(), element = index * wide_lanes<T>;
	P inputs[ARRAY_INPUTS];

	if (index >= params.count)
		return;
	UNROLL
	for (int i = 0; i < ARRAY_INPUTS; i++) {
		inputs[i] = P::of(params.inputs[i].scalar);
		if (params.inputs[i].data)
			inputs[i] = P::load(params.inputs[i].data, element);
	}
	run_step(params.step, inputs).store(params.result.data, element);
}

template <typename T, int LANES>
DEVICE Pack<T, LANES> load_operand(const array_operand &operand, uint64_t element)
{
	Pack<T, LANES> pack;

	if (!operand.data)
		return pack.of(operand.scalar);
	if constexpr (LANES > 1) {
		if (!operand.strides[0]) {
			UNROLL
			for (int i = 0; i < LANES; i++)
				pack.lane[i] = load_element<T>(operand.data, element);
			return pack;
		}
	}
	return pack.load(operand.data, element);
}

template <typename T, int LANES>
DEVICE void strided_step(const array_step_params &params)
{
	uint64_t index = long_thread_index(), result = 0, elements[ARRAY_INPUTS] = {};
	Pack<T, LANES> inputs[ARRAY_INPUTS];

	if (index >= params.count)
		return;
	NO_UNROLL
	for (uint32_t axis = 0; axis < params.axes; axis++) {
		uint64_t rest = axis + 1 < params.axes ? index / params.extents[axis] : 0;
		uint64_t position = (index - rest * params.extents[axis]) * (axis ? 1 : LANES);

		result += position * params.result.strides[axis];
		UNROLL
		for (int i = 0; i < ARRAY_INPUTS; i++)
			elements[i] += position * params.inputs[i].strides[axis];
		index = rest;
	}
	UNROLL
	for (int i = 0; i < ARRAY_INPUTS; i++)
		inputs[i] = load_operand<T, LANES>(params.inputs[i], elements[i]);
	run_step(params.step, inputs).store(params.result.data, result);
}

#define STEP_KERNELS(name, T)                                                                      \
	KERNEL(array_dense_##name, array_step_params, ARRAY_THREADS, 4)                            \
	{                                                                                          \
		dense_step<T>(params);                                                             \
	}                                                                                          \
	KERNEL(array_narrow_##name, array_step_params, ARRAY_THREADS, 4)                           \
	{                                                                                          \
		strided_step<T, 1>(params);                                                        \
	}
#define WIDE_STEP_KERNEL(name, T)                                                                  \
	KERNEL(array_wide_##name, array_step_params, ARRAY_THREADS, 4)                             \
	{                                                                                          \
		strided_step<T, wide_lanes<T>>(params);                                            \
	}

FOR_EACH_NUMBER(STEP_KERNELS)
FOR_EACH_NUMBER(WIDE_STEP_KERNEL)
FOR_EACH_FIELD(STEP_KERNELS)
