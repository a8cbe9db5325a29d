/* SPDX-License-Identifier: GPL-2.0 */
/* Runs each RUNTIME_TEST on CPU devices, on simulated cards and on real ones. */
#ifndef SELFTESTS_RUNTIME_FIXTURE_H
#define SELFTESTS_RUNTIME_FIXTURE_H

#include <kselftest_harness.h>
#include "runtime/testbed.h"

/* Tests that fill a card take a small one, since the simulator poisons all that it allocates. */
#ifndef SIMULATED_MIB
#define SIMULATED_MIB "512"
#endif

#define RUNTIME_TEST(name) TEST_F_TIMEOUT(on, name, 200)

FIXTURE(on)
{
	struct testbed bed;
};

FIXTURE_VARIANT(on)
{
	enum hardware hardware;
};

#ifndef CUDA_ONLY
FIXTURE_VARIANT_ADD(on, cpu){ ON_CPU };
#endif
FIXTURE_VARIANT_ADD(on, simulator){ ON_SIMULATOR };
#ifndef WITHOUT_GPU
FIXTURE_VARIANT_ADD(on, gpu){ ON_GPU };
#endif

FIXTURE_SETUP(on)
{
	const char *obstacle;

	setenv("CUDASIM_MEMORY_MIB", SIMULATED_MIB, 1);
	obstacle = testbed_start(&self->bed, variant->hardware);
	if (obstacle)
		SKIP(longjmp(_metadata->env, 1), "%s", obstacle);
}

FIXTURE_TEARDOWN(on)
{
	testbed_stop(&self->bed);
}

#endif
