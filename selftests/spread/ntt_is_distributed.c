// SPDX-License-Identifier: GPL-2.0
/* The NTT of arrays on logical devices, against its definition. */
#include <gpusched/spread.h>
#include "compute/fixture.h"
#include "compute/polynomial.h"
#include "compute/rival.h"
#include "compute/transforms.h"
#include "compute/tripwire.h"

enum start {
	OWN_MAP,
	BLOCKS,
	CYCLIC,
	SUMMED_REPLICAS,
	STARTS,
};

static const enum gpusched_curve curves[] = { GPUSCHED_BLS12_381, GPUSCHED_BN254 };

static struct gpusched_mesh *open_mesh(struct rig *rig, struct rig_settings settings)
{
	struct gpusched_mesh *mesh;

	rig_configure(rig, settings);
	must(gpusched_mesh_open(rig->runtime, NULL, &mesh));
	return mesh;
}

static struct gpusched_array *make_array(struct gpusched_mesh *mesh,
					 const struct gpusched_ntt_args *args, enum start start)
{
	const uint64_t size = (uint64_t)1 << args->log_size;
	struct gpusched_array *array;
	struct gpusched_map *map;

	if (start == OWN_MAP)
		must(gpusched_map_for_ntt(mesh, args->log_size,
					  args->flags & GPUSCHED_NTT_REVERSED_INPUT, &map));
	else if (start == SUMMED_REPLICAS)
		must(gpusched_map_replicated(mesh, 1, &size, &map));
	else
		must((start == BLOCKS ? gpusched_map_blocks : gpusched_map_cyclic)(mesh, 1, &size,
										   0, &map));
	must(gpusched_array_create(
		map, args->curve == GPUSCHED_BN254 ? GPUSCHED_BN254_FR : GPUSCHED_BLS12_381_FR,
		&array));
	gpusched_map_free(map);
	must(gpusched_array_write(array, args->values, size * sizeof(struct scalar)));
	if (start == SUMMED_REPLICAS)
		must(gpusched_array_change_mode(array, GPUSCHED_SUM));
	return array;
}

static uint64_t bytes_crossed(const struct gpusched_mesh *mesh)
{
	struct gpusched_mesh_stats stats = { .size = sizeof(stats) };

	must(gpusched_mesh_get_stats(mesh, &stats));
	return stats.bytes_from_devices;
}

/* Gives the bytes that crossed between devices, or -1 if the result is wrong. */
static int64_t run(struct gpusched_mesh *mesh, struct gpusched_ntt_args args, enum start start)
{
	const struct gpusched_array_ntt_args ours = { sizeof(ours), args.flags, args.root,
						      args.shift };
	const size_t size = sizeof(struct scalar) << args.log_size;
	struct transforms transforms;
	struct gpusched_array *array;
	int64_t crossed;

	transforms_make(&transforms, gpusched_mesh_stream(mesh, 0), args, false);
	array = make_array(mesh, &transforms.args, start);
	memset(transforms.output, POISON, size);
	crossed = -(int64_t)bytes_crossed(mesh);
	must(gpusched_array_ntt(&array, &ours));
	crossed += (int64_t)bytes_crossed(mesh);
	must(gpusched_array_read(array, 0, transforms.output, size));
	gpusched_array_free(array);
	if (!transform_is_right(&transforms, 0)) {
		fprintf(stderr, "# wrong: %u devices, 2^%u, flags %#x, start %d\n",
			gpusched_mesh_devices(mesh), args.log_size, (unsigned int)args.flags,
			start);
		crossed = -1;
	}
	transforms_free(&transforms);
	return crossed;
}

DEVICE_TEST(takes_any_count_of_devices_and_any_map)
{
	static const unsigned int logs[] = { 0, 1, 2, 3, 6, 11 };
	unsigned int turn = 0;

	for (unsigned int devices = 1; devices <= 8; devices++) {
		struct gpusched_mesh *mesh =
			open_mesh(&self->rig, (struct rig_settings){ .devices = devices });

		for (size_t i = 0; i < ARRAY_SIZE(logs); i++, turn++) {
			const struct gpusched_ntt_args args = {
				.flags = turn * 11 % NTT_FLAG_COMBINATIONS,
				.curve = curves[turn / 3 % 2],
				.log_size = logs[i],
			};

			EXPECT_LE(0, run(mesh, args, turn / 5 % STARTS));
		}
		gpusched_mesh_close(mesh);
	}
}

DEVICE_TEST(each_element_crosses_at_most_once)
{
	const uint64_t both = GPUSCHED_NTT_REVERSED_INPUT | GPUSCHED_NTT_REVERSED_OUTPUT;
	const int64_t size = sizeof(struct scalar) << 8;

	for (unsigned int devices = 3; devices <= 4; devices++) {
		struct gpusched_mesh *mesh =
			open_mesh(&self->rig, (struct rig_settings){ .devices = devices });
		struct gpusched_ntt_args args = { .curve = curves[devices % 2], .log_size = 8 };

		for (; args.flags < NTT_FLAG_COMBINATIONS; args.flags++) {
			const int64_t crossed = run(mesh, args, OWN_MAP);

			EXPECT_LT(0, crossed);
			/* A part of the values is already where it belongs. */
			if ((args.flags & both) != both)
				EXPECT_GE(size * 3 / 4, crossed);
		}
		args.flags = GPUSCHED_NTT_REVERSED_OUTPUT;
		if (devices == 4)
			EXPECT_EQ(size * 3 / 4, run(mesh, args, CYCLIC));
		gpusched_mesh_close(mesh);
	}
}

DEVICE_TEST(exceeds_one_device_with_a_root_and_a_shift)
{
	struct scalar root, shift = from_integer(GPUSCHED_BLS12_381, 987654321);
	const struct gpusched_ntt_args args = {
		.flags = GPUSCHED_NTT_COSET | GPUSCHED_NTT_INVERSE,
		.curve = GPUSCHED_BLS12_381,
		.log_size = 15,
		.root = &root,
		.shift = &shift,
	};
	/* Each device has half of the array's size. */
	struct gpusched_mesh *mesh =
		open_mesh(&self->rig, (struct rig_settings){ .budget = 4 * MIB, .devices = 8 });

	must(gpusched_scalar_root_of_unity(args.curve, args.log_size, &root));
	must(gpusched_scalar_power(args.curve, &root, 7, &root));
	EXPECT_LE(0, run(mesh, args, BLOCKS));
	gpusched_mesh_close(mesh);
}

DEVICE_TEST(gives_way_to_an_urgent_claim_and_goes_on)
{
	const struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254, .log_size = 8 };
	struct gpusched_mesh *mesh =
		open_mesh(&self->rig, (struct rig_settings){ .can_yield = true, .devices = 3 });
	struct rival rival = { .rig = &self->rig };
	/* The transform reads this struct first, once the array is on the devices. */
	struct gpusched_array_ntt_args *ours = allocate(sizeof(*ours));
	struct transforms transforms;
	struct gpusched_array *array;

	transforms_make(&transforms, self->rig.stream, args, false);
	array = make_array(mesh, &transforms.args, OWN_MAP);
	*ours = (struct gpusched_array_ntt_args){ .size = sizeof(*ours) };
	tripwire_set(ours, ask_to_yield, take_turn, &rival);
	must(gpusched_array_ntt(&array, ours));
	ASSERT_TRUE(rival.was_granted);
	tripwire_join();
	must(gpusched_array_read(array, 0, transforms.output, sizeof(struct scalar) << 8));
	EXPECT_TRUE(transform_is_right(&transforms, 0));
	gpusched_array_free(array);
	transforms_free(&transforms);
	release(ours, sizeof(*ours));
	gpusched_mesh_close(mesh);
}

/* Past the limit of gpusched_ntt(), by a polynomial whose values have a closed form. */
DEVICE_TEST(takes_more_than_2_to_the_28_values)
{
	const struct gpusched_array_ntt_args args = { .size = sizeof(args) };
	const enum gpusched_curve curve = GPUSCHED_BLS12_381;
	const struct scalar base = from_integer(curve, 3), one = from_integer(curve, 1);
	struct gpusched_array *values, *factors, *product;
	struct scalar root, expected, found;
	struct gpusched_mesh *mesh;
	struct gpusched_map *map;

	if (variant->backend == GPUSCHED_BACKEND_CPU || bounded_log(29) < 29 ||
	    gpusched_claim_card(self->rig.claim, 0)->memory < 60 * GIB)
		SKIP(return, "it needs a real card of 60 GiB");
	mesh = open_mesh(&self->rig, (struct rig_settings){ .devices = 4 });
	must(gpusched_map_for_ntt(mesh, 29, false, &map));
	must(gpusched_array_create(map, GPUSCHED_BLS12_381_FR, &values));
	must(gpusched_array_powers(values, &base, NULL));
	must(gpusched_array_ntt(&values, &args));

	/* Value k is v = (b^n - 1) / (b w^k - 1). So v b w^k - v + 1 is b^n for each of n values.
	 */
	must(gpusched_scalar_root_of_unity(curve, 29, &root));
	must(gpusched_array_create(map, GPUSCHED_BLS12_381_FR, &factors));
	must(gpusched_array_powers(factors, &root, &base));
	must(gpusched_array_compute(values, GPUSCHED_MULTIPLY_SUBTRACT,
				    (struct gpusched_operand[]){ { .array = values },
								 { .array = factors },
								 { .array = values } },
				    3));
	must(gpusched_array_compute(
		values, GPUSCHED_ADD,
		(struct gpusched_operand[]){ { .array = values }, { .scalar = &one } }, 2));
	must(gpusched_array_reduce(values, GPUSCHED_PROD, GPUSCHED_ALL_AXES, &product));
	must(gpusched_array_read(product, 0, &found, sizeof(found)));
	must(gpusched_scalar_power(curve, &base, (uint64_t)1 << 58, &expected));
	EXPECT_EQ(0, memcmp(&expected, &found, sizeof(found)));
	gpusched_array_free(product);
	gpusched_array_free(factors);
	gpusched_array_free(values);
	gpusched_map_free(map);
	gpusched_mesh_close(mesh);
}

static bool is_refused(struct gpusched_mesh *mesh, enum gpusched_type type, uint64_t rows,
		       uint64_t length, uint64_t flags, const char *cause)
{
	const struct gpusched_array_ntt_args args = { .size = sizeof(args), .flags = flags };
	const uint64_t shape[] = { length, rows };
	struct gpusched_array *array, *given;
	struct gpusched_map *map;
	bool refused;

	must(gpusched_map_blocks(mesh, rows ? 2 : 1, shape, 0, &map));
	must(gpusched_array_create(map, type, &array));
	given = array;
	refused = gpusched_array_ntt(&array, &args) == -EINVAL && array == given &&
		  strstr(gpusched_last_error(), cause);
	gpusched_array_free(array);
	gpusched_map_free(map);
	return refused;
}

DEVICE_TEST(refuses_what_is_no_transform)
{
	struct gpusched_mesh *mesh = open_mesh(&self->rig, (struct rig_settings){ .devices = 2 });
	struct gpusched_map *map;

	EXPECT_TRUE(is_refused(mesh, GPUSCHED_INT64, 0, 8, 0, "field elements"));
	EXPECT_TRUE(is_refused(mesh, GPUSCHED_BN254_FR, 4, 8, 0, "one axis"));
	EXPECT_TRUE(is_refused(mesh, GPUSCHED_BN254_FR, 0, 12, 0, "has 12"));
	EXPECT_TRUE(is_refused(mesh, GPUSCHED_BN254_FR, 0, 0, 0, "has 0"));
	EXPECT_TRUE(is_refused(mesh, GPUSCHED_BN254_FR, 0, 8, 1 << 9, "unknown NTT flags"));
	EXPECT_EQ(-EINVAL, gpusched_map_for_ntt(mesh, 33, false, &map));
	gpusched_mesh_close(mesh);
}

TEST_HARNESS_MAIN
