/* SPDX-License-Identifier: MIT */
/*
 * Curves, and how their values lie in memory: as in blst and arkworks.
 *
 * A field element is little-endian 64-bit limbs in Montgomery form; one of Fp2
 * is c0, then c1. A point is affine, x then y, and all zero for infinity.
 * A scalar is four such limbs, canonical or in Montgomery form as a call says.
 *
 * These calls run on the calling thread, need no claim and no alignment, and
 * don't run in constant time. An output may be one of the inputs, and is left
 * alone on failure.
 */
#ifndef GPUSCHED_CURVE_H
#define GPUSCHED_CURVE_H

#include <gpusched/base.h>

enum gpusched_curve {
	GPUSCHED_BLS12_381 = 1,
	GPUSCHED_BN254 = 2,
};

enum gpusched_group {
	GPUSCHED_G1 = 1,
	GPUSCHED_G2 = 2,
};

#define GPUSCHED_SCALAR_SIZE 32
/* The most bytes of a point, in memory or encoded. */
#define GPUSCHED_MAX_POINT_SIZE 192

/**
 * gpusched_point_size() - bytes of an affine point, or 0 if there is no such group
 * @curve: its curve
 * @group: its group
 */
GPUSCHED_API size_t gpusched_point_size(enum gpusched_curve curve, enum gpusched_group group);

/**
 * gpusched_point_decode() - read a point as its ecosystem writes it, and check it
 * @curve: its curve
 * @group: its group
 * @bytes: BLS12-381: Zcash's encoding, compressed or not. BN254: the EVM's
 * @size: how many bytes
 * @point: receives the point
 *
 * Return: 0, or -EINVAL with the cause: the length, the flag bits, a coordinate
 * of p or more, not on the curve, or not in the subgroup.
 */
GPUSCHED_API int gpusched_point_decode(enum gpusched_curve curve, enum gpusched_group group,
				       const void *bytes, size_t size, void *point);

/* Write y too. BN254's encoding always does. */
#define GPUSCHED_ENCODE_UNCOMPRESSED (1u << 0)

/**
 * gpusched_point_encode() - write a point as its ecosystem does
 * @curve: its curve
 * @group: its group
 * @point: the point
 * @flags: GPUSCHED_ENCODE_*
 * @bytes: receives the encoding, of at most gpusched_point_size() bytes
 *
 * Return: how many bytes it wrote, or -EINVAL.
 */
GPUSCHED_API int gpusched_point_encode(enum gpusched_curve curve, enum gpusched_group group,
				       const void *point, uint32_t flags, void *bytes);

/**
 * gpusched_point_check() - check that a point in memory belongs to its group
 * @curve: its curve
 * @group: its group
 * @point: the point
 *
 * Return: 0, or -EINVAL with the cause: a coordinate of p or more, not on the
 * curve, or not in the subgroup.
 */
GPUSCHED_API int gpusched_point_check(enum gpusched_curve curve, enum gpusched_group group,
				      const void *point);

/**
 * gpusched_point_generator() - get a group's standard generator
 * @curve: its curve
 * @group: its group
 * @point: receives it
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_point_generator(enum gpusched_curve curve, enum gpusched_group group,
					  void *point);

/**
 * gpusched_point_add() - add two points
 * @curve: its curve
 * @group: its group
 * @a: a point
 * @b: a point
 * @sum: receives @a + @b
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_point_add(enum gpusched_curve curve, enum gpusched_group group,
				    const void *a, const void *b, void *sum);

/**
 * gpusched_point_negate() - negate a point
 * @curve: its curve
 * @group: its group
 * @point: a point
 * @negative: receives -@point
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_point_negate(enum gpusched_curve curve, enum gpusched_group group,
				       const void *point, void *negative);

/**
 * gpusched_point_multiply() - multiply a point by a scalar
 * @curve: its curve
 * @group: its group
 * @point: a point
 * @scalar: any 256-bit value, not in Montgomery form
 * @product: receives @scalar times @point
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_point_multiply(enum gpusched_curve curve, enum gpusched_group group,
					 const void *point, const void *scalar, void *product);

/**
 * gpusched_scalar_modulus() - get r, the order of a curve's groups
 * @curve: whose scalar field
 * @modulus: receives r
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_modulus(enum gpusched_curve curve, void *modulus);

/**
 * gpusched_scalar_check() - check that a scalar, in either form, is under r
 * @curve: whose scalar field
 * @scalar: the scalar
 *
 * Return: 0, -ERANGE, or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_check(enum gpusched_curve curve, const void *scalar);

/**
 * gpusched_scalars_to_montgomery() - convert scalars to Montgomery form
 * @curve: whose scalar field
 * @canonical: packed 256-bit values, which count modulo r
 * @count: how many
 * @montgomery: receives them; the same array, or one that doesn't overlap it
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_scalars_to_montgomery(enum gpusched_curve curve, const void *canonical,
						size_t count, void *montgomery);

/**
 * gpusched_scalars_from_montgomery() - convert scalars to canonical form
 * @curve: whose scalar field
 * @montgomery: packed scalars in Montgomery form
 * @count: how many
 * @canonical: receives them; the same array, or one that doesn't overlap it
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_scalars_from_montgomery(enum gpusched_curve curve, const void *montgomery,
						  size_t count, void *canonical);

/**
 * gpusched_scalar_add() - add two scalars of the same form
 * @curve: whose scalar field
 * @a: a scalar under r
 * @b: a scalar under r
 * @sum: receives @a + @b
 *
 * Return: 0, -ERANGE, or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_add(enum gpusched_curve curve, const void *a, const void *b,
				     void *sum);

/**
 * gpusched_scalar_subtract() - subtract two scalars of the same form
 * @curve: whose scalar field
 * @a: a scalar under r
 * @b: a scalar under r
 * @difference: receives @a - @b
 *
 * Return: 0, -ERANGE, or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_subtract(enum gpusched_curve curve, const void *a, const void *b,
					  void *difference);

/**
 * gpusched_scalar_multiply() - multiply two scalars in Montgomery form
 * @curve: whose scalar field
 * @a: a scalar under r
 * @b: a scalar under r
 * @product: receives @a times @b
 *
 * Return: 0, -ERANGE, or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_multiply(enum gpusched_curve curve, const void *a, const void *b,
					  void *product);

/**
 * gpusched_scalar_power() - raise a scalar in Montgomery form to a power
 * @curve: whose scalar field
 * @base: a scalar under r
 * @exponent: the power
 * @power: receives the result
 *
 * Return: 0, -ERANGE, or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_power(enum gpusched_curve curve, const void *base,
				       uint64_t exponent, void *power);

/**
 * gpusched_scalar_invert() - invert a scalar in Montgomery form
 * @curve: whose scalar field
 * @scalar: a scalar under r
 * @inverse: receives 1 / @scalar
 *
 * Return: 0, -EDOM for zero, -ERANGE, or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_invert(enum gpusched_curve curve, const void *scalar,
					void *inverse);

/**
 * gpusched_scalar_root_of_unity() - get the root that an NTT uses by default
 * @curve: whose scalar field
 * @log_size: the root's order is 2^@log_size; at most 32 for BLS12-381, 28 for BN254
 * @root: receives it, in Montgomery form
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_scalar_root_of_unity(enum gpusched_curve curve, uint32_t log_size,
					       void *root);

#endif
