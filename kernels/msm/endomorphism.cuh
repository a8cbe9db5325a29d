// SPDX-License-Identifier: MIT
/*
 * Gallant, Lambert and Vanstone's method. A cube root of unity, beta, times a point's x
 * multiplies the point by one modulo r, lambda. So k P = k1 P + k2 (lambda P), with
 * halves k1 and k2. They are what is left of (k, 0) after taking away the nearest point
 * of the lattice of (a, -b) and (b, c), in which x + lambda y is zero modulo r = a c + b^2.
 */
#pragma once

#include "field/moduli.cuh"
#include "field/product.cuh"

struct Lattice {
	Integer<4> a, b, c;
	Integer<8> b_over_r, c_over_r; // times 2^288
};

// a = lambda = z^2 - 1, b = 1, c = z^2
struct Bls12381 {
	using Base = Bls12381Base;
	using Scalar = Bls12381Scalar;

	static CONSTANT_FUNCTION Integer<12> beta()
	{
		return from_hex<12>("1a0111ea397fe699ec02408663d4de85aa0d857d89759ad4"
				    "897d29650fb85f9b409427eb4f49fffd8bfd00000000aaac");
	}

	static CONSTANT_FUNCTION Lattice lattice()
	{
		return {
			from_hex<4>("ac45a4010001a40200000000ffffffff"),
			from_hex<4>("00000000000000000000000000000001"),
			from_hex<4>("ac45a4010001a4020000000100000000"),
			from_hex<8>(
				"00000000000000000000000000000000000000000000000000000002355094ed"),
			from_hex<8>(
				"0000000000000000000000017c6becf1e01faadd63f6e522f6cfee30389f49a7"),
		};
	}
};

// a = 6u^2 + 2u, b = 2u + 1, c = a + b
struct Bn254 {
	using Base = Bn254Base;
	using Scalar = Bn254Scalar;

	static CONSTANT_FUNCTION Integer<8> beta()
	{
		return from_hex<8>(
			"30644e72e131a0295e6dd9e7e0acccb0c28f069fbb966e3de4bd44e5607cfd48");
	}

	static CONSTANT_FUNCTION Lattice lattice()
	{
		return {
			from_hex<4>("6f4d8248eeb859fc8211bbeb7d4f1128"),
			from_hex<4>("000000000000000089d3256894d213e3"),
			from_hex<4>("6f4d8248eeb859fd0be4e1541221250b"),
			from_hex<8>(
				"0000000000000000000000000000000000000002d91d232ec7e0b3d76eb9c714"),
			from_hex<8>(
				"0000000000000000000000024ccef014a773d2d25398fd0300ff6565149d540f"),
		};
	}
};

// In two's complement. Each is little over (b + c) / 2 at most, so it leaves a span's top bit free.
struct Halves {
	Integer<4> of_point, of_image;
};

template <int N>
DEVICE Integer<2 * N> whole_product(const Integer<N> &a, const Integer<N> &b)
{
	return sum_of_products<UINT32_MAX>({ a }, { b });
}

// k ratio / 2^288, rounded to the nearest.
DEVICE Integer<4> nearest_multiple(const Integer<8> &k, const Integer<8> &ratio)
{
	Integer<5> scaled = slice<8, 5>(whole_product(k, ratio));

	add_to(scaled, Integer<1>{ 1u << 31 });
	return slice<1, 4>(scaled);
}

// For k up to r / 2.
template <typename Curve>
DEVICE Halves halve(const Integer<8> &k)
{
	constexpr Lattice lattice = Curve::lattice();
	auto times = [](Integer<4> x, Integer<4> y) { return slice<0, 4>(whole_product(x, y)); };
	Integer<4> first = nearest_multiple(k, lattice.c_over_r);
	Integer<4> second = nearest_multiple(k, lattice.b_over_r);
	Integer<4> rest = difference(slice<0, 4>(k), times(first, lattice.a));

	return { difference(rest, times(second, lattice.b)),
		 difference(times(first, lattice.b), times(second, lattice.c)) };
}
