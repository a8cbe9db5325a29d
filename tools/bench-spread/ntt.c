// SPDX-License-Identifier: MIT
#include <gpusched/sample.h>
#include <stdlib.h>
#include "bench.h"

#define LOG_SIZE 26
#define TARGET 1.6
/* The model measures up to 8 devices, and takes the same work in all for more. */
#define MEASURED_MODEL_ROWS 4
#define PAST_BUDGET_LOG_SIZE 27
#define BUDGET GIB

struct transform {
	struct gpusched_ntt_args args;
	size_t size;
	void *input, *expected, *output;
	struct gpusched_stream *stream;
	/* A transform uses its array up, so each call gets a fresh one. */
	struct gpusched_mesh *mesh;
	struct gpusched_array *arrays[REPEATS + 1];
	size_t calls;
};

static void prepare(struct transform *transform, struct gpusched_runtime *runtime,
		    unsigned int log_size)
{
	const struct gpusched_sample sample = { sizeof(sample), CURVE,
						.count = (size_t)1 << log_size };
	const size_t size = sample.count * GPUSCHED_SCALAR_SIZE;

	*transform = (struct transform){
		.args = { .size = sizeof(transform->args), .curve = CURVE, .log_size = log_size },
		.size = size,
		.input = allocate(size),
		.expected = allocate(size),
		.stream = gpusched_runtime_stream(runtime, 0),
	};
	must(gpusched_sample_scalars(transform->stream, &sample, transform->input));
	must(gpusched_sample_scalars(transform->stream, &sample, transform->expected));
}

static void run_on_one(void *context)
{
	const struct transform *transform = context;

	must(gpusched_ntt(transform->stream, &transform->args));
	must(gpusched_stream_wait(transform->stream));
}

/* Also makes the expected output. */
static double time_one(const struct bench *bench, struct transform *transform)
{
	struct gpusched_runtime *runtime = open_runtime(bench, 1, 0);
	struct gpusched_stream *stream = transform->stream = gpusched_runtime_stream(runtime, 0);
	struct gpusched_buffer **buffer = &transform->args.buffer;
	double time;

	must(gpusched_buffer_create(stream, transform->size, buffer));
	must(gpusched_buffer_write(stream, *buffer, 0, transform->input, transform->size));
	run_on_one(transform);
	must(gpusched_buffer_read(stream, *buffer, 0, transform->expected, transform->size));
	time = milliseconds(run_on_one, transform);
	gpusched_runtime_close(runtime);
	return time;
}

static void run_on_mesh(void *context)
{
	struct transform *transform = context;
	const struct gpusched_array_ntt_args args = { .size = sizeof(args),
						      .flags = transform->args.flags };

	must(gpusched_array_ntt(&transform->arrays[transform->calls++], &args));
	must(gpusched_mesh_wait(transform->mesh));
}

static void fill_arrays(struct transform *transform)
{
	struct gpusched_array **arrays = transform->arrays;
	struct gpusched_map *map;

	must(gpusched_map_for_ntt(transform->mesh, transform->args.log_size, false, &map));
	must(gpusched_array_create(map, GPUSCHED_BLS12_381_FR, &arrays[0]));
	must(gpusched_array_write(arrays[0], transform->input, transform->size));
	for (size_t i = 1; i < ARRAY_SIZE(transform->arrays); i++)
		must(gpusched_array_reshard(arrays[0], map, &arrays[i]));
	gpusched_map_free(map);
	must(gpusched_mesh_wait(transform->mesh));
	transform->calls = 0;
}

static double time_many(const struct bench *bench, struct transform *transform,
			unsigned int devices, double *crossings)
{
	struct gpusched_runtime *runtime = open_runtime(bench, devices, 0);
	struct gpusched_mesh_stats stats = { .size = sizeof(stats) };
	double time;

	must(gpusched_mesh_open(runtime, NULL, &transform->mesh));
	fill_arrays(transform);
	time = milliseconds(run_on_mesh, transform);
	must(gpusched_mesh_get_stats(transform->mesh, &stats));
	*crossings =
		(double)stats.bytes_from_devices / (double)(transform->calls * transform->size);
	must(gpusched_array_read(transform->arrays[REPEATS], 0, transform->output,
				 transform->size));
	must_equal(transform->output, transform->expected, transform->size, "a distributed NTT");
	for (size_t i = 0; i < ARRAY_SIZE(transform->arrays); i++)
		gpusched_array_free(transform->arrays[i]);
	gpusched_mesh_close(transform->mesh);
	gpusched_runtime_close(runtime);
	return time;
}

static void print_ntt_row(const struct bench *bench, const struct transform *transform, double one,
			  double many, double crossings)
{
	const bool reversed = transform->args.flags & GPUSCHED_NTT_REVERSED_OUTPUT;
	char work[96];

	snprintf(work, sizeof(work), "NTT over 4 devices, %s output; %.2f crossings an element%s",
		 reversed ? "bit-reversed" : "natural", crossings, crossings > 1 ? ": MISSED" : "");
	print_row(bench, work, transform->args.log_size, one, many, TARGET);
}

void bench_ntt(const struct bench *bench, struct measures *measures)
{
	struct gpusched_runtime *runtime = open_runtime(bench, 1, 0);
	double *times = measures->ntt_all_parts, crossings, one, many;
	struct transform transform;

	measures->ntt_log_size = LOG_SIZE - bench->shrink;
	prepare(&transform, runtime, measures->ntt_log_size);
	gpusched_runtime_close(runtime);
	transform.output = allocate(transform.size);

	transform.args.flags = GPUSCHED_NTT_REVERSED_OUTPUT;
	times[0] = time_one(bench, &transform);
	for (unsigned int row = 1; row < MODEL_ROWS; row++) {
		times[row] = row < MEASURED_MODEL_ROWS
				     ? time_many(bench, &transform, 1u << row, &crossings)
				     : times[row - 1];
		if (1u << row == DEVICES)
			print_ntt_row(bench, &transform, times[0], times[row], crossings);
	}
	transform.args.flags = 0;
	one = time_one(bench, &transform);
	many = time_many(bench, &transform, DEVICES, &crossings);
	print_ntt_row(bench, &transform, one, many, crossings);
	free(transform.output);
	free(transform.expected);
	free(transform.input);
}

/* Both sides transform their values in place, the same number of times. */
void bench_ntt_past_budget(const struct bench *bench)
{
	struct gpusched_runtime *runtime = open_runtime(bench, 1, 0);
	struct transform transform;
	double whole, split;

	prepare(&transform, runtime, PAST_BUDGET_LOG_SIZE);
	transform.args.flags = GPUSCHED_NTT_COSET;
	transform.args.values = transform.expected;
	whole = milliseconds(run_on_one, &transform);
	gpusched_runtime_close(runtime);

	runtime = open_runtime(bench, 1, BUDGET);
	transform.stream = gpusched_runtime_stream(runtime, 0);
	transform.args.values = transform.input;
	split = milliseconds(run_on_one, &transform);
	gpusched_runtime_close(runtime);
	must_equal(transform.input, transform.expected, transform.size, "an NTT past the budget");
	print_row(bench, "coset NTT of host values, under a budget of 1 GiB", PAST_BUDGET_LOG_SIZE,
		  whole, split, 0);
	free(transform.expected);
	free(transform.input);
}
