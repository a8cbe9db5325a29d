// SPDX-License-Identifier: MIT
/* Finding a group, and the public arithmetic on single points. */
#include "curve/point.h"

#include <string.h>
#include "common/error.h"

const struct group *curve_group(enum gpusched_curve curve, enum gpusched_group group)
{
	if (group != GPUSCHED_G1 && group != GPUSCHED_G2)
		return NULL;
	if (curve == GPUSCHED_BLS12_381)
		return group == GPUSCHED_G1 ? &bls12_381_g1 : &bls12_381_g2;
	if (curve == GPUSCHED_BN254)
		return group == GPUSCHED_G1 ? &bn254_g1 : &bn254_g2;
	return NULL;
}

int find_group(enum gpusched_curve curve, enum gpusched_group id, const struct group **group)
{
	const struct field *field;
	int error = find_scalar_field(curve, &field);

	if (error)
		return error;
	*group = curve_group(curve, id);
	if (!*group)
		return fail(EINVAL, "group %d is neither GPUSCHED_G1 nor GPUSCHED_G2", (int)id);
	return 0;
}

int load_point(const struct group *group, const void *point, struct any_affine *loaded)
{
	const struct field *field = group->base_field;

	if (!point)
		return fail(EINVAL, "a point is NULL");
	memcpy(loaded, point, group->affine_size);
	for (size_t part = 0; part < 2 * (size_t)group->degree; part++)
		if (!field_in_range(field, loaded->limbs + part * field->limbs))
			return fail(EINVAL, "the point's %c is not under the field's modulus",
				    part < group->degree ? 'x' : 'y');
	return 0;
}

int store_point(const struct group *group, const void *affine, void *point)
{
	if (!point)
		return fail(EINVAL, "the place for the resulting point is NULL");
	memcpy(point, affine, group->affine_size);
	return 0;
}

int check_membership(const struct group *group, const struct any_affine *point)
{
	if (!group->on_curve(point))
		return fail(EINVAL, "the point is not on the curve of %s", group->name);
	if (!group->in_subgroup(point))
		return fail(EINVAL, "the point is not in the subgroup %s", group->name);
	return 0;
}

static int find_and_load(enum gpusched_curve curve, enum gpusched_group id, const void *point,
			 const struct group **group, struct any_affine *loaded)
{
	int error = find_group(curve, id, group);

	return error ? error : load_point(*group, point, loaded);
}

static int store_xyzz(const struct group *group, struct any_xyzz *xyzz, void *point)
{
	group->to_affine(xyzz, xyzz);
	return store_point(group, xyzz, point);
}

size_t gpusched_point_size(enum gpusched_curve curve, enum gpusched_group group)
{
	const struct group *found = curve_group(curve, group);

	return found ? found->affine_size : 0;
}

int gpusched_point_check(enum gpusched_curve curve, enum gpusched_group group, const void *point)
{
	const struct group *found;
	struct any_affine loaded;
	int error = find_and_load(curve, group, point, &found, &loaded);

	return error ? error : check_membership(found, &loaded);
}

int gpusched_point_generator(enum gpusched_curve curve, enum gpusched_group group, void *point)
{
	const struct group *found;
	int error = find_group(curve, group, &found);

	return error ? error : store_point(found, found->generator, point);
}

int gpusched_point_add(enum gpusched_curve curve, enum gpusched_group group, const void *a,
		       const void *b, void *sum)
{
	struct any_xyzz total = { 0 };
	struct any_affine left, right;
	const struct group *found;
	int error = find_and_load(curve, group, a, &found, &left);

	if (!error)
		error = load_point(found, b, &right);
	if (error)
		return error;
	found->add_affine(&total, &left);
	found->add_affine(&total, &right);
	return store_xyzz(found, &total, sum);
}

int gpusched_point_negate(enum gpusched_curve curve, enum gpusched_group group, const void *point,
			  void *negative)
{
	const struct group *found;
	struct any_affine loaded;
	int error = find_and_load(curve, group, point, &found, &loaded);

	if (error)
		return error;
	found->negate_affine(&loaded, &loaded);
	return store_point(found, &loaded, negative);
}

int gpusched_point_multiply(enum gpusched_curve curve, enum gpusched_group group, const void *point,
			    const void *scalar, void *product)
{
	uint64_t limbs[SCALAR_LIMBS];
	const struct group *found;
	struct any_affine loaded;
	struct any_xyzz total;
	int error = find_and_load(curve, group, point, &found, &loaded);

	if (error)
		return error;
	if (!scalar)
		return fail(EINVAL, "the scalar is NULL");
	memcpy(limbs, scalar, sizeof(limbs));
	found->multiply(&total, &loaded, limbs);
	return store_xyzz(found, &total, product);
}
