// SPDX-License-Identifier: MIT
/*
 * From scalars to signed digits, a thread for each scalar. One above r / 2 is
 * replaced by r minus it, with its point negated. That frees the top bit for the
 * last carry, and makes small negative scalars as cheap as small positive ones.
 */
#include "field/prime_field.cuh"
#include "msm/endomorphism.cuh"
#include "msm/params.h"

namespace
{

struct SignedScalar {
	Integer<8> magnitude;
	bool negative;
	bool carry; // from the window below
};

template <typename Prime>
DEVICE SignedScalar load_scalar(const void *scalars, size_t index, bool montgomery)
{
	using Field = PrimeField<Prime>;
	Field scalar = Field::load(scalars, index);

	if (montgomery)
		scalar = Field{ Integer<8>{ 1 } } * scalar;
	while (!is_less(scalar.value, Field::modulus()))
		subtract_from(scalar.value, Field::modulus());

	Integer<8> opposite = difference(Field::modulus(), scalar.value);
	bool negative = is_less(opposite, scalar.value);

	return { select(negative, opposite, scalar.value), negative, false };
}

DEVICE SignedScalar from_half(const Integer<4> &half, bool negate)
{
	bool negative = half[3] >> 31;

	return { slice<0, 8>(select(negative, difference({}, half), half)), negative != negate,
		 false };
}

// Takes the lowest window off the scalar.
DEVICE uint32_t next_digit(SignedScalar &scalar, uint32_t width)
{
	uint32_t radix = 1u << width;
	uint32_t digit = low_bits(scalar.magnitude[0], width) + scalar.carry;

	shift_right(scalar.magnitude, width);
	scalar.carry = digit > radix / 2;
	if (scalar.carry)
		digit = radix - digit;
	if (!digit)
		return MSM_NO_ENTRY;
	return (digit - 1) | (scalar.carry != scalar.negative ? MSM_NEGATE : 0);
}

// Writes the term's digits for the last set, which spreads its points over all buckets.
DEVICE bool take_common(const msm_params &params, uint32_t term)
{
	Integer<8> scalar = load_integer<8>(static_cast<const Integer<8> *>(params.scalars) + term);
	uint32_t *rows = params.digits + (size_t)params.windows * params.tables * params.count;
	bool common = true;

	UNROLL
	for (int i = 0; i < 8; i++)
		common &= scalar[i] == params.common[i];
	for (uint32_t table = 0; table < params.tables; table++)
		rows[(size_t)table * params.count + term] =
			common && !table ? low_bits(term, params.bucket_bits) : MSM_NO_ENTRY;
	return common;
}

template <typename Curve>
DEVICE void write_digits(const msm_params &params)
{
	uint32_t sum = thread_index() / params.count, term = thread_index() % params.count;

	if (sum >= params.sums)
		return;

	SignedScalar scalar = load_scalar<typename Curve::Scalar>(params.scalars, thread_index(),
								  params.montgomery);
	SignedScalar of_image = {};

	if (params.has_common && take_common(params, term))
		scalar = {};
	if (params.halved) {
		Halves halves = halve<Curve>(scalar.magnitude);

		of_image = from_half(halves.of_image, scalar.negative);
		scalar = from_half(halves.of_point, scalar.negative);
	}

	for (uint32_t table = 0; table < params.tables; table++) {
		if (params.halved && table)
			scalar = of_image;
		for (uint32_t window = 0, start = 0; window < params.windows; window++) {
			uint32_t end = (window + 1) * params.span / params.windows;
			size_t row = (sum * params.windows + window) * params.tables + table;

			params.digits[row * params.count + term] = next_digit(scalar, end - start);
			start = end;
		}
	}
}

} // namespace

KERNEL(msm_digits_bls12_381, msm_params, MSM_SCALAR_THREADS, 4)
{
	write_digits<Bls12381>(params);
}

KERNEL(msm_digits_bn254, msm_params, MSM_SCALAR_THREADS, 4)
{
	write_digits<Bn254>(params);
}

KERNEL(msm_sample, msm_sample_params, MSM_SCALAR_THREADS, 1)
{
	auto scalars = static_cast<const Integer<8> *>(params.scalars);

	store_integer(static_cast<Integer<8> *>(params.samples) + thread_index(),
		      load_integer<8>(scalars + (size_t)thread_index() * params.step));
}
