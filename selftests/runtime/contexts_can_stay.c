// SPDX-License-Identifier: GPL-2.0
/* What a closed runtime leaves of a card's primary context, as the driver reports it. */
#define CUDA_ONLY
#define WITHOUT_GPU
#include <dlfcn.h>
#include "runtime/fixture.h"

static int context_is_active(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
	int (*get_state)(int, unsigned int *, int *) = dlsym(driver, "cuDevicePrimaryCtxGetState");
	unsigned int flags;
	int active = -1;

	get_state(0, &flags, &active);
	return active;
}

RUNTIME_TEST(a_context_outlives_its_runtime_only_if_asked)
{
	struct testbed *bed = &self->bed;

	testbed_open(bed, CLAIM(.min_cards = GPUSCHED_EVERY_CARD), OPTIONS());
	testbed_close(bed);
	EXPECT_EQ(0, context_is_active());

	testbed_open(bed, CLAIM(.min_cards = GPUSCHED_EVERY_CARD),
		     OPTIONS(.flags = GPUSCHED_RUNTIME_KEEP_CONTEXTS));
	testbed_close(bed);
	EXPECT_EQ(1, context_is_active());

	testbed_open(bed, CLAIM(.min_cards = GPUSCHED_EVERY_CARD), OPTIONS());
	EXPECT_TRUE(buffer_has_pattern(bed->stream, pattern_buffer(bed->stream, 4096, 1), 1));
}

RUNTIME_TEST(unknown_flags_are_refused)
{
	testbed_claim(&self->bed, CLAIM());
	EXPECT_EQ(-EINVAL, testbed_try_runtime(&self->bed, OPTIONS(.flags = 1ull << 63)));
	EXPECT_TRUE(error_says("unknown runtime flags"));
}

TEST_HARNESS_MAIN
