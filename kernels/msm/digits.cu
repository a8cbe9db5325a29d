// SPDX-License-Identifier: MIT
/*
 * From scalars to signed digits, a thread for each scalar. One above r / 2 is
 * replaced by r minus it, with its point negated. That frees the top bit for the
 * last carry, and makes small negative scalars as cheap as small positive ones.
 */
#include "common/scan.cuh"
#include "field/prime_field.cuh"
#include "msm/params.h"

namespace
{

struct SignedScalar {
	Integer<8> magnitude;
	bool negative;
};

template <typename Prime>
DEVICE SignedScalar load_scalar(const void *scalars, size_t index, bool montgomery)
{
	using Field = PrimeField<Prime>;
	Field scalar = Field::load(scalars, index);

	if (montgomery)
		scalar = Field::reduce(slice<0, 16>(scalar.value));
	while (!is_less(scalar.value, Field::modulus()))
		subtract_from(scalar.value, Field::modulus());

	Integer<8> opposite = scalar.negated().value;
	bool negative = is_less(opposite, scalar.value);

	return { select(negative, opposite, scalar.value), negative };
}

template <typename Prime>
DEVICE void write_digits(const msm_params &params)
{
	uint32_t index = thread_index();
	SignedScalar scalar = {};
	uint32_t start = 0, carry = 0;

	if (index >= params.row_length)
		return;
	if (index < params.count)
		scalar = load_scalar<Prime>(params.scalars, index, params.montgomery);

	for (uint32_t window = 0; window < params.sets; window++) {
		uint32_t width = (window + 1) * params.scalar_bits / params.sets - start;
		uint32_t radix = 1u << width;
		uint32_t digit = (scalar.magnitude[0] & (radix - 1)) + carry;

		carry = digit > radix / 2;
		if (carry)
			digit = radix - digit;

		uint32_t sign = carry != scalar.negative ? MSM_NEGATE : 0;

		params.digits[(size_t)window * params.row_length + index] =
			digit ? (digit - 1) | sign : MSM_NO_DIGIT;
		shift_right(scalar.magnitude, width);
		start += width;
	}
}

DEVICE uint32_t bit_length(const Integer<8> &value)
{
	uint32_t length = 0;

	UNROLL
	for (int i = 0; i < 8; i++)
		if (value[i])
			length = 32 * i + 32 - __clz(value[i]);
	return length;
}

template <typename Prime>
DEVICE void take_census(const msm_census_params &params)
{
	uint32_t bits = 0;

	for (size_t i = threadIdx.x; i < params.samples; i += blockDim.x) {
		SignedScalar scalar =
			load_scalar<Prime>(params.scalars, i * params.step, params.montgomery);

		bits += bit_length(scalar.magnitude);
	}
	bits = block_inclusive_sum(bits);
	if (threadIdx.x == blockDim.x - 1)
		*params.bits = bits;
}

} // namespace

KERNEL(msm_digits_bls12_381, msm_params, MSM_SORT_THREADS, 4)
{
	write_digits<Bls12381Scalar>(params);
}

KERNEL(msm_digits_bn254, msm_params, MSM_SORT_THREADS, 4)
{
	write_digits<Bn254Scalar>(params);
}

KERNEL(msm_census_bls12_381, msm_census_params, MSM_SORT_THREADS, 1)
{
	take_census<Bls12381Scalar>(params);
}

KERNEL(msm_census_bn254, msm_census_params, MSM_SORT_THREADS, 1)
{
	take_census<Bn254Scalar>(params);
}
