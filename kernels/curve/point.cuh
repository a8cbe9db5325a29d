// SPDX-License-Identifier: MIT
/*
 * Points of y^2 = x^3 + b over any of our fields. Sums are kept in XYZZ
 * coordinates, (x / zz, y / zzz) with zz^3 = zzz^2, whose mixed addition is the
 * cheapest that needs no inversion. Every operation is exact on all inputs.
 *
 * Field operations involve the whole warp, so all its threads go through an
 * addition together, and each keeps or drops the result.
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

	static DEVICE Xyzz load_if(bool condition, const void *array, size_t index)
	{
		return condition ? load(array, index) : Xyzz{};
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

	DEVICE Xyzz canonical() const
	{
		return { x.canonical(), y.canonical(), zz.canonical(), zzz.canonical() };
	}

	DEVICE Xyzz doubled() const
	{
		auto times = [](const F &a, const F &b) { return compact_product(a, b); };
		F u = y + y;
		F uu = times(u, u);
		F uuu = times(u, uu);
		F s = times(x, uu);
		F xx = times(x, x);
		F slope = xx + xx + xx;
		F new_x = times(slope, slope) - s - s;

		return { new_x, times(slope, s - new_x) - times(uuu, y), times(zz, uu),
			 times(zzz, uuu) };
	}

	DEVICE void assign_if(bool condition, const Xyzz &b)
	{
		x.assign_if(condition, b.x);
		y.assign_if(condition, b.y);
		zz.assign_if(condition, b.zz);
		zzz.assign_if(condition, b.zzz);
	}

	/*
	 * 8 products and 2 squares. Where it is wanted, @b is not infinity. @affine, the
	 * same for the whole warp, says that zz is 1 or 0, and saves 4 of the products.
	 */
	DEVICE void add_if(bool wanted, const Affine<F> &b, bool affine)
	{
		if (!needs_formula(wanted, { b.x, b.y, F::one(), F::one() }))
			return;

		Pair<F> scaled = { b.x, b.y };

		if (!affine)
			scaled = F::products(b.x, zz, b.y, zzz);
		add_difference(wanted, scaled.first - x, scaled.second - y, affine);
	}

	DEVICE void add(const Xyzz &b)
	{
		bool wanted = !b.is_infinity();

		if (!needs_formula(wanted, b))
			return;
		assign_both_if(wanted, x, y, F::products(x, b.zz, y, b.zzz));

		Pair<F> scaled = F::products(b.x, zz, b.y, zzz);

		assign_both_if(wanted, zz, zzz, F::products(zz, b.zz, zzz, b.zzz));
		add_difference(wanted, scaled.first - x, scaled.second - y, false);
	}

private:
	static DEVICE void assign_both_if(bool condition, F &first, F &second,
					  const Pair<F> &values)
	{
		first.assign_if(condition, values.first);
		second.assign_if(condition, values.second);
	}

	// Serves the threads whose sum is infinity, and says whether any others want an addition.
	DEVICE bool needs_formula(bool &wanted, const Xyzz &b)
	{
		if (wanted & is_infinity()) {
			*this = b;
			wanted = false;
		}
		return any_in_warp(wanted);
	}

	// Adds the point (x + dx, y + dy, zz, zzz).
	DEVICE void add_difference(bool wanted, const F &dx, const F &dy, bool affine)
	{
		if (rare_in_warp(wanted & dx.may_be_zero())) {
			bool same_x = wanted & dx.canonical().is_zero();
			bool same_y = dy.canonical().is_zero();

			if (any_in_warp(same_x & same_y))
				assign_if(same_x, doubled());
			zz.assign_if(same_x & !same_y, F{});
			wanted &= !same_x;
		}

		F dx2 = dx.squared();
		auto [dx3, q] = F::products(dx, dx2, x, dx2);
		Pair<F> scales = { dx2, dx3 };

		if (!affine)
			scales = F::products(zz, dx2, zzz, dx3);
		assign_both_if(wanted, zz, zzz, scales);
		x.assign_if(wanted, dy.squared() - dx3 - q - q);
		y.assign_if(wanted, F::cross(dy, q - x, y, dx3));
	}
};
