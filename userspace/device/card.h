/* SPDX-License-Identifier: MIT */
/*
 * The device interface: what the runtime asks of a CUDA card, or of the CPU
 * that stands in for one. Several logical devices may share a card.
 */
#ifndef DEVICE_CARD_H
#define DEVICE_CARD_H

#include <pthread.h>
#include <sys/queue.h>
#include "device/launch.h"

#define CARD_UUID_SIZE 16
#define CARD_HANDLE_SIZE 64

struct card;
struct workers;

/* Work that runs in order. The CPU's has run by the time that a call returns. */
struct queue {
	struct card *card;
	void *handle;
};

/* A place in a queue. Zeroed, or once its card is closed, it counts as passed. */
struct fence {
	struct card *card;
	union {
		void *handle;
		uint64_t time_ns;
	};
	bool timed;
	LIST_ENTRY(fence) link;
};

enum direction {
	TO_DEVICE,
	TO_HOST,
	WITHIN_DEVICE
};

/*
 * The card must be bound to the thread, except to close it, to pin and unpin,
 * and to poll, wait for or destroy a queue or fence. A poll gives 1 for done.
 */
struct card_ops {
	enum gpusched_backend backend;
	void (*close)(struct card *card);
	/* Gives what was bound before, for unbind(). */
	int (*bind)(struct card *card, void **previous);
	void (*unbind)(void *previous);

	int (*memory)(struct card *card, size_t *free_bytes, size_t *total_bytes);
	int (*allocate)(size_t size, void **address);
	void (*release)(void *address, size_t size);
	int (*pin)(struct card *card, void *address, size_t size);
	void (*unpin)(struct card *card, void *address);
	int (*export_chunk)(void *chunk, unsigned char handle[CARD_HANDLE_SIZE]);
	int (*import_chunk)(const unsigned char handle[CARD_HANDLE_SIZE], void **chunk);
	void (*unimport_chunk)(void *chunk);

	int (*queue_create)(struct queue *queue);
	void (*queue_destroy)(struct queue *queue);
	int (*queue_poll)(struct queue *queue);
	int (*queue_wait)(struct queue *queue);
	int (*queue_follow)(struct queue *queue, struct fence *fence);

	int (*fence_create)(struct fence *fence);
	void (*fence_destroy)(struct fence *fence);
	int (*fence_record)(struct fence *fence, struct queue *queue);
	int (*fence_poll)(struct fence *fence);
	int (*fence_wait)(struct fence *fence);
	int (*fence_elapsed)(struct fence *start, struct fence *end, double *milliseconds);

	/* Host memory must be pinned, unless the card is the CPU. */
	int (*copy)(struct queue *queue, enum direction direction, void *to, const void *from,
		    size_t size);
	/* From another card. Gives -EOPNOTSUPP, and no message, if it is out of reach. */
	int (*copy_from_peer)(struct queue *queue, void *to, struct card *peer, const void *from,
			      size_t size);
	int (*zero)(struct queue *queue, void *to, size_t size);
	int (*launch)(struct queue *queue, const struct launch *launch);
};

struct card {
	const struct card_ops *ops;
	unsigned char uuid[CARD_UUID_SIZE];
	struct card_properties properties;
	bool keeps_context;   /* closing leaves it to the end of the process */
	pthread_mutex_t lock; /* a leaf; guards @fences */
	LIST_HEAD(, fence) fences;
};

/* Gives -ENODEV if there is no driver, or it doesn't show that card. */
int cuda_card_open(const unsigned char uuid[CARD_UUID_SIZE], struct card **card);
int cpu_card_open(const unsigned char uuid[CARD_UUID_SIZE], struct workers *workers,
		  struct card **card);

void card_init(struct card *card, const struct card_ops *ops,
	       const unsigned char uuid[CARD_UUID_SIZE]);
/* Its queues and memory must be gone. */
void card_close(struct card *card);

/* Writes the UUID as nvidia-smi does. */
#define CARD_NAME_SIZE 41
const char *card_name(const unsigned char uuid[CARD_UUID_SIZE], char name[CARD_NAME_SIZE]);

int queue_open(struct queue *queue, struct card *card);
void queue_close(struct queue *queue);
int queue_follow(struct queue *queue, struct fence *fence);

static inline int queue_wait(struct queue *queue)
{
	return queue->card ? queue->card->ops->queue_wait(queue) : 0;
}

static inline int queue_poll(struct queue *queue)
{
	return queue->card ? queue->card->ops->queue_poll(queue) : 1;
}

static inline int queue_copy(struct queue *queue, enum direction direction, void *to,
			     const void *from, size_t size)
{
	return queue->card->ops->copy(queue, direction, to, from, size);
}

int fence_record(struct fence *fence, struct queue *queue);
void fence_clear(struct fence *fence);

static inline int fence_wait(struct fence *fence)
{
	return fence->card ? fence->card->ops->fence_wait(fence) : 0;
}

static inline int fence_poll(struct fence *fence)
{
	return fence->card ? fence->card->ops->fence_poll(fence) : 1;
}

#endif
