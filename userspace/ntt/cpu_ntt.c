// SPDX-License-Identifier: MIT
/*
 * The NTT on the CPU, in place and without device memory.
 *
 * A pass takes several levels of the recursion in cpu_tile.h. At its depth the
 * values are 2^depth blocks, each to be evaluated on a coset of its own. The
 * deepest pass has whole blocks for tiles; the others gather a few columns of a
 * block. Bit-reversed input runs the transposed passes, deepest first.
 */
#include <string.h>
#include "common/util.h"
#include "ntt/backend.h"
#include "ntt/cpu_tile.h"
#include "runtime/work.h"

/* Leaves rows of at least 256 bytes to gather. */
#define MAX_GATHERED_LEVELS 7
#define MAX_PASSES (2 + (GPUSCHED_NTT_MAX_LOG_SIZE - LOG_TILE_SIZE) / MAX_GATHERED_LEVELS)

/* Reordering swaps squares of this many bits a side, so that it moves whole cache lines. */
#define LOG_SQUARE_SIDE 3

/* Small transforms run together, as many as keep a pause within some tens of milliseconds. */
#define VALUES_PER_THREAD_BETWEEN_PAUSES ((size_t)1 << 16)

struct transforms {
	const struct ntt_job *job;
	const struct field *field;
	struct tile_roots roots;
	/* The job's factors for the side that is in natural order, and for the other. */
	const uint64_t *natural_factor;
	const uint64_t *reversed_factor;
	unsigned int passes;
	unsigned int depths[MAX_PASSES + 1];

	/* The transforms and the pass under way. */
	struct element *values;
	size_t size;
	size_t first_tile; /* of those to reorder */
	unsigned int depth;
	unsigned int levels;
};

static void transform_tile(const struct transforms *t, struct element *tile, size_t block,
			   size_t columns)
{
	struct element shift;

	field_pow(t->field, shift.limbs, t->job->root, reverse_bits(block, t->depth));
	field_mul(t->field, shift.limbs, shift.limbs, t->natural_factor);
	for (unsigned int i = t->depth + t->levels; i < t->job->log_size; i++)
		element_mul(t->field, &shift, &shift, &shift);
	if (t->job->reversed_input)
		tile_transform_transposed(&t->roots, tile, t->levels, columns, &shift);
	else
		tile_transform(&t->roots, tile, t->levels, columns, &shift);
}

static void run_gathered_tile(void *context, size_t index)
{
	const struct transforms *t = context;
	const size_t rows = (size_t)1 << t->levels, columns = TILE_SIZE / rows;
	const size_t pitch = (size_t)1 << (t->job->log_size - t->depth - t->levels);
	const size_t block = index * columns / pitch;
	struct element *corner = t->values + block * rows * pitch + index * columns % pitch;
	struct element tile[TILE_SIZE];

	for (size_t row = 0; row < rows; row++)
		memcpy(tile + row * columns, corner + row * pitch, columns * sizeof(*tile));
	transform_tile(t, tile, block, columns);
	for (size_t row = 0; row < rows; row++)
		memcpy(corner + row * pitch, tile + row * columns, columns * sizeof(*tile));
}

/* Multiplies a deepest block's values by scale * reversed_factor^(natural index). */
static void scale_block(const struct transforms *t, struct element *values, size_t block)
{
	const size_t count = (size_t)1 << t->levels;
	struct element factor, step;

	memcpy(&factor, t->job->scale, sizeof(factor));
	if (field_equal(t->field, t->reversed_factor, t->field->one)) {
		if (!element_is_one(t->field, &factor))
			for (size_t i = 0; i < count; i++)
				element_mul(t->field, &values[i], &factor, &values[i]);
		return;
	}
	field_pow(t->field, step.limbs, t->reversed_factor, reverse_bits(block, t->depth));
	element_mul(t->field, &factor, &factor, &step);
	field_pow(t->field, step.limbs, t->reversed_factor, (uint64_t)1 << t->depth);
	for (size_t i = 0; i < count; i++) {
		struct element *value = &values[reverse_bits(i, t->levels)];

		element_mul(t->field, value, &factor, value);
		element_mul(t->field, &factor, &factor, &step);
	}
}

static void run_deepest_tiles(void *context, size_t index)
{
	const struct transforms *t = context;
	const size_t end = min_size((index + 1) * TILE_SIZE, t->size) >> t->levels;

	for (size_t block = index * TILE_SIZE >> t->levels; block < end; block++) {
		struct element *values = t->values + (block << t->levels);

		if (t->job->reversed_input)
			scale_block(t, values, block);
		transform_tile(t, values, block, 1);
		if (!t->job->reversed_input)
			scale_block(t, values, block);
	}
}

/* An index is (row, square, column). Of two squares that swap, the first does the work. */
static void reorder_square(struct element *values, unsigned int log_size, unsigned int log_side,
			   size_t square)
{
	const size_t side = (size_t)1 << log_side;
	const size_t partner = reverse_bits(square, log_size - 2 * log_side);

	for (size_t row = 0; square <= partner && row < side; row++) {
		for (size_t column = 0; column < side; column++) {
			size_t from = row << (log_size - log_side) | square << log_side | column;
			size_t to = reverse_bits(from, log_size);

			if (square < partner || from < to) {
				struct element held = values[from];

				values[from] = values[to];
				values[to] = held;
			}
		}
	}
}

static void reorder_squares(void *context, size_t index)
{
	const struct transforms *t = context;
	const unsigned int log_size = t->job->log_size;
	const unsigned int log_side = min_size(LOG_SQUARE_SIDE, log_size / 2);
	const size_t start = (t->first_tile + index) * TILE_SIZE;
	const size_t end = min_size(start + TILE_SIZE, t->size);
	const size_t mask = ((size_t)1 << log_size) - 1;

	for (size_t i = start; i < end; i += (size_t)1 << 2 * log_side)
		reorder_square(t->values + (i & ~mask), log_size, log_side,
			       (i & mask) >> 2 * log_side);
}

void cpu_reorder(struct gpusched_stream *stream, const struct ntt_job *job, size_t first,
		 size_t count)
{
	struct transforms t = {
		.job = job,
		.values = job->values,
		.size = first + count,
		.first_tile = first / TILE_SIZE,
	};

	stream_parallel(stream, div_round_up(count, TILE_SIZE), reorder_squares, &t);
}

static void run_passes(struct gpusched_stream *stream, struct transforms *t)
{
	const size_t tiles = div_round_up(t->size, TILE_SIZE);

	for (unsigned int i = 0; i < t->passes; i++) {
		unsigned int pass = t->job->reversed_input ? t->passes - 1 - i : i;

		t->depth = t->depths[pass];
		t->levels = t->depths[pass + 1] - t->depth;
		stream_parallel(stream, tiles,
				pass + 1 < t->passes ? run_gathered_tile : run_deepest_tiles, t);
	}
	if (t->job->reversed_input == t->job->reversed_output)
		stream_parallel(stream, tiles, reorder_squares, t);
}

static void plan_passes(struct transforms *t)
{
	const unsigned int deepest = min_size(t->job->log_size, LOG_TILE_SIZE);
	const unsigned int rest = t->job->log_size - deepest;
	const unsigned int gathered = div_round_up(rest, MAX_GATHERED_LEVELS);
	uint64_t root[SCALAR_LIMBS];

	for (unsigned int pass = 1; pass <= gathered; pass++)
		t->depths[pass] = rest * pass / gathered;
	t->passes = gathered + 1;
	t->depths[t->passes] = t->job->log_size;
	field_pow(t->field, root, t->job->root, (uint64_t)1 << rest);
	tile_roots_init(&t->roots, t->field, root, deepest);
}

int cpu_ntt(struct gpusched_stream *stream, const struct ntt_job *job, size_t *done)
{
	const size_t together = max_size(
		stream_threads(stream) * VALUES_PER_THREAD_BETWEEN_PAUSES >> job->log_size, 1);
	struct transforms t = {
		.job = job,
		.field = scalar_field(job->curve),
		.natural_factor = job->reversed_input ? job->after : job->before,
		.reversed_factor = job->reversed_input ? job->before : job->after,
	};

	plan_passes(&t);
	*done = 0;
	while (*done < job->batch && !runtime_should_pause(stream)) {
		size_t count = min_size(together, job->batch - *done);

		t.values = (struct element *)job->values + (*done << job->log_size);
		t.size = count << job->log_size;
		run_passes(stream, &t);
		*done += count;
	}
	return 0;
}
