// SPDX-License-Identifier: MIT
/*
 * Claims a card, computes an MSM and an NTT on it, and checks both.
 *
 *	cc msm_and_ntt.c $(pkg-config --cflags --libs gpusched-compute)
 */
#include <err.h>
#include <gpusched/claim.h>
#include <gpusched/msm.h>
#include <gpusched/ntt.h>
#include <gpusched/sample.h>
#include <stdio.h>
#include <string.h>

#define CURVE GPUSCHED_BLS12_381
#define LOG_SIZE 10
#define SIZE (1 << LOG_SIZE)

/* Little-endian limbs, as blst and arkworks have them. */
struct scalar {
	uint64_t limbs[4];
};

struct point {
	uint64_t x[6], y[6];
};

static const struct gpusched_sample sample = {
	.size = sizeof(sample),
	.curve = CURVE,
	.group = GPUSCHED_G1,
	.seed = 1,
	.count = SIZE,
};

/* Exiting is safe at any point: a claim ends with its process. */
static int check(int result)
{
	if (result < 0)
		errx(1, "%s", gpusched_last_error());
	return result;
}

static void run_msm(struct gpusched_stream *stream)
{
	static struct point bases[SIZE];
	static struct scalar scalars[SIZE];
	const struct gpusched_points points = {
		.size = sizeof(points),
		.curve = CURVE,
		.group = GPUSCHED_G1,
		.data = bases,
		.count = SIZE,
	};
	const struct gpusched_msm_args args = {
		.size = sizeof(args),
		.count = SIZE,
		.points = &points,
		.scalars = scalars,
	};
	struct point sum, expected;

	check(gpusched_sample_points(stream, &sample, bases));
	check(gpusched_sample_scalars(stream, &sample, scalars));
	check(gpusched_msm(stream, &args, &sum));

	/* The sample's points have known logarithms, which give the sum another way. */
	check(gpusched_sample_sum(stream, &sample, scalars, 0, &expected));
	if (memcmp(&sum, &expected, sizeof(sum)) != 0)
		errx(1, "the MSM is wrong");
	printf("MSM of %d points: right\n", SIZE);
}

static void run_ntt(struct gpusched_stream *stream)
{
	static struct scalar values[SIZE];
	const struct gpusched_ntt_args args = {
		.size = sizeof(args),
		.curve = CURVE,
		.log_size = LOG_SIZE,
		.batch = 1,
		.values = values,
	};
	struct scalar root, power;

	/* The polynomial x, whose values are the powers of the root of unity. */
	values[1].limbs[0] = 1;
	check(gpusched_scalars_to_montgomery(CURVE, values, SIZE, values));
	check(gpusched_ntt(stream, &args));

	check(gpusched_scalar_root_of_unity(CURVE, LOG_SIZE, &root));
	for (int i = 0; i < SIZE; i++) {
		check(gpusched_scalar_power(CURVE, &root, i, &power));
		if (memcmp(&values[i], &power, sizeof(power)) != 0)
			errx(1, "value %d of the NTT is wrong", i);
	}
	printf("NTT of %d values: right\n", SIZE);
}

int main(void)
{
	const struct gpusched_claim_options options = {
		.size = sizeof(options),
		.min_cards = 1,
		.name = "example",
	};
	struct gpusched_runtime *runtime;
	struct gpusched_claim *claim;

	check(gpusched_claim_acquire(&options, GPUSCHED_FOREVER, &claim));
	if (gpusched_claim_notice(claim))
		warnx("%s", gpusched_claim_notice(claim));
	check(gpusched_runtime_open(claim, NULL, &runtime));
	if (gpusched_runtime_fallback(runtime))
		warnx("computing on the CPU: %s", gpusched_runtime_fallback(runtime));
	printf("Claimed card %u\n", gpusched_claim_card(claim, 0)->id);

	run_msm(gpusched_runtime_stream(runtime, 0));
	run_ntt(gpusched_runtime_stream(runtime, 0));

	gpusched_runtime_close(runtime);
	gpusched_claim_release(claim);
	return 0;
}
