// SPDX-License-Identifier: MIT
/* Reading a .zkey file. Every size is compared with the file's before arrays are allocated. */
#include "groth16/zkey.h"

#include <gpusched/ntt.h>
#include <stdlib.h>
#include "common/error.h"
#include "common/util.h"
#include "curve/point.h"
#include "device/host_pages.h"

enum protocol {
	GROTH16 = 1,
	PLONK = 2,
	FFLONK = 10
};

const char *const sum_names[SUMS] = { "A", "B in G1", "B in G2", "C", "H" };

static int check_protocol(const struct container *file)
{
	struct span section;
	int error = container_array(file, ZKEY_PROTOCOL, "protocol", 1, sizeof(uint32_t), &section);
	uint32_t protocol = take_u32(&section);

	if (error || protocol == GROTH16)
		return error;
	if (protocol == PLONK || protocol == FFLONK)
		return fail(EINVAL, "this is %s key, and only Groth16 keys are supported",
			    protocol == PLONK ? "a PLONK" : "an FFLONK");
	return fail(EINVAL, "the key is for unknown protocol %u, and not Groth16", protocol);
}

static int take_fixed_points(struct gpusched_zkey *key, struct span *header)
{
	struct any_affine gamma2;
	const struct {
		const char *name;
		enum gpusched_group group;
		struct any_affine *point;
	} fixed[] = {
		{ "alpha", GPUSCHED_G1, &key->alpha1 }, { "beta", GPUSCHED_G1, &key->beta1 },
		{ "beta", GPUSCHED_G2, &key->beta2 },	{ "gamma", GPUSCHED_G2, &gamma2 },
		{ "delta", GPUSCHED_G1, &key->delta1 }, { "delta", GPUSCHED_G2, &key->delta2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
		const struct group *group = curve_group(key->curve, fixed[i].group);
		struct span bytes = take_span(header, group->affine_size);

		if (header->overrun)
			return fail(EINVAL, "section %d (header) is too short", ZKEY_HEADER);
		if (load_point(group, bytes.bytes, fixed[i].point) ||
		    check_membership(group, fixed[i].point))
			return fail(EINVAL, "the header's %s: %s", fixed[i].name,
				    gpusched_last_error());
		/* A delta of zero would leave proofs unblinded. */
		if (!memcmp(fixed[i].point, &(struct any_affine){ 0 }, group->affine_size))
			return fail(EINVAL, "the header's %s is the point at infinity",
				    fixed[i].name);
	}
	return header->size ? fail(EINVAL, "section %d (header) is too long", ZKEY_HEADER) : 0;
}

static int read_header(struct gpusched_zkey *key, const struct container *file)
{
	struct span header, base_modulus;
	int error = container_section(file, ZKEY_HEADER, "header", &header);

	if (error)
		return error;
	base_modulus = take_span(&header, take_u32(&header));
	key->curve = take_scalar_modulus(&header);
	key->signals = take_u32(&header);
	key->public_signals = take_u32(&header);
	key->domain = take_u32(&header);
	if (header.overrun)
		return fail(EINVAL, "section %d (header) is too short", ZKEY_HEADER);
	if (!key->curve ||
	    !is_modulus(base_modulus, curve_group(key->curve, GPUSCHED_G1)->base_field))
		return fail(EINVAL, "the key's curve is neither BN254 nor BLS12-381");
	if (key->public_signals >= key->signals)
		return fail(EINVAL, "%zu signals cannot hold the constant 1 and %zu public ones",
			    key->signals, key->public_signals);
	if (!key->domain || key->domain & (key->domain - 1))
		return fail(EINVAL, "the domain's size, %zu, is not a power of two", key->domain);
	if (key->domain > (size_t)1 << GPUSCHED_NTT_MAX_LOG_SIZE)
		return fail(EFBIG, "a domain of %zu is past the limit of 2^%d", key->domain,
			    GPUSCHED_NTT_MAX_LOG_SIZE);
	return take_fixed_points(key, &header);
}

static int find_coefficients(struct gpusched_zkey *key, const struct container *file,
			     struct span *section)
{
	int error = container_section(file, ZKEY_COEFFICIENTS, "coefficients", section);

	if (error)
		return error;
	key->matrix.rows = 2 * key->domain;
	key->matrix.terms = take_u32(section);
	if (section->overrun || section->size != key->matrix.terms * COEFFICIENT_SIZE)
		return fail(EINVAL, "section %d (coefficients) counts %zu, but has %zu bytes",
			    ZKEY_COEFFICIENTS, key->matrix.terms, section->size);
	return 0;
}

static int find_points(struct gpusched_zkey *key, const struct container *file, enum sum sum,
		       struct span *section)
{
	struct gpusched_points *points = &key->points[sum];

	*points = (struct gpusched_points){
		.size = sizeof(*points),
		.curve = key->curve,
		.group = sum == SUM_B2 ? GPUSCHED_G2 : GPUSCHED_G1,
		.count = sum == SUM_H ? key->domain : key->signals,
	};
	points->stride = gpusched_point_size(key->curve, points->group);
	return container_array(file, ZKEY_FIRST_SUM + sum, sum_names[sum],
			       points->count - signals_left_out(key, sum), points->stride, section);
}

static int read_key(struct gpusched_zkey *key, const struct container *file, unsigned int threads)
{
	struct file_arrays arrays;
	int error = check_protocol(file);

	if (!error)
		error = read_header(key, file);
	if (!error)
		error = find_coefficients(key, file, &arrays.coefficients);
	for (enum sum sum = 0; !error && sum < SUMS; sum++)
		error = find_points(key, file, sum, &arrays.points[sum]);
	return error ? error : load_arrays(key, &arrays, threads);
}

int gpusched_zkey_parse(const void *bytes, size_t size, unsigned int threads,
			struct gpusched_zkey **key)
{
	struct gpusched_zkey *made;
	struct container file;
	int error;

	if (!key)
		return fail(EINVAL, "the place for the key is NULL");
	*key = NULL;
	error = container_open(&file, bytes, size, "zkey");
	if (error)
		return error;
	made = calloc(1, sizeof(*made));
	if (!made)
		return fail(ENOMEM, "no host memory for a key");
	error = read_key(made, &file, threads);
	if (error)
		gpusched_zkey_free(made);
	else
		*key = made;
	return error;
}

void gpusched_zkey_free(struct gpusched_zkey *key)
{
	if (key && key->memory)
		host_pages_unmap(key->memory, key->memory_size);
	free(key);
}

enum gpusched_curve gpusched_zkey_curve(const struct gpusched_zkey *key)
{
	return key->curve;
}

size_t gpusched_zkey_signals(const struct gpusched_zkey *key)
{
	return key->signals;
}

size_t gpusched_zkey_public_signals(const struct gpusched_zkey *key)
{
	return key->public_signals;
}
