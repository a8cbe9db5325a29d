// SPDX-License-Identifier: MIT
/*
 * The NTT of a distributed array, split into R rows as ntt/split.h describes.
 *
 * Chunk q of the columns' map has every R-th value from q on: whole columns, as a
 * row is at least R long. Chunk r of the rows' map is row r. So both steps are
 * local, and one reshard lies between them.
 */
#include <gpusched/spread.h>
#include <inttypes.h>
#include <stdlib.h>
#include "common/sized.h"
#include "common/util.h"
#include "ntt/cpu_tile.h"
#include "ntt/split.h"
#include "runtime/work.h"

#define MAX_LOG_SIZE 32
/* More rows even out devices that are no power of two, but a reshard has R^2 pieces. */
#define ROWS_FOR_ODD_DEVICE 4
#define MAX_LOG_ROWS 10

enum layout {
	COLUMNS,
	ROWS,
	/* Row r is on the device of the columns' chunk reverse(r). */
	ROWS_BESIDE_COLUMNS,
};

struct plan {
	struct gpusched_mesh *mesh;
	struct ntt_job job;
	unsigned int log_rows;
	struct gpusched_array **array;
};

static unsigned int choose_log_rows(const struct gpusched_mesh *mesh, unsigned int log_size)
{
	const size_t devices = gpusched_mesh_devices(mesh);
	const size_t wanted = devices & (devices - 1) ? devices * ROWS_FOR_ODD_DEVICE : devices;
	unsigned int log_rows = 0;

	while ((size_t)1 << log_rows < wanted || log_size - log_rows > GPUSCHED_NTT_MAX_LOG_SIZE) {
		if (log_rows == min_size(log_size / 2, MAX_LOG_ROWS))
			break;
		log_rows++;
	}
	return log_rows;
}

static int make_map(struct gpusched_mesh *mesh, unsigned int log_size, enum layout layout,
		    struct gpusched_map **map)
{
	const unsigned int log_rows = choose_log_rows(mesh, log_size);
	const uint64_t size = (uint64_t)1 << log_size, rows = (uint64_t)1 << log_rows;
	struct gpusched_chunk *chunks = calloc(rows, sizeof(*chunks));
	int error;

	if (!chunks)
		return fail(ENOMEM, "no host memory for an NTT's map");
	for (uint64_t i = 0; i < rows; i++) {
		const uint64_t place =
			layout == ROWS_BESIDE_COLUMNS ? reverse_bits(i, log_rows) : i;
		const struct gpusched_slice column = { i, size, rows };
		const struct gpusched_slice row = { i * size / rows, (i + 1) * size / rows, 1 };

		chunks[i].device = place * gpusched_mesh_devices(mesh) / rows;
		chunks[i].slices[0] = layout == COLUMNS ? column : row;
	}
	error = gpusched_map_create(mesh, 1, &size, chunks, rows, map);
	free(chunks);
	return error;
}

int gpusched_map_for_ntt(struct gpusched_mesh *mesh, unsigned int log_size, bool reversed,
			 struct gpusched_map **map)
{
	if (!mesh || !map)
		return fail(EINVAL, "the %s is NULL", mesh ? "place for the map" : "mesh");
	*map = NULL;
	if (log_size > MAX_LOG_SIZE)
		return fail(EINVAL, "an NTT of 2^%u values is past the limit of 2^%u", log_size,
			    MAX_LOG_SIZE);
	return make_map(mesh, log_size, reversed ? ROWS : COLUMNS, map);
}

static bool same_chunks(const struct gpusched_map *a, const struct gpusched_map *b)
{
	if (gpusched_map_chunks(a) != gpusched_map_chunks(b))
		return false;
	for (size_t i = 0; i < gpusched_map_chunks(a); i++) {
		struct gpusched_chunk of_a, of_b;

		if (gpusched_map_get_chunk(a, i, &of_a) || gpusched_map_get_chunk(b, i, &of_b) ||
		    of_a.device != of_b.device ||
		    memcmp(of_a.slices, of_b.slices, sizeof(*of_a.slices)) != 0)
			return false;
	}
	return true;
}

typedef int filler(const struct plan *plan, struct gpusched_array *successor);

static int replace(const struct plan *plan, const struct gpusched_map *map, filler *fill)
{
	struct gpusched_array *successor;
	int error = gpusched_array_create(map, gpusched_array_type(*plan->array), &successor);

	if (!error)
		error = fill(plan, successor);
	gpusched_array_free(error ? successor : *plan->array);
	if (!error)
		*plan->array = successor;
	return error;
}

static int reshard(const struct plan *plan, struct gpusched_array *successor)
{
	return gpusched_array_compute(successor, GPUSCHED_COPY,
				      &(struct gpusched_operand){ .array = *plan->array }, 1);
}

static int move_to(const struct plan *plan, enum layout layout)
{
	struct gpusched_map *map = NULL;
	int error = make_map(plan->mesh, plan->job.log_size, layout, &map);

	if (!error && !same_chunks(map, gpusched_array_map(*plan->array)))
		error = replace(plan, map, reshard);
	gpusched_map_free(map);
	return error;
}

/* The place has no stream if another rank holds the chunk. */
static int find_chunk(const struct gpusched_array *array, size_t index,
		      struct gpusched_place *place)
{
	struct gpusched_chunk_memory memory = { 0 };
	int error = gpusched_array_get_memory(array, index, &memory);

	*place = (struct gpusched_place){ memory.stream, memory.buffer, memory.address, 0 };
	return error;
}

static size_t chunk_size(const struct plan *plan)
{
	return (size_t)GPUSCHED_SCALAR_SIZE << (plan->job.log_size - plan->log_rows);
}

static int transform_columns(const struct plan *plan, const struct gpusched_place *place)
{
	const size_t width = (size_t)1 << (plan->job.log_size - 2 * plan->log_rows);
	void *values = place->address;
	int error = runtime_enter(place->stream);

	if (error)
		return error;
	if (place->buffer)
		error = buffer_address(place->stream, place->buffer, 0, chunk_size(plan), true,
				       &values);
	if (!error)
		error = ntt_columns(place->stream, &plan->job, plan->log_rows, values, width);
	runtime_leave(place->stream);
	return error;
}

static int transform_row(const struct plan *plan, size_t index, const struct gpusched_place *place)
{
	return ntt_run(place->stream, place, ntt_row_job(&plan->job, plan->log_rows, index));
}

static int run_step(const struct plan *plan, enum layout layout)
{
	int error = move_to(plan, layout);

	for (size_t i = 0; !error && i < (size_t)1 << plan->log_rows; i++) {
		struct gpusched_place place;

		error = find_chunk(*plan->array, i, &place);
		if (!error && place.stream)
			error = layout == COLUMNS ? transform_columns(plan, &place)
						  : transform_row(plan, i, &place);
	}
	return error;
}

static int interleave(const struct plan *plan, struct gpusched_array *successor)
{
	int error = 0;

	for (size_t row = 0; !error && row < (size_t)1 << plan->log_rows; row++) {
		struct gpusched_place from, to;

		error = find_chunk(*plan->array, row, &from);
		if (!error)
			error = find_chunk(successor, reverse_bits(row, plan->log_rows), &to);
		if (!error && from.stream)
			error = gpusched_copy(&to, &from, chunk_size(plan), NULL);
	}
	return error;
}

/* Each row is in order within itself, and row r belongs at every R-th place from reverse(r). */
static int reorder(const struct plan *plan)
{
	struct gpusched_map *map = NULL;
	int error = move_to(plan, ROWS_BESIDE_COLUMNS);

	if (!error)
		error = make_map(plan->mesh, plan->job.log_size, COLUMNS, &map);
	if (!error)
		error = replace(plan, map, interleave);
	gpusched_map_free(map);
	return error;
}

static int transform(const struct plan *plan)
{
	const struct ntt_job *job = &plan->job;
	const bool must_reorder = plan->log_rows && job->reversed_input == job->reversed_output;
	int error;

	if (job->reversed_input)
		error = run_step(plan, ROWS) ?: run_step(plan, COLUMNS);
	else
		error = run_step(plan, COLUMNS)
				?: run_step(plan, must_reorder ? ROWS_BESIDE_COLUMNS : ROWS);
	if (!error && must_reorder)
		error = reorder(plan);
	if (!error)
		error = move_to(plan, job->reversed_output ? ROWS : COLUMNS);
	return error ? error : gpusched_array_assume_mode(*plan->array, GPUSCHED_REPLICA);
}

static int describe(const struct gpusched_array *array, struct gpusched_ntt_args *args)
{
	const enum gpusched_type type = gpusched_array_type(array);
	uint64_t shape[GPUSCHED_AXES_MAX];
	const unsigned int axes = gpusched_map_shape(gpusched_array_map(array), shape);

	if (type != GPUSCHED_BLS12_381_FR && type != GPUSCHED_BN254_FR)
		return fail(EINVAL, "an NTT needs an array of field elements");
	if (axes != 1)
		return fail(EINVAL, "an NTT needs an array of one axis, and this has %u", axes);
	if (!*shape || *shape & (*shape - 1))
		return fail(EINVAL, "an NTT needs a power of two of values, and has %" PRIu64,
			    *shape);
	args->curve = type == GPUSCHED_BN254_FR ? GPUSCHED_BN254 : GPUSCHED_BLS12_381;
	args->log_size = __builtin_ctzll(*shape);
	if (args->log_size > scalar_field(args->curve)->two_adicity)
		return fail(EINVAL, "an NTT of 2^%u values is past this field's limit of 2^%u",
			    args->log_size, scalar_field(args->curve)->two_adicity);
	return 0;
}

int gpusched_array_ntt(struct gpusched_array **array, const struct gpusched_array_ntt_args *args)
{
	struct gpusched_array_ntt_args ours;
	struct gpusched_ntt_args whole;
	struct plan plan = { .array = array };
	int error = copy_sized(&ours, sizeof(ours), args, "gpusched_array_ntt_args");

	if (error)
		return error;
	if (!array || !*array)
		return fail(EINVAL, "the NTT's array is NULL");
	whole = (struct gpusched_ntt_args){ .flags = ours.flags,
					    .root = ours.root,
					    .shift = ours.shift };
	error = describe(*array, &whole) ?: ntt_make_job(&whole, &plan.job);
	if (error)
		return error;
	plan.mesh = gpusched_map_mesh(gpusched_array_map(*array));
	plan.log_rows = choose_log_rows(plan.mesh, whole.log_size);
	return transform(&plan);
}
