// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that change cards, the policy, or another process's claim. */
#include <linux/capability.h>
#include <linux/cred.h>

#include "module.h"

int gpusched_do_add_card(struct call *call)
{
	int err = gs_card_add(&gpusched_core, call->args, gpusched_lock());

	gpusched_unlock();
	return gpusched_reply(call, err);
}

int gpusched_do_remove_card(struct call *call)
{
	const struct gpusched_target_args *args = call->args;
	int err;

	if (args->flags)
		return -EINVAL;
	err = gs_card_remove(&gpusched_core, args->id, gpusched_lock());
	gpusched_unlock();
	return err;
}

static int set_drained(const struct gpusched_target_args *args, bool drained)
{
	int err;

	if (args->flags)
		return -EINVAL;
	err = gs_card_drain(&gpusched_core, args->id, drained, gpusched_lock());
	gpusched_unlock();
	return err;
}

int gpusched_do_drain(struct call *call)
{
	return set_drained(call->args, true);
}

int gpusched_do_resume(struct call *call)
{
	return set_drained(call->args, false);
}

int gpusched_do_evict(struct call *call)
{
	const struct gpusched_target_args *args = call->args;
	struct gs_claim *claim;
	int err = 0;
	u64 now;

	if (args->flags)
		return -EINVAL;
	now = gpusched_lock();
	claim = gs_claim_find(&gpusched_core, args->id);
	if (!claim)
		err = -ENOENT;
	else if (!uid_eq(current_euid(), KUIDT_INIT(claim->uid)) && !capable(CAP_SYS_ADMIN))
		err = -EPERM;
	else
		gs_claim_evict(&gpusched_core, claim, now);
	gpusched_unlock();
	return err;
}

int gpusched_do_get_policy(struct call *call)
{
	struct gpusched_policy_args *policy = call->args;

	if (policy->flags)
		return -EINVAL;
	gpusched_lock();
	*policy = gpusched_core.policy;
	gpusched_unlock();

	for (unsigned int i = 0; i < policy->num_permits; i++) {
		struct gpusched_permit *permit = &policy->permits[i];

		if (permit->kind == GPUSCHED_PERMIT_UID)
			permit->id = from_kuid_munged(current_user_ns(), KUIDT_INIT(permit->id));
		else
			permit->id = from_kgid_munged(current_user_ns(), KGIDT_INIT(permit->id));
	}
	return gpusched_reply(call, 0);
}

/* The administrator is in the initial user namespace, so its ids need no translation. */
int gpusched_do_set_policy(struct call *call)
{
	int err = gs_policy_set(&gpusched_core, call->args, gpusched_lock());

	gpusched_unlock();
	return err ?: gpusched_reply(call, 0);
}
