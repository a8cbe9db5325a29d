// SPDX-License-Identifier: MIT
/* A CUDA card, in its primary context, which a prover's own CUDA code shares. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "device/card.h"
#include "device/cuda_driver.h"
#include "device/cuda_kernels.h"

#define MAX_PEERS 64

struct cuda_card {
	struct card card;
	int device;
	void *context;
	/* For each CUDA device, the @serial of its card when access to it was enabled. */
	atomic_uint reaches[MAX_PEERS];
	unsigned int serial;
	struct kernel_cache kernels;
	LIST_ENTRY(cuda_card) idle;
};

/* Closed cards that keep their contexts, and the kernels loaded there, for the next open. */
static LIST_HEAD(, cuda_card) idle_cards;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

static struct cuda_card *to_cuda(struct card *card)
{
	return (struct cuda_card *)card;
}

static int cuda_bind(struct card *card, void **previous)
{
	int err;

	*previous = NULL;
	err = CUDA_CALL(cuCtxGetCurrent, previous);
	return err ? err : CUDA_CALL(cuCtxSetCurrent, to_cuda(card)->context);
}

static void cuda_unbind(void *previous)
{
	cuda.cuCtxSetCurrent(previous);
}

static void cuda_close(struct card *card)
{
	struct cuda_card *self = to_cuda(card);
	void *previous;

	if (card->keeps_context) {
		pthread_mutex_lock(&idle_lock);
		LIST_INSERT_HEAD(&idle_cards, self, idle);
		pthread_mutex_unlock(&idle_lock);
		return;
	}
	cuda_bind(card, &previous);
	kernel_cache_destroy(&self->kernels);
	cuda_unbind(previous == self->context ? NULL : previous);
	cuda.cuDevicePrimaryCtxRelease(self->device);
	free(self);
}

static int cuda_memory(struct card *card, size_t *free_bytes, size_t *total_bytes)
{
	(void)card;
	return CUDA_CALL(cuMemGetInfo, free_bytes, total_bytes);
}

static int cuda_allocate(size_t size, void **address)
{
	return CUDA_CALL(cuMemAlloc, address, size);
}

static void cuda_release(void *address, size_t size)
{
	(void)size;
	cuda.cuMemFree(address);
}

static int cuda_pin(struct card *card, void *address, size_t size)
{
	void *previous;
	int err = cuda_bind(card, &previous);

	if (!err)
		err = CUDA_CALL(cuMemHostRegister, address, size, CUDA_HOST_REGISTER_PORTABLE);
	cuda_unbind(previous);
	return err;
}

static void cuda_unpin(struct card *card, void *address)
{
	void *previous;

	cuda_bind(card, &previous);
	cuda.cuMemHostUnregister(address);
	cuda_unbind(previous);
}

static int cuda_export_chunk(void *chunk, unsigned char handle[CARD_HANDLE_SIZE])
{
	struct cuda_ipc_handle exported = { 0 };
	int err = CUDA_CALL(cuIpcGetMemHandle, &exported, chunk);

	memcpy(handle, exported.bytes, CARD_HANDLE_SIZE);
	return err;
}

static int cuda_import_chunk(const unsigned char handle[CARD_HANDLE_SIZE], void **chunk)
{
	struct cuda_ipc_handle exported;

	memcpy(exported.bytes, handle, CARD_HANDLE_SIZE);
	return CUDA_CALL(cuIpcOpenMemHandle, chunk, exported, CUDA_IPC_LAZY_PEER_ACCESS);
}

static void cuda_unimport_chunk(void *chunk)
{
	cuda.cuIpcCloseMemHandle(chunk);
}

static int poll_result(int result, const char *what)
{
	if (result == CUDA_NOT_READY)
		return 0;
	return result ? cuda_failure(result, what) : 1;
}

static int cuda_queue_create(struct queue *queue)
{
	return CUDA_CALL(cuStreamCreate, &queue->handle, CUDA_STREAM_NON_BLOCKING);
}

static void cuda_queue_destroy(struct queue *queue)
{
	cuda.cuStreamDestroy(queue->handle);
}

static int cuda_queue_poll(struct queue *queue)
{
	return poll_result(cuda.cuStreamQuery(queue->handle), "cuStreamQuery");
}

static int cuda_queue_wait(struct queue *queue)
{
	return CUDA_CALL(cuStreamSynchronize, queue->handle);
}

static int cuda_queue_follow(struct queue *queue, struct fence *fence)
{
	return CUDA_CALL(cuStreamWaitEvent, queue->handle, fence->handle, 0);
}

static int cuda_fence_create(struct fence *fence)
{
	return CUDA_CALL(cuEventCreate, &fence->handle,
			 fence->timed ? 0 : CUDA_EVENT_DISABLE_TIMING);
}

static void cuda_fence_destroy(struct fence *fence)
{
	cuda.cuEventDestroy(fence->handle);
}

static int cuda_fence_record(struct fence *fence, struct queue *queue)
{
	return CUDA_CALL(cuEventRecord, fence->handle, queue->handle);
}

static int cuda_fence_poll(struct fence *fence)
{
	return poll_result(cuda.cuEventQuery(fence->handle), "cuEventQuery");
}

static int cuda_fence_wait(struct fence *fence)
{
	return CUDA_CALL(cuEventSynchronize, fence->handle);
}

static int cuda_fence_elapsed(struct fence *start, struct fence *end, double *milliseconds)
{
	float elapsed = 0;
	int err = CUDA_CALL(cuEventElapsedTime, &elapsed, start->handle, end->handle);

	*milliseconds = elapsed;
	return err;
}

static int cuda_copy(struct queue *queue, enum direction direction, void *to, const void *from,
		     size_t size)
{
	if (direction == TO_DEVICE)
		return CUDA_CALL(cuMemcpyHtoDAsync, to, from, size, queue->handle);
	if (direction == TO_HOST)
		return CUDA_CALL(cuMemcpyDtoHAsync, to, from, size, queue->handle);
	return CUDA_CALL(cuMemcpyDtoDAsync, to, from, size, queue->handle);
}

static bool reach_peer(struct cuda_card *self, const struct cuda_card *peer)
{
	int can = 0, result;

	if (peer->device < 0 || peer->device >= MAX_PEERS)
		return false;
	if (self->reaches[peer->device] == peer->serial)
		return true;
	if (cuda.cuDeviceCanAccessPeer(&can, self->device, peer->device) || !can)
		return false;
	/* It may still be refused: without NVSwitch, a card takes eight peers. */
	result = cuda.cuCtxEnablePeerAccess(peer->context, 0);
	if (result && result != CUDA_PEER_ACCESS_ALREADY_ENABLED)
		return false;
	self->reaches[peer->device] = peer->serial;
	return true;
}

static int cuda_copy_from_peer(struct queue *queue, void *to, struct card *peer, const void *from,
			       size_t size)
{
	struct cuda_card *self = to_cuda(queue->card);

	if (!reach_peer(self, to_cuda(peer)))
		return -EOPNOTSUPP;
	return CUDA_CALL(cuMemcpyPeerAsync, to, self->context, from, to_cuda(peer)->context, size,
			 queue->handle);
}

static int cuda_zero(struct queue *queue, void *to, size_t size)
{
	return CUDA_CALL(cuMemsetD8Async, to, 0, size, queue->handle);
}

static int cuda_launch(struct queue *queue, const struct launch *launch)
{
	return kernel_launch(&to_cuda(queue->card)->kernels, queue->handle, launch);
}

static const struct card_ops cuda_ops = {
	.backend = GPUSCHED_BACKEND_CUDA,
	.close = cuda_close,
	.bind = cuda_bind,
	.unbind = cuda_unbind,
	.memory = cuda_memory,
	.allocate = cuda_allocate,
	.release = cuda_release,
	.pin = cuda_pin,
	.unpin = cuda_unpin,
	.export_chunk = cuda_export_chunk,
	.import_chunk = cuda_import_chunk,
	.unimport_chunk = cuda_unimport_chunk,
	.queue_create = cuda_queue_create,
	.queue_destroy = cuda_queue_destroy,
	.queue_poll = cuda_queue_poll,
	.queue_wait = cuda_queue_wait,
	.queue_follow = cuda_queue_follow,
	.fence_create = cuda_fence_create,
	.fence_destroy = cuda_fence_destroy,
	.fence_record = cuda_fence_record,
	.fence_poll = cuda_fence_poll,
	.fence_wait = cuda_fence_wait,
	.fence_elapsed = cuda_fence_elapsed,
	.copy = cuda_copy,
	.copy_from_peer = cuda_copy_from_peer,
	.zero = cuda_zero,
	.launch = cuda_launch,
};

static int find_device(const unsigned char uuid[CARD_UUID_SIZE], int *device)
{
	char name[CARD_NAME_SIZE];
	int count = 0;
	int err = CUDA_CALL(cuDeviceGetCount, &count);

	for (int ordinal = 0; !err && ordinal < count; ordinal++) {
		unsigned char found[CARD_UUID_SIZE];

		err = CUDA_CALL(cuDeviceGet, device, ordinal);
		if (!err)
			err = CUDA_CALL(cuDeviceGetUuid, found, *device);
		if (!err && !memcmp(found, uuid, CARD_UUID_SIZE))
			return 0;
	}
	if (err)
		return err;
	return fail(ENODEV, "%s is not among the %d cards that the CUDA driver shows",
		    card_name(uuid, name), count);
}

static int read_properties(int device, struct card_properties *properties)
{
	int multiprocessors = 0, shared = 0;
	int err;

	err = CUDA_CALL(cuDeviceGetAttribute, &multiprocessors, CUDA_ATTRIBUTE_MULTIPROCESSORS,
			device);
	if (!err)
		err = CUDA_CALL(cuDeviceGetAttribute, &shared,
				CUDA_ATTRIBUTE_MAX_SHARED_BYTES_OPT_IN, device);
	properties->multiprocessors = multiprocessors;
	properties->max_shared_bytes = shared;
	return err;
}

static struct cuda_card *take_idle(const unsigned char uuid[CARD_UUID_SIZE])
{
	struct cuda_card *self;

	pthread_mutex_lock(&idle_lock);
	LIST_FOREACH(self, &idle_cards, idle)
		if (memcmp(self->card.uuid, uuid, CARD_UUID_SIZE) == 0)
			break;
	if (self)
		LIST_REMOVE(self, idle);
	pthread_mutex_unlock(&idle_lock);
	return self;
}

int cuda_card_open(const unsigned char uuid[CARD_UUID_SIZE], struct card **card)
{
	static atomic_uint opened;
	struct cuda_card *self;
	int err = cuda_driver_load();

	if (err)
		return err;
	self = take_idle(uuid);
	if (self) {
		card_init(&self->card, &cuda_ops, uuid);
		*card = &self->card;
		return 0;
	}
	self = calloc(1, sizeof(*self));
	if (!self)
		return fail(ENOMEM, "out of host memory");
	err = find_device(uuid, &self->device);
	if (!err)
		err = read_properties(self->device, &self->card.properties);
	if (!err)
		err = CUDA_CALL(cuDevicePrimaryCtxRetain, &self->context, self->device);
	if (err) {
		free(self);
		return err;
	}
	self->serial = ++opened;
	card_init(&self->card, &cuda_ops, uuid);
	kernel_cache_init(&self->kernels);
	*card = &self->card;
	return 0;
}
