// SPDX-License-Identifier: MIT
/*
 * Evaluates a polynomial whose coefficients are spread over devices and ranks.
 *
 *	cc distributed_array.c $(pkg-config --cflags --libs gpusched-compute)
 *	./a.out; mpirun -n 3 ./a.out
 *
 * It opens CPU devices, which need no claim. With a claim, as in msm_and_ntt.c,
 * the same calls run on its cards.
 */
#include <err.h>
#include <gpusched/array.h>
#include <gpusched/curve.h>
#include <gpusched/job.h>
#include <inttypes.h>
#include <stdio.h>

#define FIELD GPUSCHED_BN254_FR
#define TERMS 50

struct scalar {
	uint64_t limbs[4];
};

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gpusched_last_error());
}

static void apply(enum gpusched_operation operation, struct gpusched_array *array)
{
	check(gpusched_array_compute(array, operation, &(struct gpusched_operand){ .array = array },
				     1));
}

/* 1 + 2 x + 3 x^2 + ... at x = 2 */
static struct scalar evaluate(struct gpusched_mesh *mesh)
{
	struct gpusched_array *coefficients, *terms, *sum;
	struct scalar numbers[TERMS], x = { { 2 } }, value;
	const uint64_t shape[] = { TERMS };
	struct gpusched_map *map;

	for (int i = 0; i < TERMS; i++)
		numbers[i] = (struct scalar){ { i + 1 } };
	check(gpusched_scalars_to_montgomery(GPUSCHED_BN254, &x, 1, &x));

	check(gpusched_map_blocks(mesh, 1, shape, 0, &map));
	check(gpusched_array_create(map, FIELD, &coefficients));
	check(gpusched_array_create(map, FIELD, &terms));
	check(gpusched_array_write(coefficients, numbers, sizeof(numbers)));
	apply(GPUSCHED_TO_MONTGOMERY, coefficients);

	struct gpusched_operand factors[] = { { .array = coefficients }, { .array = terms } };

	check(gpusched_array_powers(terms, &x, NULL));
	check(gpusched_array_compute(terms, GPUSCHED_MULTIPLY, factors, 2));
	check(gpusched_array_reduce(terms, GPUSCHED_SUM, GPUSCHED_ALL_AXES, &sum));
	apply(GPUSCHED_FROM_MONTGOMERY, sum);
	check(gpusched_array_read(sum, GPUSCHED_ALL_RANKS, &value, sizeof(value)));

	gpusched_array_free(sum);
	gpusched_array_free(terms);
	gpusched_array_free(coefficients);
	gpusched_map_free(map);
	return value;
}

int main(void)
{
	const struct gpusched_runtime_options options = { .size = sizeof(options), .devices = 2 };
	struct gpusched_runtime *runtime;
	struct gpusched_mesh *mesh;
	struct gpusched_job *job;
	struct scalar value;

	check(gpusched_job_join(NULL, &job));
	check(gpusched_runtime_open(NULL, &options, &runtime));
	check(gpusched_mesh_open(runtime, job, &mesh));
	value = evaluate(mesh);
	if (gpusched_job_rank(job) == 0)
		printf("%" PRIu64 ", on %u devices\n", value.limbs[0], gpusched_mesh_devices(mesh));
	gpusched_mesh_close(mesh);
	gpusched_job_leave(job);
	gpusched_runtime_close(runtime);
	return 0;
}
