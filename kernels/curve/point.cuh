// SPDX-License-Identifier: MIT
/*
 * Points of y^2 = x^3 + b over any of our fields. Sums are kept in XYZZ
 * coordinates, (x / zz, y / zzz) with zz^3 = zzz^2, whose mixed addition is the
 * cheapest that needs no inversion. Every operation is exact on all inputs.
 */
#pragma once

#include "field/quadratic_field.cuh"

template <typename F>
struct Affine {
	F x, y;

	static DEVICE Affine load(const void *array, size_t index)
	{
		return { F::load(array, 2 * index), F::load(array, 2 * index + 1) };
	}

	// The curves' orders are odd, so no other point has y = 0.
	DEVICE bool is_infinity() const
	{
		return y.is_zero();
	}
};

template <typename F>
struct Xyzz {
	F x, y, zz, zzz;

	static DEVICE Xyzz load(const void *array, size_t index)
	{
		return { F::load(array, 4 * index), F::load(array, 4 * index + 1),
			 F::load(array, 4 * index + 2), F::load(array, 4 * index + 3) };
	}

	DEVICE void store(void *array, size_t index) const
	{
		x.store(array, 4 * index);
		y.store(array, 4 * index + 1);
		zz.store(array, 4 * index + 2);
		zzz.store(array, 4 * index + 3);
	}

	DEVICE bool is_infinity() const
	{
		return zz.is_zero();
	}

	// Out of line, since sums rarely need it and it would crowd the instruction cache.
	static __device__ __noinline__ Xyzz doubled(Xyzz a)
	{
		F u = a.y + a.y;
		F uu = u.squared();
		F uuu = u * uu;
		F s = a.x * uu;
		F xx = a.x.squared();
		F slope = xx + xx + xx;
		F x = slope.squared() - s - s;

		return { x, F::cross(slope, s - x, uuu, a.y), a.zz * uu, a.zzz * uuu };
	}

	// 8 products, 2 squares and 9 reductions. @b is not infinity.
	DEVICE void add(const Affine<F> &b)
	{
		if (is_infinity())
			*this = { b.x, b.y, F::one(), F::one() };
		else
			add_difference(b.x * zz - x, b.y * zzz - y);
	}

	DEVICE void add(const Xyzz &b)
	{
		if (b.is_infinity())
			return;
		if (is_infinity()) {
			*this = b;
			return;
		}
		x = x * b.zz;
		y = y * b.zzz;

		F dx = b.x * zz - x;
		F dy = b.y * zzz - y;

		zz = zz * b.zz;
		zzz = zzz * b.zzz;
		add_difference(dx, dy);
	}

private:
	// Adds the point (x + dx, y + dy, zz, zzz).
	DEVICE void add_difference(const F &dx, const F &dy)
	{
		if (dx.is_zero()) {
			*this = dy.is_zero() ? doubled(*this) : Xyzz{};
			return;
		}

		F dx2 = dx.squared();
		F dx3 = dx * dx2;
		F q = x * dx2;

		zz = zz * dx2;
		zzz = zzz * dx3;
		x = dy.squared() - dx3 - q - q;
		y = F::cross(dy, q - x, y, dx3);
	}
};
