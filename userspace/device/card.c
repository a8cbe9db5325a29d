// SPDX-License-Identifier: MIT
#include "device/card.h"

#include <stdio.h>
#include <string.h>

void card_init(struct card *card, const struct card_ops *ops,
	       const unsigned char uuid[CARD_UUID_SIZE])
{
	card->ops = ops;
	memcpy(card->uuid, uuid, CARD_UUID_SIZE);
	pthread_mutex_init(&card->lock, NULL);
	LIST_INIT(&card->fences);
}

void card_close(struct card *card)
{
	while (!LIST_EMPTY(&card->fences))
		fence_clear(LIST_FIRST(&card->fences));
	pthread_mutex_destroy(&card->lock);
	card->ops->close(card);
}

const char *card_name(const unsigned char uuid[CARD_UUID_SIZE], char name[CARD_NAME_SIZE])
{
	int length = snprintf(name, CARD_NAME_SIZE, "GPU-");

	for (int i = 0; i < CARD_UUID_SIZE; i++) {
		bool dash = i == 4 || i == 6 || i == 8 || i == 10;

		length += snprintf(name + length, CARD_NAME_SIZE - length, "%s%02x",
				   dash ? "-" : "", uuid[i]);
	}
	return name;
}

int queue_open(struct queue *queue, struct card *card)
{
	int err = card->ops->queue_create(queue);

	queue->card = err ? NULL : card;
	return err;
}

void queue_close(struct queue *queue)
{
	if (queue->card)
		queue->card->ops->queue_destroy(queue);
	*queue = (struct queue){ 0 };
}

int queue_follow(struct queue *queue, struct fence *fence)
{
	return fence->card ? queue->card->ops->queue_follow(queue, fence) : 0;
}

static int fence_attach(struct fence *fence, struct card *card)
{
	int err = card->ops->fence_create(fence);

	if (err)
		return err;
	fence->card = card;
	pthread_mutex_lock(&card->lock);
	LIST_INSERT_HEAD(&card->fences, fence, link);
	pthread_mutex_unlock(&card->lock);
	return 0;
}

int fence_record(struct fence *fence, struct queue *queue)
{
	if (fence->card != queue->card) {
		int err;

		fence_clear(fence);
		err = fence_attach(fence, queue->card);
		if (err)
			return err;
	}
	return queue->card->ops->fence_record(fence, queue);
}

void fence_clear(struct fence *fence)
{
	struct card *card = fence->card;

	if (!card)
		return;
	card->ops->fence_destroy(fence);
	pthread_mutex_lock(&card->lock);
	LIST_REMOVE(fence, link);
	pthread_mutex_unlock(&card->lock);
	fence->card = NULL;
}
