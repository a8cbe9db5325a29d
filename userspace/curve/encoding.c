// SPDX-License-Identifier: MIT
/*
 * Points as their ecosystems write them: x then y, big-endian, c1 before c0.
 * The EVM writes BN254's infinity as zeros. Zcash's encoding of BLS12-381 has
 * three flags in the first byte, and may leave y out.
 */
#include <endian.h>
#include <string.h>
#include "common/error.h"
#include "curve/point.h"
#include "field/montgomery.h"

#define ZCASH_COMPRESSED 0x80
#define ZCASH_INFINITY 0x40
#define ZCASH_LARGER_Y 0x20
#define ZCASH_FLAGS (ZCASH_COMPRESSED | ZCASH_INFINITY | ZCASH_LARGER_Y)

static unsigned int coordinate_limbs(const struct group *group)
{
	return group->degree * group->base_field->limbs;
}

static bool is_infinity(const struct group *group, const struct any_affine *point)
{
	return limbs_are_zero(point->limbs, 2 * coordinate_limbs(group));
}

/* Reversing all of a coordinate's bytes also puts c1 first. */
static void reverse_coordinates(const struct group *group, struct any_affine *point)
{
	const size_t limbs = coordinate_limbs(group);
	const struct any_affine old = *point;

	for (size_t i = 0; i < limbs; i++) {
		point->limbs[i] = be64toh(old.limbs[limbs - 1 - i]);
		point->limbs[limbs + i] = be64toh(old.limbs[2 * limbs - 1 - i]);
	}
}

static void convert_parts(const struct group *group, struct any_affine *point,
			  void (*convert)(const struct field *, uint64_t *, const uint64_t *))
{
	const struct field *field = group->base_field;

	for (unsigned int i = 0; i < 2 * coordinate_limbs(group); i += field->limbs)
		convert(field, point->limbs + i, point->limbs + i);
}

/* Whether y would be written as a larger number than -y. */
static bool has_larger_y(const struct group *group, const struct any_affine *point)
{
	const unsigned int limbs = coordinate_limbs(group);
	struct any_affine own = *point, negative = { 0 };

	group->negate_affine(&negative, point);
	convert_parts(group, &own, field_from_montgomery);
	convert_parts(group, &negative, field_from_montgomery);
	return limbs_less(negative.limbs + limbs, own.limbs + limbs, limbs);
}

/* Turns an encoding without flags into a point, in place. */
static int parse_coordinates(const struct group *group, struct any_affine *point)
{
	struct any_affine canonical = *point;
	int error;

	reverse_coordinates(group, &canonical);
	error = load_point(group, &canonical, point);
	if (!error)
		convert_parts(group, point, field_to_montgomery);
	return error;
}

static int decode_evm(const struct group *group, const void *bytes, size_t size,
		      struct any_affine *point)
{
	if (size != group->affine_size)
		return fail(EINVAL, "the length is %zu bytes, but a point of %s has %zu", size,
			    group->name, group->affine_size);
	memcpy(point, bytes, size);
	return parse_coordinates(group, point);
}

static int check_zcash_length(const struct group *group, const unsigned char *bytes, size_t size)
{
	bool is_short = size == group->coordinate_size;

	if (!is_short && size != group->affine_size)
		return fail(
			EINVAL,
			"the length is %zu bytes, but a point of %s has %zu, or %zu uncompressed",
			size, group->name, group->coordinate_size, group->affine_size);
	if (is_short != !!(bytes[0] & ZCASH_COMPRESSED))
		return fail(EINVAL,
			    "the compression flag is %s, but a point of %s in %zu bytes is %s",
			    is_short ? "clear" : "set", group->name, size,
			    is_short ? "compressed" : "uncompressed");
	return 0;
}

static int decode_zcash(const struct group *group, const unsigned char *bytes, size_t size,
			struct any_affine *point)
{
	int error = check_zcash_length(group, bytes, size);
	unsigned int flags;

	if (error)
		return error;
	flags = bytes[0] & ZCASH_FLAGS;
	memcpy(point, bytes, size);
	*(unsigned char *)point &= ~ZCASH_FLAGS;
	if (flags & ZCASH_INFINITY) {
		if ((flags & ZCASH_LARGER_Y) || !is_infinity(group, point))
			return fail(EINVAL, "the infinity flag is set, but other bits are too");
		return 0;
	}
	if (flags == ZCASH_LARGER_Y)
		return fail(EINVAL, "the sign flag is set on an uncompressed point");
	error = parse_coordinates(group, point);
	if (error)
		return error;
	if (!(flags & ZCASH_COMPRESSED)) {
		if (is_infinity(group, point))
			return fail(
				EINVAL,
				"(0, 0) is not on the curve of %s, and the infinity flag is clear",
				group->name);
		return 0;
	}
	if (!group->solve_y(point))
		return fail(EINVAL, "the point is not on the curve of %s: no y fits its x",
			    group->name);
	if (has_larger_y(group, point) != !!(flags & ZCASH_LARGER_Y))
		group->negate_affine(point, point);
	return 0;
}

int gpusched_point_decode(enum gpusched_curve curve, enum gpusched_group group, const void *bytes,
			  size_t size, void *point)
{
	struct any_affine decoded = { 0 };
	const struct group *found;
	int error = find_group(curve, group, &found);

	if (error)
		return error;
	if (!bytes)
		return fail(EINVAL, "the encoded point is NULL");
	if (curve == GPUSCHED_BLS12_381)
		error = decode_zcash(found, bytes, size, &decoded);
	else
		error = decode_evm(found, bytes, size, &decoded);
	if (!error)
		error = check_membership(found, &decoded);
	return error ? error : store_point(found, &decoded, point);
}

static unsigned int zcash_flags(const struct group *group, const struct any_affine *point,
				bool compressed)
{
	unsigned int flags = is_infinity(group, point) ? ZCASH_INFINITY : 0;

	if (!compressed)
		return flags;
	return flags | ZCASH_COMPRESSED | (has_larger_y(group, point) ? ZCASH_LARGER_Y : 0);
}

int gpusched_point_encode(enum gpusched_curve curve, enum gpusched_group group, const void *point,
			  uint32_t flags, void *bytes)
{
	bool zcash = curve == GPUSCHED_BLS12_381;
	bool compressed = zcash && !(flags & GPUSCHED_ENCODE_UNCOMPRESSED);
	struct any_affine loaded = { 0 };
	const struct group *found;
	unsigned int first_bits;
	size_t size;
	int error = find_group(curve, group, &found);

	if (!error)
		error = load_point(found, point, &loaded);
	if (error)
		return error;
	if (flags & ~GPUSCHED_ENCODE_UNCOMPRESSED)
		return fail(EINVAL, "unknown encoding flags in %#x", flags);
	if (!bytes)
		return fail(EINVAL, "the place for the encoded point is NULL");
	first_bits = zcash ? zcash_flags(found, &loaded, compressed) : 0;
	convert_parts(found, &loaded, field_from_montgomery);
	reverse_coordinates(found, &loaded);
	size = compressed ? found->coordinate_size : found->affine_size;
	memcpy(bytes, &loaded, size);
	*(unsigned char *)bytes |= first_bits;
	return (int)size;
}
