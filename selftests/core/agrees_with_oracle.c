// SPDX-License-Identifier: GPL-2.0
/* A million random operations on the core, each judged by the oracle. $SEED picks others. */
#include <kselftest_harness.h>

#include "model.h"

FIXTURE(host)
{
	struct model model;
};

FIXTURE_VARIANT(host)
{
	int cards;
	long steps;
};

#define HOST(card_count, step_count)                                                               \
	FIXTURE_VARIANT_ADD(host, of_##card_count)                                                 \
	{                                                                                          \
		.cards = (card_count), .steps = (step_count)                                       \
	}

HOST(1, 100000);
HOST(2, 200000);
HOST(4, 350000);
HOST(8, 300000);
HOST(64, 50000);

FIXTURE_SETUP(host)
{
	srandom(strtoul(getenv("SEED") ?: "1", NULL, 0));
	gs_init(&self->model.core, model_on_event);
	self->model.oracle.card_places = variant->cards;
	self->model.oracle.now = MILLISECOND;
}

FIXTURE_TEARDOWN(host)
{
}

TEST_F_TIMEOUT(host, follows_the_rules, 280)
{
	struct model *model = &self->model;
	long step = 0;

	for (; step < variant->steps && !model->fault; step++) {
		model_step(model);
		model_check(model);
	}
	if (model->fault)
		TH_LOG("step %ld: %s", step, model->fault);
	ASSERT_EQ(NULL, model->fault);

	/* A run that never met some kind of event has proved nothing about it. */
	for (int type = GPUSCHED_EVENT_QUEUED; type <= GPUSCHED_EVENT_POLICY_SET; type++)
		EXPECT_LT(10U, model->events[type]);
	TH_LOG("%ld steps: %lu grants, %lu requests to yield, %lu evictions", step,
	       model->events[GPUSCHED_EVENT_GRANTED], model->events[GPUSCHED_EVENT_YIELD_ASKED],
	       model->events[GPUSCHED_EVENT_EVICTING]);
}

TEST_HARNESS_MAIN
