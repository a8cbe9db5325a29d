// SPDX-License-Identifier: MIT
/*
 * Giving the cards back and moving onto those granted next. A card's context
 * stays until we know that we won't return to it: destroying one takes longer
 * than an urgent claim should wait.
 */
#include <stdio.h>
#include "runtime/state.h"

/* How soon a cancellation ends the wait for cards. */
#define WAIT_SLICE_NS 50000000
/* After a request that could not be met, so that work goes on between tries. */
#define DEAF_NS 100000000

bool yield_is_wanted(struct gpusched_runtime *runtime)
{
	return runtime->can_yield && !runtime->raw_pointers &&
	       gpusched_claim_should_yield(runtime->claim) &&
	       monotonic_ns() >= runtime->deaf_until_ns;
}

static int save_device(struct device *device)
{
	struct gpusched_memory_stats stats;
	int err = device_bind(device);

	if (!err)
		err = device_wait(device);
	if (!err)
		err = tables_drop_idle(device);
	if (err)
		return err;
	pool_stats(&device->pool, &stats);
	if (stats.blocks > buffers_resident(device))
		return fail(EBUSY, "a paused call still has memory on device %u", device->index);
	return buffers_spill(device);
}

/* Frees nothing until everything is saved, so that a failure loses nothing. */
static int vacate(struct gpusched_runtime *runtime)
{
	struct gpusched_stream *stream;

	for (unsigned int i = 0; i < runtime->device_count; i++) {
		int err = save_device(&runtime->devices[i]);

		if (err)
			return err;
	}
	for (unsigned int i = 0; i < runtime->device_count; i++) {
		device_bind(&runtime->devices[i]);
		buffers_evict(&runtime->devices[i]);
		pool_empty(&runtime->devices[i].pool);
	}
	if (runtime->keeps_secrets)
		LIST_FOREACH(stream, &runtime->streams, link)
			staging_wipe(stream);
	return 0;
}

static int wait_for_cards(struct gpusched_runtime *runtime, bool give_back)
{
	int err = -ETIMEDOUT;

	if (give_back)
		err = gpusched_claim_yield(runtime->claim, monotonic_ns() + WAIT_SLICE_NS);
	while (err == -ETIMEDOUT && !runtime->cancelled)
		err = gpusched_claim_wait(runtime->claim, monotonic_ns() + WAIT_SLICE_NS);
	return err;
}

static int move_to(struct gpusched_runtime *runtime, const struct card_set *granted)
{
	struct pool *pinned = &runtime->host_pools[GPUSCHED_MEMORY_PINNED];
	struct gpusched_stream *stream;
	int err = 0;

	for (unsigned int i = 0; i < runtime->device_count; i++)
		device_place(&runtime->devices[i], granted);
	LIST_FOREACH(stream, &runtime->streams, link)
		if (stream->queue.card != stream->device->card)
			queue_close(&stream->queue);
	if (pinned->card != granted->cards[0].card)
		err = pool_repin(pinned, granted->cards[0].card);
	cards_close(&runtime->held, granted);
	runtime->held = *granted;
	return err;
}

static int reopen_queues(struct gpusched_runtime *runtime)
{
	struct gpusched_stream *stream;

	LIST_FOREACH(stream, &runtime->streams, link) {
		int err = device_bind(stream->device);

		if (!err && !stream->queue.card)
			err = queue_open(&stream->queue, stream->device->card);
		if (err)
			return err;
	}
	return 0;
}

/* After a failure, the next call starts this again. */
static int come_back(struct gpusched_runtime *runtime, bool give_back)
{
	struct card_set granted;
	int err = wait_for_cards(runtime, give_back);

	if (!err)
		err = cards_open(runtime, &granted);
	if (!err)
		err = move_to(runtime, &granted);
	if (!err)
		err = reopen_queues(runtime);
	if (err)
		return err;
	for (unsigned int i = 0; i < runtime->device_count; i++)
		if (!device_bind(&runtime->devices[i]))
			buffers_restore(&runtime->devices[i]);
	runtime->away = false;
	return 0;
}

int yield_alone(struct gpusched_runtime *runtime)
{
	int err;

	if (runtime->away)
		return come_back(runtime, false);
	if (!yield_is_wanted(runtime))
		return 0;
	err = vacate(runtime);
	if (err) {
		/* The work itself is unharmed, and the arbiter will ask someone else. */
		snprintf(runtime->refusal, sizeof(runtime->refusal), "%s", gpusched_last_error());
		runtime->deaf_until_ns = monotonic_ns() + DEAF_NS;
		return err == -EBUSY || err == -ENOMEM ? 0 : err;
	}
	runtime->away = true;
	runtime->yields++;
	return come_back(runtime, true);
}

static int explain_staying(struct gpusched_runtime *runtime)
{
	size_t pointers = runtime->raw_pointers;

	if (!runtime->can_yield || !gpusched_claim_should_yield(runtime->claim))
		return 0;
	if (pointers)
		return fail(EBUSY, "cannot yield while %zu raw device pointers are handed out",
			    pointers);
	return runtime->deaf_until_ns ? fail(EBUSY, "cannot yield: %s", runtime->refusal) : 0;
}

int gpusched_runtime_yield(struct gpusched_runtime *runtime)
{
	struct gpusched_stream *stream = runtime->devices[0].first_stream;
	int err;

	runtime->deaf_until_ns = 0;
	err = runtime_enter(stream);
	if (err)
		return err;
	err = explain_staying(runtime);
	runtime_leave(stream);
	return err;
}

uint64_t gpusched_runtime_yields(const struct gpusched_runtime *runtime)
{
	return runtime->yields;
}
