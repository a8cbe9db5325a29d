// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Groups, reservations and who may use which priority. */
#include "internal.h"

/* Gives the index of the first group of that name, or -1. */
int gs_policy_group(const struct gpusched_policy_args *policy, const char *name)
{
	for (int i = 0; i < GPUSCHED_MAX_GROUPS; i++)
		if (!strcmp(policy->groups[i], name))
			return i;
	return -1;
}

static int check_groups_and_rules(const struct gs_core *core,
				  const struct gpusched_policy_args *policy)
{
	__u64 ruled = 0;
	__u32 named = 0;

	for (int i = 0; i < GPUSCHED_MAX_GROUPS; i++) {
		const char *name = policy->groups[i];

		if (!name[0])
			continue;
		if (!gs_is_string(name, GPUSCHED_GROUP_SIZE) || gs_policy_group(policy, name) != i)
			return -EINVAL;
		named |= 1U << i;
	}
	for (unsigned int i = 0; i < policy->num_rules; i++) {
		const struct gpusched_card_rule *rule = &policy->rules[i];
		__u64 bit = gs_card_bit(core, rule->id);

		if (!bit)
			return -ENOENT;
		if ((ruled & bit) || (rule->groups & ~named) || rule->min_priority >= GS_PRIORITIES)
			return -EINVAL;
		ruled |= bit;
	}
	return 0;
}

static int check_policy(const struct gs_core *core, const struct gpusched_policy_args *policy)
{
	if (policy->flags || policy->num_rules > GPUSCHED_MAX_CARDS ||
	    policy->num_permits > GPUSCHED_MAX_PERMITS || policy->open_priority >= GS_PRIORITIES ||
	    policy->open_priority == GPUSCHED_PRIORITY_BACKGROUND)
		return -EINVAL;
	for (unsigned int i = 0; i < policy->num_permits; i++) {
		const struct gpusched_permit *permit = &policy->permits[i];

		if ((permit->kind != GPUSCHED_PERMIT_UID && permit->kind != GPUSCHED_PERMIT_GID) ||
		    !permit->max_priority || permit->max_priority >= GS_PRIORITIES)
			return -EINVAL;
	}
	if (policy->generation && policy->generation != core->policy.generation)
		return -ESTALE;
	return check_groups_and_rules(core, policy);
}

int gs_policy_set(struct gs_core *core, struct gpusched_policy_args *policy, __u64 now_ns)
{
	int err = check_policy(core, policy);

	if (err)
		return err;
	policy->generation = core->policy.generation + 1;
	core->policy = *policy;
	core->policy.size = sizeof(*policy);
	for (unsigned int slot = 0; slot < GPUSCHED_MAX_CARDS; slot++) {
		core->cards[slot].entry.min_priority = GPUSCHED_PRIORITY_UNSET;
		core->cards[slot].entry.groups = 0;
	}
	for (unsigned int i = 0; i < policy->num_rules; i++) {
		const struct gpusched_card_rule *rule = &policy->rules[i];
		struct gs_card *card = &core->cards[gs_lowest(gs_card_bit(core, rule->id))];

		card->entry.min_priority = rule->min_priority;
		card->entry.groups = rule->groups;
	}

	core->now_ns = now_ns;
	gs_emit(core, GPUSCHED_EVENT_POLICY_SET, NULL, 0);
	gs_reassess_queue(core);
	return 0;
}

/* Drops the rule of a removed card, so that the policy can be read and set again. */
void gs_policy_forget(struct gs_core *core, __u32 card_id)
{
	struct gpusched_policy_args *policy = &core->policy;

	for (unsigned int i = 0; i < policy->num_rules; i++) {
		if (policy->rules[i].id == card_id) {
			policy->rules[i] = policy->rules[--policy->num_rules];
			policy->generation++;
			return;
		}
	}
}

int gs_policy_check(const struct gs_core *core, __u32 priority,
		    bool (*covers_caller)(const struct gpusched_permit *permit, void *caller),
		    void *caller)
{
	const struct gpusched_policy_args *policy = &core->policy;

	if (priority >= GS_PRIORITIES)
		return -EINVAL;
	if (!policy->open_priority || priority <= policy->open_priority)
		return 0;
	for (unsigned int i = 0; i < policy->num_permits; i++)
		if (priority <= policy->permits[i].max_priority &&
		    covers_caller(&policy->permits[i], caller))
			return 0;
	return -EACCES;
}
