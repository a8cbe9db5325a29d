// SPDX-License-Identifier: MIT
/*
 * Reading a .zkey file. Its points have the library's layout but no alignment, so
 * threads copy them as they check them. Every size is compared with the file's
 * before anything is allocated.
 */
#include "groth16/zkey.h"

#include <gpusched/ntt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "common/error.h"
#include "common/util.h"
#include "curve/point.h"
#include "device/host_pages.h"
#include "device/workers.h"

#define POINTS_IN_TASK ((size_t)1 << 15)

enum protocol {
	GROTH16 = 1,
	PLONK = 2,
	FFLONK = 10
};

static const char *const sum_names[SUMS] = { "A", "B in G1", "B in G2", "C", "H" };

struct reader {
	struct gpusched_zkey *key;
	struct container file;
	struct span coefficients;
	struct span points[SUMS];

	/* The first task to fail in the file's order, whatever the timing. */
	pthread_mutex_t lock;
	size_t failed_task;
	char message[256];
};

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

static int copy_point(const struct group *group, const void *from, void *to)
{
	struct any_affine point;
	int error = load_point(group, from, &point);

	if (!error && !group->on_curve(&point))
		return fail(EINVAL, "the point is not on the curve of %s", group->name);
	return error ? error : store_point(group, &point, to);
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

static int find_coefficients(struct reader *reader)
{
	struct span *section = &reader->coefficients;
	struct matrix *matrix = &reader->key->matrix;
	int error = container_section(&reader->file, ZKEY_COEFFICIENTS, "coefficients", section);

	if (error)
		return error;
	matrix->rows = 2 * reader->key->domain;
	matrix->terms = take_u32(section);
	if (section->overrun || section->size != matrix->terms * COEFFICIENT_SIZE)
		return fail(EINVAL, "section %d (coefficients) counts %zu, but has %zu bytes",
			    ZKEY_COEFFICIENTS, matrix->terms, section->size);
	return 0;
}

static int find_points(struct reader *reader, enum sum sum)
{
	struct gpusched_zkey *key = reader->key;
	struct gpusched_points *points = &key->points[sum];

	*points = (struct gpusched_points){
		.size = sizeof(*points),
		.curve = key->curve,
		.group = sum == SUM_B2 ? GPUSCHED_G2 : GPUSCHED_G1,
		.count = sum == SUM_H ? key->domain : key->signals,
	};
	if (sum == SUM_C)
		points->count -= 1 + key->public_signals;
	points->stride = gpusched_point_size(key->curve, points->group);
	return container_array(&reader->file, ZKEY_FIRST_SUM + sum, sum_names[sum], points->count,
			       points->stride, &reader->points[sum]);
}

static int allocate_arrays(struct gpusched_zkey *key)
{
	size_t size = matrix_size(&key->matrix);
	void *memory;
	char *next;

	for (enum sum sum = 0; sum < SUMS; sum++)
		size += points_size(&key->points[sum]);
	key->memory_size = round_up(size, host_page_size());
	if (host_pages_map(key->memory_size, &memory))
		return fail(ENOMEM, "no host memory for a key of %zu bytes", size);
	next = key->memory = memory;
	for (enum sum sum = 0; sum < SUMS; sum++) {
		key->points[sum].data = next;
		next += points_size(&key->points[sum]);
	}
	matrix_place(&key->matrix, next);
	return 0;
}

static size_t tasks_for(const struct gpusched_points *points)
{
	return div_round_up(points->count, POINTS_IN_TASK);
}

static int copy_points(const struct reader *reader, size_t task)
{
	const struct gpusched_points *points = reader->key->points;
	const struct group *group;
	enum sum sum = 0;
	size_t end;

	for (; task >= tasks_for(points); sum++)
		task -= tasks_for(points++);
	group = curve_group(points->curve, points->group);
	end = min_size((task + 1) * POINTS_IN_TASK, points->count);
	for (size_t i = task * POINTS_IN_TASK; i < end; i++)
		if (copy_point(group, reader->points[sum].bytes + i * points->stride,
			       (char *)points->data + i * points->stride))
			return fail(EINVAL, "section %d (%s), point %zu: %s", ZKEY_FIRST_SUM + sum,
				    sum_names[sum], i, gpusched_last_error());
	return 0;
}

static void run_task(void *context, size_t task)
{
	struct reader *reader = context;
	int error = task ? copy_points(reader, task - 1)
			 : matrix_fill(reader->key, reader->coefficients.bytes);

	pthread_mutex_lock(&reader->lock);
	if (error && task < reader->failed_task) {
		reader->failed_task = task;
		snprintf(reader->message, sizeof(reader->message), "%s", gpusched_last_error());
	}
	pthread_mutex_unlock(&reader->lock);
}

static int fill_arrays(struct reader *reader, unsigned int threads)
{
	struct workers *workers;
	size_t tasks = 1;
	int error = workers_start(min_size(threads, MAX_WORKERS), &workers);

	if (error)
		return error;
	for (enum sum sum = 0; sum < SUMS; sum++)
		tasks += tasks_for(&reader->key->points[sum]);
	reader->failed_task = tasks;
	workers_run(workers, MAX_WORKERS, tasks, run_task, reader);
	workers_stop(workers);
	return reader->failed_task < tasks ? fail(EINVAL, "%s", reader->message) : 0;
}

int gpusched_zkey_parse(const void *bytes, size_t size, unsigned int threads,
			struct gpusched_zkey **key)
{
	struct reader reader = { .lock = PTHREAD_MUTEX_INITIALIZER };
	int error;

	if (!key)
		return fail(EINVAL, "the place for the key is NULL");
	*key = NULL;
	reader.key = calloc(1, sizeof(*reader.key));
	if (!reader.key)
		return fail(ENOMEM, "no host memory for a key");

	error = container_open(&reader.file, bytes, size, "zkey");
	if (!error)
		error = check_protocol(&reader.file);
	if (!error)
		error = read_header(reader.key, &reader.file);
	if (!error)
		error = find_coefficients(&reader);
	for (enum sum sum = 0; !error && sum < SUMS; sum++)
		error = find_points(&reader, sum);
	if (!error)
		error = allocate_arrays(reader.key);
	if (!error)
		error = fill_arrays(&reader, threads);
	if (error)
		gpusched_zkey_free(reader.key);
	else
		*key = reader.key;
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
