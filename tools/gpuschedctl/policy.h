/* SPDX-License-Identifier: MIT */
/* Edits to a policy, before it goes to the arbiter as a whole. */
#ifndef CTL_POLICY_H
#define CTL_POLICY_H

#include <linux/gpusched.h>
#include <stdint.h>

/* These give the group's index, or -errno with a message. */
int policy_find_group(const struct gpusched_policy_args *policy, const char *name);
int policy_make_group(struct gpusched_policy_args *policy, const char *name);

void policy_empty_group(struct gpusched_policy_args *policy, int group);

/* Gives a registered card's rule, which is made if it has none. */
struct gpusched_card_rule *policy_rule(struct gpusched_policy_args *policy, uint32_t card);

#endif
