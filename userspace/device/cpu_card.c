// SPDX-License-Identifier: MIT
/* The CPU as a card. Work runs in the call that queues it, so no queue is ever busy. */
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "common/util.h"
#include "device/card.h"
#include "device/host_copy.h"
#include "device/host_pages.h"
#include "device/workers.h"

struct cpu_card {
	struct card card;
	struct workers *workers;
};

static void cpu_close(struct card *card)
{
	free(card);
}

static int cpu_bind(struct card *card, void **previous)
{
	(void)card;
	*previous = NULL;
	return 0;
}

static void ignore_address(void *address)
{
	(void)address;
}

static int cpu_memory(struct card *card, size_t *free_bytes, size_t *total_bytes)
{
	(void)card;
	*free_bytes = *total_bytes = host_memory_size();
	return 0;
}

static int cpu_pin(struct card *card, void *address, size_t size)
{
	(void)card, (void)address, (void)size;
	return 0;
}

static void cpu_unpin(struct card *card, void *address)
{
	(void)card, (void)address;
}

static int cpu_export_chunk(void *chunk, unsigned char handle[CARD_HANDLE_SIZE])
{
	(void)chunk;
	memset(handle, 0, CARD_HANDLE_SIZE);
	return fail(EOPNOTSUPP, "a CPU device's memory cannot be exported");
}

static int cpu_import_chunk(const unsigned char handle[CARD_HANDLE_SIZE], void **chunk)
{
	(void)handle, (void)chunk;
	return fail(EOPNOTSUPP, "a CPU device cannot import memory");
}

static int queue_ready(struct queue *queue)
{
	(void)queue;
	return 0;
}

static int cpu_queue_poll(struct queue *queue)
{
	(void)queue;
	return 1;
}

static void cpu_queue_destroy(struct queue *queue)
{
	(void)queue;
}

static int cpu_queue_follow(struct queue *queue, struct fence *fence)
{
	(void)queue, (void)fence;
	return 0;
}

static int fence_ready(struct fence *fence)
{
	(void)fence;
	return 0;
}

static int cpu_fence_poll(struct fence *fence)
{
	(void)fence;
	return 1;
}

static void cpu_fence_destroy(struct fence *fence)
{
	(void)fence;
}

static int cpu_fence_record(struct fence *fence, struct queue *queue)
{
	(void)queue;
	if (fence->timed)
		fence->time_ns = monotonic_ns();
	return 0;
}

static int cpu_fence_elapsed(struct fence *start, struct fence *end, double *milliseconds)
{
	*milliseconds = (double)(end->time_ns - start->time_ns) / 1e6;
	return 0;
}

static int cpu_copy(struct queue *queue, enum direction direction, void *to, const void *from,
		    size_t size)
{
	(void)direction;
	host_copy(((struct cpu_card *)queue->card)->workers, to, from, size);
	return 0;
}

static int cpu_copy_from_peer(struct queue *queue, void *to, struct card *peer, const void *from,
			      size_t size)
{
	(void)peer;
	return cpu_copy(queue, WITHIN_DEVICE, to, from, size);
}

static int cpu_zero(struct queue *queue, void *to, size_t size)
{
	(void)queue;
	memset(to, 0, size);
	return 0;
}

static int cpu_launch(struct queue *queue, const struct launch *launch)
{
	(void)queue;
	return fail(EOPNOTSUPP, "kernel %s cannot run on a CPU device", launch->kernel);
}

static const struct card_ops cpu_ops = {
	.backend = GPUSCHED_BACKEND_CPU,
	.close = cpu_close,
	.bind = cpu_bind,
	.unbind = ignore_address,
	.memory = cpu_memory,
	.allocate = host_pages_map,
	.release = host_pages_unmap,
	.pin = cpu_pin,
	.unpin = cpu_unpin,
	.export_chunk = cpu_export_chunk,
	.import_chunk = cpu_import_chunk,
	.unimport_chunk = ignore_address,
	.queue_create = queue_ready,
	.queue_destroy = cpu_queue_destroy,
	.queue_poll = cpu_queue_poll,
	.queue_wait = queue_ready,
	.queue_follow = cpu_queue_follow,
	.fence_create = fence_ready,
	.fence_destroy = cpu_fence_destroy,
	.fence_record = cpu_fence_record,
	.fence_poll = cpu_fence_poll,
	.fence_wait = fence_ready,
	.fence_elapsed = cpu_fence_elapsed,
	.copy = cpu_copy,
	.copy_from_peer = cpu_copy_from_peer,
	.zero = cpu_zero,
	.launch = cpu_launch,
};

int cpu_card_open(const unsigned char uuid[CARD_UUID_SIZE], struct workers *workers,
		  struct card **card)
{
	struct cpu_card *self = calloc(1, sizeof(*self));

	if (!self)
		return fail(ENOMEM, "out of host memory");
	card_init(&self->card, &cpu_ops, uuid);
	self->card.properties.multiprocessors = workers_count(workers);
	self->workers = workers;
	*card = &self->card;
	return 0;
}
