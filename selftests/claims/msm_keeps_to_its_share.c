// SPDX-License-Identifier: GPL-2.0
/* The 11th fault of bellperson: its MSM sizes its buffers from all of a card that it shares. */
#include <gpusched/memory.h>
#include <gpusched/sample.h>

#include "conformance/suite.h"

#define COUNT ((size_t)1 << 15)
#define POINT_SIZE 64
/* Less than the inputs. */
#define SHARE (2 * MIB)

ARBITER_WITH_CARDS(fault, 1)

TEST_F(fault, 11_an_msm_fits_the_share_that_is_left_of_a_card)
{
	static uint64_t points[COUNT * POINT_SIZE / 8], scalars[COUNT * GPUSCHED_SCALAR_SIZE / 8];
	struct gpusched_sample sample = { .size = sizeof(sample),
					  .curve = GPUSCHED_BN254,
					  .group = GPUSCHED_G1,
					  .count = COUNT };
	struct gpusched_points bases = { .size = sizeof(bases),
					 .curve = GPUSCHED_BN254,
					 .group = GPUSCHED_G1,
					 .data = points,
					 .count = COUNT };
	struct gpusched_msm_args args = {
		.size = sizeof(args), .count = COUNT, .points = &bases, .scalars = scalars
	};
	struct gpusched_memory_stats used = { .size = sizeof(used) };
	uint64_t sum[POINT_SIZE / 8], expected[POINT_SIZE / 8];
	struct gpusched_runtime *runtime;
	struct gpusched_stream *stream;

	hold(OPTIONS(.memory = CARD_MEMORY - SHARE));
	ASSERT_EQ(0, gpusched_runtime_open(hold(OPTIONS(.memory = SHARE)), NULL, &runtime));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(.memory = 1)));
	stream = gpusched_runtime_stream(runtime, 0);
	must(!gpusched_sample_points(stream, &sample, points));
	must(!gpusched_sample_scalars(stream, &sample, scalars));
	must(!gpusched_sample_sum(stream, &sample, scalars, 0, expected));
	memset(sum, 0xa5, sizeof(sum));
	must(!gpusched_msm(stream, &args, sum));
	EXPECT_EQ(0, memcmp(expected, sum, sizeof(sum)));
	must(!gpusched_memory_get_stats(stream, GPUSCHED_MEMORY_DEVICE, &used));
	EXPECT_LE(used.cap, SHARE);
	EXPECT_LE(used.peak_reserved, SHARE);
	gpusched_runtime_close(runtime);
}

TEST_HARNESS_MAIN
