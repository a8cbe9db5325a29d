// SPDX-License-Identifier: MIT
/* Changes to an arbiter's cards, policy and claims. */
#include <inttypes.h>
#include <string.h>
#include "claims/arbiter.h"
#include "claims/card.h"
#include "common/error.h"

static int refused(const struct gpusched_arbiter *arbiter, int result, const char *action)
{
	if (result != -EPERM)
		return fail(-result, "can't %s: %s", action, strerror(-result));
	return fail(EPERM, "can't %s: that needs %s", action,
		    arbiter->address.is_module ? "CAP_SYS_ADMIN" : "root or the broker's own user");
}

int gpusched_card_add(struct gpusched_arbiter *arbiter, const struct gpusched_card *card,
		      uint32_t *id)
{
	struct gpusched_card_entry entry;
	int result, error;

	card_to_entry(card, &entry);
	error = arbiter_call(arbiter, GPUSCHED_IOC_ADD_CARD, &entry, sizeof(entry), &result);
	if (error)
		return error;
	if (id && (!result || result == -EEXIST))
		*id = entry.id;
	if (result == -EEXIST)
		return fail(EEXIST, "the card is registered already, as number %u", entry.id);
	if (result == -ENOSPC)
		return fail(ENOSPC, "an arbiter takes at most %d cards", GPUSCHED_MAX_CARDS);
	if (result == -EINVAL)
		return fail(EINVAL, "a card needs a UUID or a PCI address");
	return result ? refused(arbiter, result, "register a card") : 0;
}

static int act_on(struct gpusched_arbiter *arbiter, uint32_t command, uint64_t id,
		  const char *action)
{
	struct gpusched_target_args target = { .size = sizeof(target), .id = id };
	int result;
	int error = arbiter_call(arbiter, command, &target, sizeof(target), &result);

	if (error || !result)
		return error;
	if (result == -ENOENT)
		return fail(ENOENT, "there is no %s %" PRIu64,
			    command == GPUSCHED_IOC_EVICT ? "claim" : "card", id);
	if (result == -EBUSY)
		return fail(EBUSY, "card %" PRIu64 " is held; drain it, and wait for its holder",
			    id);
	return refused(arbiter, result, action);
}

int gpusched_card_remove(struct gpusched_arbiter *arbiter, uint32_t id)
{
	return act_on(arbiter, GPUSCHED_IOC_REMOVE_CARD, id, "remove a card");
}

int gpusched_card_drain(struct gpusched_arbiter *arbiter, uint32_t id, bool drained)
{
	if (drained)
		return act_on(arbiter, GPUSCHED_IOC_DRAIN, id, "drain a card");
	return act_on(arbiter, GPUSCHED_IOC_RESUME, id, "resume a card");
}

int gpusched_evict(struct gpusched_arbiter *arbiter, uint64_t claim_id)
{
	return act_on(arbiter, GPUSCHED_IOC_EVICT, claim_id, "evict another user's claim");
}

static int call_with_policy(struct gpusched_arbiter *arbiter, uint32_t command,
			    struct gpusched_policy_args *policy, const char *action)
{
	int result, error;

	if (policy->size < sizeof(*policy) || policy->size > REQUEST_BODY_MAX)
		return fail(EINVAL, "set the size of struct gpusched_policy_args to its sizeof");
	error = arbiter_call(arbiter, command, policy, policy->size, &result);
	if (error || !result)
		return error;
	if (result == -ESTALE)
		return fail(ESTALE, "someone else changed the policy meanwhile");
	if (result == -ENOENT)
		return fail(ENOENT, "the policy names a card that is not registered");
	return refused(arbiter, result, action);
}

int gpusched_policy_get(struct gpusched_arbiter *arbiter, struct gpusched_policy_args *policy)
{
	if (policy->size >= sizeof(*policy) && policy->size <= REQUEST_BODY_MAX)
		memset(&policy->flags, 0, policy->size - sizeof(policy->size));
	return call_with_policy(arbiter, GPUSCHED_IOC_GET_POLICY, policy, "read the policy");
}

int gpusched_policy_set(struct gpusched_arbiter *arbiter, struct gpusched_policy_args *policy)
{
	return call_with_policy(arbiter, GPUSCHED_IOC_SET_POLICY, policy, "set the policy");
}
