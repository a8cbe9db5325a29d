// SPDX-License-Identifier: MIT
/* A claim at the module: a descriptor of its own. */
#include <sys/ioctl.h>
#include "claims/claim.h"
#include "common/error.h"

/* The node is opened only for this, so that an idle process doesn't pin the module. */
static int load_cards(struct gpusched_claim *claim)
{
	int error;

	gpusched_status_free(claim->module_cards);
	error = status_read(claim->arbiter, false, &claim->module_cards);
	close_once(&claim->arbiter->fd);
	return error;
}

static bool describe_held_cards(struct gpusched_claim *claim)
{
	const struct gpusched_card_set *held = &claim->report.state.cards;
	const struct gpusched_status *known = claim->module_cards;
	uint32_t found = 0;

	for (size_t i = 0; known && i < known->card_count && found < held->count; i++)
		if (known->cards[i]->id == held->ids[found])
			claim->report.cards[found++] = *known->cards[i];
	return found == held->count;
}

static int take_state(struct gpusched_claim *claim, const struct gpusched_claim_state *state,
		      int result)
{
	int error;

	if (result && result != -ETIMEDOUT && result != -ENXIO && result != -ECANCELED)
		return result == -EINTR ? result : terms_refused(claim, result);
	claim->report.state = *state;
	if (describe_held_cards(claim))
		return 0;
	error = load_cards(claim);
	if (!error && !describe_held_cards(claim))
		return fail(EPROTO, "the module granted a card that it doesn't list");
	return error;
}

static int on_claim(const struct gpusched_claim *claim, uint32_t command, void *arguments)
{
	return ioctl(claim->module_fd, command, arguments) == 0 ? 0 : -errno;
}

static int module_submit(struct gpusched_claim *claim, int *refusal)
{
	struct gpusched_claim_args args = { .size = sizeof(args), .terms = claim->terms };
	int error = arbiter_call(claim->arbiter, GPUSCHED_IOC_CLAIM, &args, sizeof(args), refusal);

	claim->report.state = args.state;
	if (error || *refusal)
		return error;
	claim->module_fd = args.fd;
	claim->id = args.state.id;
	/* Also for a waiter, which then has nothing more to ask when its turn comes. */
	error = load_cards(claim);
	return error ? error : take_state(claim, &args.state, 0);
}

static int module_refresh(struct gpusched_claim *claim, bool fully __attribute__((unused)))
{
	struct gpusched_wait_args args = { .size = sizeof(args) };
	int result;

	do
		result = on_claim(claim, GPUSCHED_IOC_WAIT, &args);
	while (result == -EINTR);
	return take_state(claim, &args.state, result);
}

static int module_sleep(struct gpusched_claim *claim, uint64_t deadline)
{
	struct gpusched_wait_args args = { .size = sizeof(args), .deadline_ns = deadline };
	int result;

	claim->sleeping = true;
	pthread_mutex_unlock(&claim->lock);
	result = on_claim(claim, GPUSCHED_IOC_WAIT, &args);
	pthread_mutex_lock(&claim->lock);
	claim->sleeping = false;
	return take_state(claim, &args.state, result);
}

static int module_yield(struct gpusched_claim *claim, struct gpusched_yield_args *args)
{
	int result = on_claim(claim, GPUSCHED_IOC_YIELD, args);

	if (result == -EINTR)
		return module_refresh(claim, false);
	return take_state(claim, &args->state, result);
}

static int module_renew(struct gpusched_claim *claim)
{
	int result = on_claim(claim, GPUSCHED_IOC_RENEW, NULL);

	if (result)
		module_refresh(claim, false);
	return result;
}

/* Closing would not do, while a forked child has a copy. */
static void module_release(struct gpusched_claim *claim)
{
	if (claim->module_fd >= 0)
		on_claim(claim, GPUSCHED_IOC_RELEASE, NULL);
}

const struct claim_transport module_transport = {
	.submit = module_submit,
	.refresh = module_refresh,
	.sleep = module_sleep,
	.yield = module_yield,
	.renew = module_renew,
	.release = module_release,
};
