// SPDX-License-Identifier: MIT
// Makes two tables for one piece: its points, and lambda times each.
#include "msm/endomorphism.cuh"
#include "field/prime_field.cuh"
#include "msm/params.h"

namespace
{

// A thread takes one element of the base field, of which a point has 2 degree.
template <typename Curve>
DEVICE void write_images(const msm_image_params &params)
{
	using Field = PrimeField<typename Curve::Base>;
	constexpr auto p = Curve::Base::modulus();
	constexpr Field beta = { { doubled_modulo(Curve::beta(), 32 * Field::N, p) } };
	uint32_t index = thread_index(), elements = params.count * 2 * params.degree;

	if (index >= elements)
		return;

	Field element = Field::load(params.points, index);

	element.store(params.tables, index);
	// On the twist that G2 lies on, the same lambda takes beta squared.
	NO_UNROLL
	for (uint32_t i = 0; i < params.degree && index / params.degree % 2 == 0; i++)
		element = Field(beta) * element;
	element.store(params.tables, elements + index);
}

} // namespace

KERNEL(msm_images_bls12_381, msm_image_params, MSM_SCALAR_THREADS, 2)
{
	write_images<Bls12381>(params);
}

KERNEL(msm_images_bn254, msm_image_params, MSM_SCALAR_THREADS, 2)
{
	write_images<Bn254>(params);
}
