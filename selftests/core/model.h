/* SPDX-License-Identifier: GPL-2.0 */
/* The core and the oracle side by side. claims[i] and oracle.claims[i] are one claim. */
#ifndef MODEL_H
#define MODEL_H

#include "core/core.h"
#include "oracle.h"

#define MILLISECOND 1000000ULL

struct model {
	struct gs_core core;
	struct gs_claim claims[ORACLE_CLAIMS];
	struct oracle oracle;
	uint64_t last_claim_id;
	uint32_t next_card_id;
	uint64_t events[GPUSCHED_EVENT_POLICY_SET + 1];
	const char *fault; /* the first disagreement */
};

#define model_expect(model, condition)                                                             \
	((void)((condition) || (model)->fault || ((model)->fault = #condition)))

/* model_checks.c */
void model_on_event(struct gs_core *core, const struct gs_event *event);
void model_check(struct model *model);
void model_end_claim(struct oracle_claim *claim);

/* model_steps.c: makes one random change to the oracle, and then asks the same of the core. */
void model_step(struct model *model);

#endif
