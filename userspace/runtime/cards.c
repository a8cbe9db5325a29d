// SPDX-License-Identifier: MIT
/* From a claim's grant to open cards, and to each device's part of the budget. */
#include "kernels/images.h"
#include "runtime/state.h"

/* Left to the driver, for kernels' code and local memory. */
#define DRIVER_RESERVE (512 * MIB)
#define DRIVER_RESERVE_MAX_FRACTION 16

static size_t lower_limit(size_t limit, uint64_t other)
{
	return other && other < limit ? other : limit;
}

static struct card *find_card(const struct card_set *set, uint32_t id)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (set->cards[i].id == id)
			return set->cards[i].card;
	return NULL;
}

/* SIZE_MAX for whole cards. */
static size_t asked_budget(const struct gpusched_runtime *runtime)
{
	return lower_limit(lower_limit(SIZE_MAX, runtime->options.memory_budget),
			   runtime->claim ? gpusched_claim_budget(runtime->claim) : 0);
}

static int open_card(struct gpusched_runtime *runtime, const struct gpusched_card *granted,
		     struct card **card)
{
	if (runtime->options.backend == GPUSCHED_BACKEND_CPU)
		return *card ? 0 : cpu_card_open(granted->uuid_bytes, runtime->workers, card);
	if (!runtime->claim)
		return fail(ENODEV, "there is no claim on a card");
	if (granted->is_virtual)
		return fail(ENODEV, "the claim's card is virtual");
	if (!granted->has_uuid)
		return fail(ENODEV, "card %u is not a CUDA device", granted->id);
	if (!image_ntt_ntt[0])
		return fail(ENODEV, "gpusched was built without nvcc, and has no kernels");
	if (granted->last_holder_died)
		return open_card_after_death(runtime, granted, asked_budget(runtime), card);
	return *card ? 0 : cuda_card_open(granted->uuid_bytes, card);
}

static int measure_budget(const struct gpusched_runtime *runtime,
			  const struct gpusched_card *granted, struct held_card *held)
{
	const struct card_ops *ops = held->card->ops;
	size_t free_bytes = 0, total;
	void *previous;
	int err = ops->bind(held->card, &previous);

	if (!err)
		err = ops->memory(held->card, &free_bytes, &total);
	ops->unbind(previous);
	if (ops->backend == GPUSCHED_BACKEND_CUDA)
		free_bytes -= min_size(DRIVER_RESERVE, free_bytes / DRIVER_RESERVE_MAX_FRACTION);
	else if (granted->is_virtual)
		free_bytes = lower_limit(free_bytes, granted->memory);
	held->budget = min_size(free_bytes, asked_budget(runtime));
	return err;
}

int cards_open(struct gpusched_runtime *runtime, struct card_set *set)
{
	static const struct gpusched_card no_card = { .is_virtual = true };
	size_t count = runtime->claim ? gpusched_claim_card_count(runtime->claim) : 1;
	int err = 0;

	if (!count)
		return fail(EINVAL, "the claim holds no cards: wait for it first");
	/* A context costs time and memory, so a card that would get no device gets none. */
	count = lower_limit(count, runtime->options.devices);
	for (set->count = 0; !err && set->count < count;) {
		const struct gpusched_card *granted =
			runtime->claim ? gpusched_claim_card(runtime->claim, set->count) : &no_card;
		struct held_card *held = &set->cards[set->count++];

		held->id = granted->id;
		held->card = find_card(&runtime->held, granted->id);
		err = open_card(runtime, granted, &held->card);
		if (!err)
			err = measure_budget(runtime, granted, held);
		if (!err && (runtime->options.flags & GPUSCHED_RUNTIME_KEEP_CONTEXTS))
			held->card->keeps_context = true;
	}
	if (err)
		cards_close(set, &runtime->held);
	return err;
}

void cards_close(struct card_set *set, const struct card_set *kept)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (set->cards[i].card && !(kept && find_card(kept, set->cards[i].id)))
			card_close(set->cards[i].card);
	set->count = 0;
}

/* Its pool must be empty. */
void device_place(struct device *device, const struct card_set *set)
{
	unsigned int slot = device->index % set->count;
	size_t sharers = div_round_up(device->runtime->device_count - slot, set->count);

	device->card = device->pool.card = set->cards[slot].card;
	device->budget = set->cards[slot].budget / sharers;
	pool_set_cap(&device->pool, min_size(device->budget, device->chosen_cap));
}
