// SPDX-License-Identifier: MIT
#include <gpusched/spread.h>
#include <stdlib.h>
#include "commands.h"
#include "common/error.h"
#include "host_claim.h"
#include "names.h"
#include "output.h"
#include "progress.h"

struct transform {
	struct ranks *ranks;
	struct input values;
	uint64_t flags;
	bool is_overwritten;
};

static int check_count(const struct input *values)
{
	size_t count = values->count;

	if (count > 1UL << GPUSCHED_NTT_MAX_LOG_SIZE)
		return fail(EFBIG, "%s: %zu values are over the limit of 2^%d", values->source.name,
			    count, GPUSCHED_NTT_MAX_LOG_SIZE);
	if (!count)
		return fail(EINVAL, "%s: no values; the count must be a power of two, from 1",
			    values->source.name);
	if (!(count & (count - 1)))
		return 0;
	gpusched_private_fail(
		"the last of %zu values; the count must be a power of two, such as %lu", count,
		1UL << (64 - __builtin_clzl(count)));
	return input_blame(values, count - 1);
}

static int transform_on_one(struct gpusched_runtime *runtime, const struct transform *transform)
{
	const struct gpusched_ntt_args args = {
		.size = sizeof(args),
		.flags = transform->flags,
		.curve = transform->values.format.curve,
		.log_size = __builtin_ctzl(transform->values.count),
		.values = transform->values.values,
	};

	return gpusched_ntt(gpusched_runtime_stream(runtime, 0), &args);
}

/* Each rank's part of the file goes to its own devices. */
static int map_parts(struct gpusched_mesh *mesh, const struct transform *transform,
		     struct gpusched_map **map)
{
	const unsigned int devices = gpusched_mesh_devices(mesh);
	const uint64_t count = transform->values.count;
	struct gpusched_chunk *chunks = calloc(devices, sizeof(*chunks));
	int error;

	if (!chunks)
		return fail(ENOMEM, "out of memory");
	for (unsigned int rank = 0, first = 0, end = 0; first < devices; rank++, first = end) {
		const struct input_part part = input_part_of(count, rank, transform->ranks->count);

		while (end < devices && gpusched_mesh_rank_of(mesh, end) == (int)rank)
			end++;
		for (unsigned int device = first; device < end; device++) {
			const struct input_part run =
				input_part_of(part.count, device - first, end - first);

			chunks[device].device = device;
			chunks[device].slices[0].start = part.first + run.first;
			chunks[device].slices[0].stop = part.first + run.first + run.count;
		}
	}
	error = gpusched_map_create(mesh, 1, &count, chunks, devices, map);
	free(chunks);
	return error;
}

static int transform_on_mesh(struct gpusched_mesh *mesh, struct transform *transform)
{
	const struct gpusched_array_ntt_args args = { .size = sizeof(args),
						      .flags = transform->flags };
	const struct input *values = &transform->values;
	const enum gpusched_type type =
		values->format.curve == GPUSCHED_BN254 ? GPUSCHED_BN254_FR : GPUSCHED_BLS12_381_FR;
	const size_t size = values->count * GPUSCHED_SCALAR_SIZE;
	struct gpusched_array *array = NULL;
	struct gpusched_map *map = NULL;
	int error = map_parts(mesh, transform, &map);

	ranks_be_patient(gpusched_mesh_channel(mesh));
	if (!error)
		error = gpusched_array_create(map, type, &array);
	if (!error)
		error = gpusched_array_write(array, values->values, size);
	if (!error)
		error = gpusched_array_ntt(&array, &args);
	transform->is_overwritten = !error;
	if (!error)
		error = gpusched_array_read(array, 0, values->values, size);
	gpusched_array_free(array);
	gpusched_map_free(map);
	return error;
}

static int transform_on_all(struct gpusched_runtime *runtime, struct transform *transform)
{
	const bool alone = transform->ranks->count == 1;
	struct gpusched_mesh *mesh;
	int error = gpusched_mesh_open(runtime, transform->ranks->job, &mesh);

	if (!error)
		error = transform_on_mesh(mesh, transform);
	gpusched_mesh_close(mesh);
	/* One device can take values of any size through host memory. */
	if (error == -ENOMEM && alone && !transform->is_overwritten)
		return transform_on_one(runtime, transform);
	return error;
}

static int transform_values(struct gpusched_runtime *runtime, void *context)
{
	struct transform *transform = context;
	int error;

	progress_begin("transforming", 0);
	if (transform->ranks->count == 1 && gpusched_runtime_devices(runtime) == 1)
		error = transform_on_one(runtime, transform);
	else
		error = transform_on_all(runtime, transform);
	progress_end();
	return error;
}

static int write_values(const struct options *options, struct input *values)
{
	int error = 0;

	values->format.parts = 1;
	/* The transform is linear, so its output has the form of its input, whichever that is. */
	if (values->format.raw != options->raw_output)
		error = input_change_form(values, options->raw_output);
	return error ? error : output_write_values(options->output, values, options->raw_output);
}

static int run_rank(const struct options *options, struct ranks *ranks)
{
	struct transform transform = {
		.ranks = ranks,
		.flags = (options->inverse ? GPUSCHED_NTT_INVERSE : 0) |
			 (options->coset ? GPUSCHED_NTT_COSET : 0),
	};
	struct input *values = &transform.values;
	int error = ranks->rank ? 0 : output_check(options->output, options->raw_output);

	if (!error)
		error = ranks_open_input(ranks, values, options->operands[0],
					 scalars_format(options));
	if (!error)
		error = check_count(values) ?: check_with_progress(values);
	error = ranks_compare(ranks, error, "the%s%s NTT of %zu %s values on %s",
			      options->inverse ? " inverse" : "", options->coset ? " coset" : "",
			      values->count, values->format.raw ? "raw" : "text",
			      name_of(curve_names, options->curve));
	if (!error)
		error = run_under_claim(ranks, &options->session, "gpusched ntt", transform_values,
					&transform);
	if (!error && !ranks->rank)
		error = write_values(options, values);
	input_close(values);
	return error;
}

static int run_ntt(const struct options *options)
{
	return ranks_run(options, run_rank);
}

const struct command ntt_command = {
	.name = "ntt",
	.bit = COMMAND_NTT,
	.operand_count = 1,
	.usage = "--curve CURVE [--inverse] [--coset] [options] VALUES",
	.summary = "Print the number-theoretic transform of values, in natural order.",
	.details =
		"The count n is a power of two, from 1 to 2^28. The root w is g^((r-1)/n),\n"
		"where g is 7 for BLS12-381 and 5 for BN254.\n"
		"A text file holds a value a line, or a JSON array; - is standard input.\n"
		"A value is hex after 0x, else decimal. Raw values are in Montgomery form.\n\n"
		"Examples:\n"
		" seq 8 | gpusched ntt --curve bn254 -\n"
		" gpusched ntt --curve bls12-381 --inverse --raw --raw-output -o out.bin in.bin\n",
	.run = run_ntt,
};
