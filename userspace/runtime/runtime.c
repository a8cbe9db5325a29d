// SPDX-License-Identifier: MIT
/* Opening and closing a runtime. */
#include <stdio.h>
#include <stdlib.h>
#include "common/sized.h"
#include "device/host_pages.h"
#include "runtime/state.h"

#define DEFAULT_MEMORY_WAIT_MS 10000

static int read_options(struct gpusched_runtime_options *options,
			const struct gpusched_runtime_options *given)
{
	if (given) {
		int err = copy_sized(options, sizeof(*options), given, "gpusched_runtime_options");

		if (err)
			return err;
	}
	if ((unsigned int)options->backend > GPUSCHED_BACKEND_CPU)
		return fail(EINVAL, "there is no backend %d", options->backend);
	if (options->devices > GPUSCHED_DEVICES_MAX)
		return fail(EINVAL, "%u devices are more than the limit of %d", options->devices,
			    GPUSCHED_DEVICES_MAX);
	if (options->cpu_threads > MAX_WORKERS)
		return fail(EINVAL, "%llu threads are more than the limit of %d",
			    (unsigned long long)options->cpu_threads, MAX_WORKERS);
	if (options->flags & ~(uint64_t)GPUSCHED_RUNTIME_KEEP_CONTEXTS)
		return fail(EINVAL, "unknown runtime flags in %#llx",
			    (unsigned long long)options->flags);
	if (!options->memory_wait_ms)
		options->memory_wait_ms = DEFAULT_MEMORY_WAIT_MS;
	return 0;
}

/* Only the lack of a card or driver leads to the CPU. A card that fails is an error. */
static int choose_backend(struct gpusched_runtime *runtime)
{
	enum gpusched_backend *backend = &runtime->options.backend;
	bool may_fall_back = *backend == GPUSCHED_BACKEND_AUTO;
	struct card_set granted;
	int err;

	if (may_fall_back)
		*backend = GPUSCHED_BACKEND_CUDA;
	err = cards_open(runtime, &granted);
	if (err == -ENODEV && may_fall_back) {
		snprintf(runtime->fallback, sizeof(runtime->fallback), "%s", gpusched_last_error());
		*backend = GPUSCHED_BACKEND_CPU;
		err = cards_open(runtime, &granted);
	}
	if (err == -ENODEV)
		return fail(ENODEV, "cannot compute with CUDA: %s", gpusched_last_error());
	if (!err)
		runtime->held = granted;
	return err;
}

static int open_host_pools(struct gpusched_runtime *runtime)
{
	struct pool *pools = runtime->host_pools;
	size_t ram = host_memory_size();
	int err = pool_init(&pools[GPUSCHED_MEMORY_HOST], &host_allocator, NULL, ram);

	if (!err)
		err = pool_init(&pools[GPUSCHED_MEMORY_LOCKED], &locked_allocator, NULL, ram);
	if (!err)
		err = pool_init(&pools[GPUSCHED_MEMORY_PINNED], &pinned_allocator,
				runtime->held.cards[0].card, ram / 2);
	return err;
}

static int open_device(struct gpusched_runtime *runtime, unsigned int index)
{
	struct device *device = &runtime->devices[index];
	pthread_mutexattr_t recursive;
	int err = pool_init(&device->pool, &device_allocator, NULL, 0);

	if (err)
		return err;
	device->runtime = runtime;
	device->index = index;
	device->chosen_cap = SIZE_MAX;
	TAILQ_INIT(&device->tables);
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&device->lock, &recursive);
	pthread_mutexattr_destroy(&recursive);
	device_place(device, &runtime->held);
	return gpusched_stream_create(runtime, index, &device->first_stream);
}

static int open_devices(struct gpusched_runtime *runtime)
{
	int err = 0;

	if (!runtime->options.devices)
		runtime->options.devices = runtime->held.count;
	runtime->devices = calloc(runtime->options.devices, sizeof(*runtime->devices));
	if (!runtime->devices)
		return fail(ENOMEM, "out of host memory");
	runtime->device_count = runtime->options.devices;
	for (unsigned int i = 0; !err && i < runtime->device_count; i++)
		err = open_device(runtime, i);
	return err;
}

int gpusched_runtime_open(struct gpusched_claim *claim,
			  const struct gpusched_runtime_options *options,
			  struct gpusched_runtime **runtime)
{
	struct gpusched_runtime *self;
	int err;

	if (!runtime)
		return fail(EINVAL, "there is nowhere to put the runtime");
	*runtime = NULL;
	self = calloc(1, sizeof(*self));
	if (!self)
		return fail(ENOMEM, "out of host memory");
	self->claim = claim;
	self->can_yield = claim && gpusched_claim_can_yield(claim);
	self->tuning = default_staging_tuning;
	pthread_mutex_init(&self->gate.lock, NULL);
	pthread_cond_init(&self->gate.changed, NULL);
	pthread_mutex_init(&self->registry, NULL);

	err = read_options(&self->options, options);
	if (!err)
		err = address_map_init(&self->buffer_handles);
	if (!err)
		err = workers_start(self->options.cpu_threads, &self->workers);
	if (!err)
		err = choose_backend(self);
	if (!err)
		err = open_host_pools(self);
	if (!err)
		err = open_devices(self);
	if (err) {
		gpusched_runtime_close(self);
		return err;
	}
	*runtime = self;
	return 0;
}

static void close_device(struct device *device)
{
	if (!device->runtime)
		return;
	device_hold(device);
	tables_discard(device);
	pool_destroy(&device->pool);
	device_leave(device);
	pthread_mutex_destroy(&device->lock);
}

void gpusched_runtime_close(struct gpusched_runtime *runtime)
{
	if (!runtime)
		return;
	while (!LIST_EMPTY(&runtime->events))
		gpusched_event_free(LIST_FIRST(&runtime->events));
	while (!LIST_EMPTY(&runtime->streams))
		stream_close(LIST_FIRST(&runtime->streams));
	buffers_discard(runtime);
	for (unsigned int i = 0; i < runtime->device_count; i++)
		close_device(&runtime->devices[i]);
	for (unsigned int kind = 0; kind < HOST_KINDS; kind++)
		pool_destroy(&runtime->host_pools[kind]);
	cards_close(&runtime->held, NULL);
	workers_stop(runtime->workers);
	address_map_destroy(&runtime->buffer_handles);
	pthread_mutex_destroy(&runtime->registry);
	pthread_cond_destroy(&runtime->gate.changed);
	pthread_mutex_destroy(&runtime->gate.lock);
	free(runtime->devices);
	free(runtime);
}

void gpusched_runtime_keep_secrets(struct gpusched_runtime *runtime)
{
	for (unsigned int i = 0; i < runtime->device_count; i++)
		pool_start_wiping(&runtime->devices[i].pool);
	for (unsigned int kind = 0; kind < HOST_KINDS; kind++)
		pool_start_wiping(&runtime->host_pools[kind]);
	runtime->keeps_secrets = true;
}

unsigned int gpusched_runtime_devices(const struct gpusched_runtime *runtime)
{
	return runtime->device_count;
}

enum gpusched_backend gpusched_runtime_backend(const struct gpusched_runtime *runtime)
{
	return runtime->options.backend;
}

const char *gpusched_runtime_fallback(const struct gpusched_runtime *runtime)
{
	return runtime->fallback[0] ? runtime->fallback : NULL;
}
