/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fresh arbiter for each test, and processes to act on it. With ARBITER=module
 * it is the module in $MODULE, loaded anew; otherwise a broker of the test's own.
 * Helpers end the test if a step that is not under test fails.
 */
#ifndef RIG_H
#define RIG_H

#include <gpusched/events.h>
#include <gpusched/status.h>
#include <sys/types.h>

#include "lib/broker.h"
#include "peer.h"

#define CARD_MEMORY (16 * GIB)

struct rig {
	struct gpusched_arbiter *arbiter;
	bool is_module;
	struct test_broker broker; /* with either arbiter, the test works in its directory */
};

extern struct rig rig;

void rig_start(int cards);
void rig_stop(void);

#define OPTIONS(...)                                                                               \
	(&(struct gpusched_claim_options){ .size = sizeof(struct gpusched_claim_options),          \
					   __VA_ARGS__ })
#define ON(...)                                                                                    \
	.candidates = (uint32_t[]){ __VA_ARGS__ },                                                 \
	.candidate_count = sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t)
#define POLICY(...)                                                                                \
	(&(struct gpusched_policy_args){ .size = sizeof(struct gpusched_policy_args), __VA_ARGS__ })

/* A claim that must be granted at once, and one that must have to wait. */
struct gpusched_claim *hold(const struct gpusched_claim_options *options);
struct gpusched_claim *enqueue(const struct gpusched_claim_options *options);

/* The result of claiming without waiting; a grant is released again. */
int try_claim(const struct gpusched_claim_options *options);

/* Returns once the arbiter has seen the release. */
void release(struct gpusched_claim *claim);

/* Waits for a grant, and gives its cards as a mask of their numbers. */
uint64_t granted(struct gpusched_claim *claim);

struct gpusched_claim_state state_of(struct gpusched_claim *claim);
bool waits(struct gpusched_claim *claim);
bool is_asked(struct gpusched_claim *claim);

/* A claim in the status, or zeros. */
struct gpusched_claim_entry entry_of(uint64_t id);
struct gpusched_counters counters(void);

void set_policy(struct gpusched_policy_args *policy);
int add_card(uint32_t serial, uint64_t memory, uint32_t *id);

/* In a peer: claims as hold() does, and tells the test the claim's id. */
struct gpusched_claim *hold_and_tell(const struct gpusched_claim_options *options);

/* A peer's body that holds what its argument asks for, until it is told to exit. */
void hold_until_told(const void *options);

#endif
