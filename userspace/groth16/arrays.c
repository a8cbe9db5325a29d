// SPDX-License-Identifier: MIT
/*
 * A key's arrays. The file's points have the library's layout but no alignment, so
 * threads copy them to their places as they check them.
 */
#include <pthread.h>
#include <stdio.h>
#include "common/error.h"
#include "common/util.h"
#include "curve/point.h"
#include "device/host_pages.h"
#include "device/workers.h"
#include "groth16/zkey.h"

#define ITEMS_IN_TASK ((size_t)1 << 13)

/* Which matrices use a signal. In this order, A's are together and so are B's. */
enum use {
	IN_A_ALONE,
	IN_BOTH,
	IN_B_ALONE,
	IN_NEITHER,
	USES
};

struct loader {
	struct gpusched_zkey *key;
	const struct file_arrays *file;
	struct workers *workers;

	/* The loop under way. */
	int (*step)(const struct loader *loader, size_t first, size_t end);
	size_t count;
	enum sum sum;

	/* The first task to fail in the file's order, whatever the timing. */
	pthread_mutex_t lock;
	size_t failed_task;
	char message[256];
};

/* Sized for all the points. Pages that the points at infinity leave unused cost nothing. */
static int allocate_arrays(struct gpusched_zkey *key)
{
	size_t size = matrix_size(&key->matrix) + key->signals * sizeof(*key->places);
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
	key->places = (uint32_t *)(next + matrix_size(&key->matrix));
	return 0;
}

static const unsigned char *file_point(const struct loader *loader, enum sum sum, size_t index)
{
	return loader->file->points[sum].bytes + index * loader->key->points[sum].stride;
}

static bool is_finite(const struct loader *loader, enum sum sum, size_t index)
{
	static const struct any_affine infinity;

	return memcmp(file_point(loader, sum, index), &infinity, loader->key->points[sum].stride) !=
	       0;
}

/* Leaves each signal's use where its place will be. */
static int find_uses(const struct loader *loader, size_t first, size_t end)
{
	static const enum use uses[2][2] = { { IN_NEITHER, IN_B_ALONE }, { IN_A_ALONE, IN_BOTH } };

	for (size_t i = first; i < end; i++) {
		bool in_b = is_finite(loader, SUM_B1, i) || is_finite(loader, SUM_B2, i);

		loader->key->places[i] = uses[is_finite(loader, SUM_A, i)][in_b];
	}
	return 0;
}

static void assign_places(struct gpusched_zkey *key)
{
	size_t next[USES + 1] = { 0 };

	for (size_t i = 0; i < key->signals; i++)
		next[key->places[i] + 1]++;
	for (enum use use = 0; use < USES; use++)
		next[use + 1] += next[use];
	key->points[SUM_A].count = next[IN_B_ALONE];
	for (enum sum sum = SUM_B1; sum <= SUM_B2; sum++) {
		key->first_place[sum] = next[IN_BOTH];
		key->points[sum].count = next[IN_NEITHER] - next[IN_BOTH];
	}
	for (size_t i = 0; i < key->signals; i++)
		key->places[i] = next[key->places[i]]++;
}

static int copy_point(const struct loader *loader, const struct group *group, enum sum sum,
		      size_t index)
{
	const struct gpusched_zkey *key = loader->key;
	const struct gpusched_points *points = &key->points[sum];
	size_t place = sum == SUM_H ? index : key->places[index + signals_left_out(key, sum)];
	struct any_affine point;

	place -= key->first_place[sum];
	if (place >= points->count)
		return 0;
	if (load_point(group, file_point(loader, sum, index), &point))
		return -EINVAL;
	if (!group->on_curve(&point))
		return fail(EINVAL, "the point is not on the curve of %s", group->name);
	return store_point(group, &point, (char *)points->data + place * points->stride);
}

static int copy_points(const struct loader *loader, size_t first, size_t end)
{
	const enum sum sum = loader->sum;
	const struct group *group = curve_group(loader->key->curve, loader->key->points[sum].group);

	for (size_t i = first; i < end; i++)
		if (copy_point(loader, group, sum, i))
			return fail(EINVAL, "section %d (%s), point %zu: %s", ZKEY_FIRST_SUM + sum,
				    sum_names[sum], i, gpusched_last_error());
	return 0;
}

static int count_terms(const struct loader *loader, size_t first, size_t end)
{
	return matrix_count(loader->key, loader->file->coefficients.bytes, first, end);
}

static int copy_terms(const struct loader *loader, size_t first, size_t end)
{
	return matrix_fill(loader->key, loader->file->coefficients.bytes, first, end);
}

static void run_task(void *context, size_t task)
{
	struct loader *loader = context;

	if (!loader->step(loader, task * ITEMS_IN_TASK,
			  min_size((task + 1) * ITEMS_IN_TASK, loader->count)))
		return;
	pthread_mutex_lock(&loader->lock);
	if (task < loader->failed_task) {
		loader->failed_task = task;
		snprintf(loader->message, sizeof(loader->message), "%s", gpusched_last_error());
	}
	pthread_mutex_unlock(&loader->lock);
}

static int run_loop(struct loader *loader, size_t count,
		    int (*step)(const struct loader *loader, size_t first, size_t end))
{
	loader->step = step;
	loader->count = count;
	loader->failed_task = SIZE_MAX;
	if (count)
		workers_run(loader->workers, MAX_WORKERS, div_round_up(count, ITEMS_IN_TASK),
			    run_task, loader);
	return loader->failed_task == SIZE_MAX ? 0 : fail(EINVAL, "%s", loader->message);
}

static int fill_arrays(struct loader *loader)
{
	struct gpusched_zkey *key = loader->key;
	int error = run_loop(loader, key->matrix.terms, count_terms);

	if (!error)
		error = run_loop(loader, key->signals, find_uses);
	if (error)
		return error;
	assign_places(key);
	matrix_start_rows(&key->matrix);
	error = run_loop(loader, key->matrix.terms, copy_terms);
	for (enum sum sum = 0; !error && sum < SUMS; sum++) {
		loader->sum = sum;
		error = run_loop(loader, loader->file->points[sum].size / key->points[sum].stride,
				 copy_points);
	}
	return error;
}

int load_arrays(struct gpusched_zkey *key, const struct file_arrays *arrays, unsigned int threads)
{
	struct loader loader = { .key = key, .file = arrays, .lock = PTHREAD_MUTEX_INITIALIZER };
	int error = allocate_arrays(key);

	if (!error)
		error = workers_start(min_size(threads, MAX_WORKERS), &loader.workers);
	if (error)
		return error;
	error = fill_arrays(&loader);
	workers_stop(loader.workers);
	return error;
}
