/* SPDX-License-Identifier: GPL-2.0 */
/* Runs each DEVICE_TEST once on each back end. */
#ifndef SELFTESTS_COMPUTE_FIXTURE_H
#define SELFTESTS_COMPUTE_FIXTURE_H

#include <kselftest_harness.h>
#include "compute/rig.h"

/* A simulated card takes far longer than the harness's default. */
#define DEVICE_TEST(name) TEST_F_TIMEOUT(device, name, 280)

FIXTURE(device)
{
	struct rig rig;
};

FIXTURE_VARIANT(device)
{
	enum gpusched_backend backend;
};

FIXTURE_VARIANT_ADD(device, cpu){ GPUSCHED_BACKEND_CPU };
FIXTURE_VARIANT_ADD(device, cuda){ GPUSCHED_BACKEND_CUDA };

FIXTURE_SETUP(device)
{
	const char *obstacle = rig_open(&self->rig, variant->backend);

	/* After a plain return, Linux 6.1's harness would go on to run the test. */
	if (obstacle)
		SKIP(longjmp(_metadata->env, 1), "%s", obstacle);
}

FIXTURE_TEARDOWN(device)
{
	rig_close(&self->rig);
}

#endif
