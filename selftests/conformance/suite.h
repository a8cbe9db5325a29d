/* SPDX-License-Identifier: GPL-2.0 */
/* What each program of the suite starts with. */
#ifndef SUITE_H
#define SUITE_H

#include <kselftest_harness.h>
#include <signal.h>

#include "rig.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 200

/* Declares a fixture whose arbiter has cards 0 to @count - 1. */
#define ARBITER_WITH_CARDS(name, count)                                                            \
	FIXTURE(name){};                                                                           \
	FIXTURE_SETUP(name)                                                                        \
	{                                                                                          \
		rig_start(count);                                                                  \
	}                                                                                          \
	FIXTURE_TEARDOWN(name)                                                                     \
	{                                                                                          \
		rig_stop();                                                                        \
	}

#define NEEDS_ROOT()                                                                               \
	if (geteuid())                                                                             \
	SKIP(return, "acting as another user needs root")

#endif
