// SPDX-License-Identifier: MIT
#include "policy.h"

#include <string.h>
#include "common/error.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

int policy_find_group(const struct gpusched_policy_args *policy, const char *name)
{
	for (int i = 0; *name && i < GPUSCHED_MAX_GROUPS; i++)
		if (!strcmp(policy->groups[i], name))
			return i;
	return fail(ENOENT, "there is no group '%s'", name);
}

int policy_make_group(struct gpusched_policy_args *policy, const char *name)
{
	int group = policy_find_group(policy, name);
	size_t length = strlen(name);

	if (group >= 0)
		return group;
	if (!length || length >= GPUSCHED_GROUP_SIZE || name[strspn(name, NAME_CHARACTERS)])
		return fail(
			EINVAL,
			"'%s' can't name a group: use 1 to %d letters, digits, '_', '.' and '-'",
			name, GPUSCHED_GROUP_SIZE - 1);
	/* Most likely the name was left out, and this is the first card. */
	if (!name[strspn(name, "0123456789-")])
		return fail(EINVAL, "'%s' can't name a group: put a name before the cards", name);
	for (group = 0; group < GPUSCHED_MAX_GROUPS; group++) {
		if (!policy->groups[group][0]) {
			memcpy(policy->groups[group], name, length + 1);
			return group;
		}
	}
	return fail(ENOSPC, "group '%s' is over the limit of %d groups", name, GPUSCHED_MAX_GROUPS);
}

void policy_empty_group(struct gpusched_policy_args *policy, int group)
{
	for (uint32_t i = 0; i < policy->num_rules; i++)
		policy->rules[i].groups &= ~(1U << group);
}

struct gpusched_card_rule *policy_rule(struct gpusched_policy_args *policy, uint32_t card)
{
	struct gpusched_card_rule *rule = policy->rules;

	for (; rule < policy->rules + policy->num_rules; rule++)
		if (rule->id == card)
			return rule;
	policy->num_rules++;
	*rule = (struct gpusched_card_rule){ .id = card };
	return rule;
}
