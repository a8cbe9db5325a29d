// SPDX-License-Identifier: GPL-2.0
#include "compute/fixture.h"
#include "compute/polynomial.h"
#include "compute/terms.h"
#include "compute/transforms.h"

#define COUNT 40

static bool refused(int result, int error, const char *cause)
{
	if (result == -error && strstr(gpusched_last_error(), cause))
		return true;
	fprintf(stderr, "# wanted \"%s\", got %d: %s\n", cause, result, gpusched_last_error());
	return false;
}

static bool msm_refused(const struct terms *terms, const char *cause)
{
	struct point sum, before;

	memset(&before, POISON, sizeof(before));
	sum = before;
	return refused(gpusched_msm(terms->stream, &terms->args, &sum), EINVAL, cause) &&
	       !memcmp(&sum, &before, sizeof(sum));
}

static bool ntt_refused(const struct transforms *transforms, const char *cause)
{
	return refused(gpusched_ntt(transforms->stream, &transforms->args), EINVAL, cause);
}

/* Checks with one member of a good request changed. */
#define EXPECT_REFUSAL(check, request, member, value, cause)                                       \
	do {                                                                                       \
		__auto_type good = (request).member;                                               \
		(request).member = (value);                                                        \
		EXPECT_TRUE(check(&(request), cause));                                             \
		(request).member = good;                                                           \
	} while (0)

#define MSM_REFUSES(member, value, cause) EXPECT_REFUSAL(msm_refused, terms, member, value, cause)
#define NTT_REFUSES(member, value, cause) EXPECT_REFUSAL(ntt_refused, ntt, member, value, cause)

DEVICE_TEST(msm_of_host_operands)
{
	struct terms terms;
	struct point sum;

	terms_make(&terms, self->rig.stream, (struct recipe){ .count = COUNT });
	MSM_REFUSES(stream, NULL, "stream is NULL");
	MSM_REFUSES(args.size, 0, "gpusched_msm_args has size 0");
	MSM_REFUSES(args.flags, (uint64_t)1 << 40, "unknown MSM flags");
	MSM_REFUSES(args.count, COUNT + 1, "run past the last of 40 points");
	MSM_REFUSES(args.first_point, 1, "from point 1");
	MSM_REFUSES(args.first_point, SIZE_MAX, "run past");
	MSM_REFUSES(args.first_scalar, SIZE_MAX / 32, "exceed the address space");
	MSM_REFUSES(args.batch, SIZE_MAX / 2, "exceed the address space");
	MSM_REFUSES(args.batch, SIZE_MAX / 64, "exceed the address space");
	MSM_REFUSES(args.points, NULL, "points or bases, and has neither");
	MSM_REFUSES(args.scalars, NULL, "scalar buffer, and has neither");
	MSM_REFUSES(points.size, 0, "gpusched_points has size 0");
	MSM_REFUSES(points.curve, 3, "curve 3");
	MSM_REFUSES(points.group, 0, "group 0");
	MSM_REFUSES(points.data, NULL, "is NULL");
	MSM_REFUSES(points.data, terms.point_bytes + 4, "not aligned");
	MSM_REFUSES(points.stride, 88, "stride is 88");
	MSM_REFUSES(points.stride, 100, "stride is 100");
	MSM_REFUSES(points.stride, SIZE_MAX - 7, "exceed the address space");
	MSM_REFUSES(points.count, SIZE_MAX / 8, "exceed the address space");
	EXPECT_TRUE(refused(gpusched_msm(terms.stream, NULL, &sum), EINVAL, "is NULL"));
	EXPECT_TRUE(refused(gpusched_msm(terms.stream, &terms.args, NULL), EINVAL, "result"));
	EXPECT_TRUE(terms_sum_right(&terms));
	terms_free(&terms);
}

DEVICE_TEST(msm_of_device_operands)
{
	struct terms terms;

	terms_make(&terms, self->rig.stream,
		   (struct recipe){ .count = COUNT, .placement = ON_DEVICE });
	MSM_REFUSES(args.points, &terms.points, "points or bases, and has both");
	MSM_REFUSES(args.scalars, terms.scalars, "scalar buffer, and has both");
	MSM_REFUSES(args.first_point, 1, "run past the last of 40 points");
	MSM_REFUSES(args.first_scalar, 2, "the MSM's scalars");
	MSM_REFUSES(args.batch, 2, "the MSM's scalars");
	EXPECT_TRUE(refused(gpusched_bases_precompute(terms.stream, NULL, 0, NULL), EINVAL,
			    "bases are NULL"));
	EXPECT_TRUE(refused(gpusched_bases_precompute(NULL, terms.args.bases, 0, NULL), EINVAL,
			    "stream is NULL"));
	EXPECT_TRUE(terms_sum_right(&terms));
	terms_free(&terms);
}

DEVICE_TEST(bases_beyond_the_budget)
{
	struct gpusched_bases *bases;
	struct terms terms;

	rig_configure(&self->rig, (struct rig_settings){ .budget = tight_budget(&self->rig) });
	terms_make(&terms, self->rig.stream,
		   (struct recipe){ .count = tight_budget(&self->rig) / 96 + 1 });
	EXPECT_TRUE(refused(gpusched_bases_create(terms.stream, &terms.points, 2, &bases), EINVAL,
			    "unknown flags"));
	EXPECT_EQ(-ENOMEM, gpusched_bases_create(terms.stream, &terms.points, 0, &bases));
	EXPECT_EQ(NULL, bases);
	terms_free(&terms);
	EXPECT_TRUE(sums_right(self->rig.stream,
			       (struct recipe){ .count = COUNT, .placement = ON_DEVICE }));
}

DEVICE_TEST(msm_with_no_room_to_work)
{
	struct terms terms;
	struct point sum;

	rig_configure(&self->rig, (struct rig_settings){ .budget = 4 * KIB });
	terms_make(&terms, self->rig.stream, (struct recipe){ .count = COUNT });
	EXPECT_EQ(-ENOMEM, gpusched_msm(terms.stream, &terms.args, &sum));
	terms_free(&terms);
}

DEVICE_TEST(ntt_of_host_values)
{
	const struct gpusched_ntt_args args = { .curve = GPUSCHED_BN254,
						.log_size = 4,
						.flags = GPUSCHED_NTT_COSET };
	struct scalar zero = { 0 }, one = from_integer(args.curve, 1), r, too_low, too_high;
	struct transforms ntt;

	must(gpusched_scalar_modulus(args.curve, &r));
	must(gpusched_scalar_root_of_unity(args.curve, 3, &too_low));
	must(gpusched_scalar_root_of_unity(args.curve, 5, &too_high));
	transforms_make(&ntt, self->rig.stream, args, false);
	NTT_REFUSES(stream, NULL, "stream is NULL");
	NTT_REFUSES(args.size, 0, "gpusched_ntt_args has size 0");
	NTT_REFUSES(args.flags, NTT_FLAG_COMBINATIONS, "unknown NTT flags");
	NTT_REFUSES(args.curve, 0, "curve 0");
	NTT_REFUSES(args.log_size, 29, "past the limit of 2^28");
	NTT_REFUSES(args.log_size, UINT32_MAX, "past the limit");
	NTT_REFUSES(args.batch, (size_t)1 << 60, "exceed the address space");
	NTT_REFUSES(args.first_value, SIZE_MAX, "exceed the address space");
	NTT_REFUSES(args.values, NULL, "has neither");
	NTT_REFUSES(args.values, (char *)ntt.output + 1, "not aligned");
	NTT_REFUSES(args.root, &r, "root is not under r");
	NTT_REFUSES(args.root, &zero, "not of order 2^4");
	NTT_REFUSES(args.root, &too_low, "not of order 2^4");
	NTT_REFUSES(args.root, &too_high, "not of order 2^4");
	NTT_REFUSES(args.shift, &r, "shift is not under r");
	NTT_REFUSES(args.shift, &zero, "shift is zero");
	ntt.args.flags = 0;
	NTT_REFUSES(args.shift, &one, "no GPUSCHED_NTT_COSET");
	EXPECT_TRUE(transforms_run_right(&ntt));
	ntt.args.log_size = 0;
	NTT_REFUSES(args.root, &too_low, "not of order 2^0");
	transforms_free(&ntt);
}

DEVICE_TEST(ntt_of_a_buffer)
{
	const struct gpusched_ntt_args args = { .curve = GPUSCHED_BLS12_381, .log_size = 4 };
	struct transforms ntt;

	transforms_make(&ntt, self->rig.stream, args, true);
	NTT_REFUSES(args.values, ntt.output, "has both");
	NTT_REFUSES(args.batch, 2, "the NTT's values");
	NTT_REFUSES(args.first_value, 2, "the NTT's values");
	NTT_REFUSES(args.log_size, 5, "the NTT's values");
	EXPECT_TRUE(transforms_run_right(&ntt));
	transforms_free(&ntt);
}

TEST(samples)
{
	struct gpusched_sample sample = { sizeof(sample), GPUSCHED_BN254, .count = 1 };
	struct point out;

	EXPECT_TRUE(refused(gpusched_sample_points(NULL, &sample, &out), EINVAL, "group 0"));
	sample.group = GPUSCHED_G1;
	EXPECT_TRUE(refused(gpusched_sample_scalars(NULL, &sample, NULL), EINVAL, "is NULL"));
	EXPECT_TRUE(refused(gpusched_sample_sum(NULL, &sample, &out, 2, &out), EINVAL, "flags"));
	sample.first = UINT64_MAX;
	EXPECT_TRUE(refused(gpusched_sample_points(NULL, &sample, &out), EINVAL, "exceed"));
}

TEST_HARNESS_MAIN
