/* SPDX-License-Identifier: MIT */
/*
 * The runtime's insides.
 *
 * Every call that touches a card, a pool or a list passes the gate. A yield shuts
 * the gate and waits until all are out or paused, and so needs no other lock.
 * Locks nest in this order: a device's, the registry, a pool's, a card's.
 */
#ifndef RUNTIME_STATE_H
#define RUNTIME_STATE_H

#include <gpusched/claim.h>
#include <stdatomic.h>
#include "common/error.h"
#include "common/util.h"
#include "device/host_copy.h"
#include "memory/pool.h"
#include "runtime/work.h"

#define HOST_KINDS GPUSCHED_MEMORY_DEVICE
#define STAGING_MAX_SLOTS 16

struct staging_tuning {
	unsigned int slots;
	size_t slot_size;
	size_t min_step;
	unsigned int threads; /* 0 means all */
	/* The sizes of copy from which stores bypass the cache. */
	size_t upload_bypass;
	size_t download_bypass;
};

/* A ring of pinned slots, allocated at the first staged copy. */
struct staging {
	char *memory;
	size_t slot_size;
	unsigned int count;
	unsigned int next;
	struct staging_slot {
		struct fence used; /* by the ring's own stream */
		struct fence used_by_peer;
	} slots[STAGING_MAX_SLOTS];
};

struct profile {
	bool running;
	int err;
	STAILQ_HEAD(, phase_start) starts;
};

/* Belongs to the thread that is using it; others only poll or wait for @queue. */
struct gpusched_stream {
	struct device *device;
	struct queue queue;
	struct fence marks[STREAM_MARKS];
	struct fence handover; /* for copies between streams */
	struct staging staging;
	struct profile profile;
	struct gpusched_stream *side;
	LIST_ENTRY(gpusched_stream) link;
};

struct device {
	struct gpusched_runtime *runtime;
	unsigned int index;
	struct card *card;
	struct gpusched_stream *first_stream;
	struct pool pool;
	size_t budget;
	size_t chosen_cap;
	/* Guards @tables and the state of its buffers. Recursive: a table's fill may allocate. */
	pthread_mutex_t lock;
	TAILQ_HEAD(, table) tables; /* least recently used first */
};

struct held_card {
	struct card *card;
	uint32_t id;
	size_t budget;
};

struct card_set {
	unsigned int count;
	struct held_card cards[GPUSCHED_CARDS_MAX];
};

struct gate {
	pthread_mutex_t lock; /* guards @inside and changes of @shut; taken with no other */
	pthread_cond_t changed;
	unsigned int inside; /* threads */
	atomic_bool shut;
};

struct gpusched_event {
	struct gpusched_runtime *runtime;
	struct fence fence;
	LIST_ENTRY(gpusched_event) link;
};

struct gpusched_runtime {
	struct gpusched_claim *claim;
	struct gpusched_runtime_options options; /* @backend is never AUTO once it is open */
	char fallback[512];
	struct workers *workers;
	struct staging_tuning tuning;
	struct pool host_pools[HOST_KINDS];
	struct card_set held;
	unsigned int device_count;
	struct device *devices;

	struct gate gate;
	bool can_yield;
	bool away;	   /* the cards were given back, and are not ready again */
	char refusal[256]; /* why the last request to yield was not met */
	atomic_bool cancelled;
	atomic_bool keeps_secrets;
	atomic_size_t raw_pointers;
	atomic_uint_least64_t deaf_until_ns;
	atomic_uint_least64_t yields;

	pthread_mutex_t registry; /* guards these four */
	LIST_HEAD(, gpusched_stream) streams;
	LIST_HEAD(, gpusched_event) events;
	LIST_HEAD(, gpusched_buffer) buffers;
	struct address_map buffer_handles;
};

static inline struct gpusched_runtime *runtime_of(const struct gpusched_stream *stream)
{
	return stream->device->runtime;
}

static inline struct pool *pinned_pool(const struct gpusched_stream *stream)
{
	return &runtime_of(stream)->host_pools[GPUSCHED_MEMORY_PINNED];
}

/*
 * gate.c: like runtime_enter(), for calls that start no work, so it never yields.
 * It needs a leave even if the card could not be bound, which matters only to
 * those who create something: waits and frees work in any context.
 */
int device_hold(struct device *device);
void device_leave(struct device *device);
/* Binds the device's card until the thread's innermost leave. */
int device_bind(struct device *device);

/* yield.c */
bool yield_is_wanted(struct gpusched_runtime *runtime);
/* With the gate shut: gives the cards back if that is still wanted, and gets cards again. */
int yield_alone(struct gpusched_runtime *runtime);

/* cards.c: opens the claim's cards, but takes from @runtime->held those that it has. */
int cards_open(struct gpusched_runtime *runtime, struct card_set *set);
/* Closes those of @set that are not in @kept. */
void cards_close(struct card_set *set, const struct card_set *kept);
void device_place(struct device *device, const struct card_set *set);

/* dead_holder.c: opens @card unless it is set, and waits until @budget bytes, or all, are free. */
int open_card_after_death(struct gpusched_runtime *runtime, const struct gpusched_card *granted,
			  size_t budget, struct card **card);

/* stream.c */
int stream_open(struct device *device, struct gpusched_stream **stream);
void stream_close(struct gpusched_stream *stream);
int device_wait(struct device *device);

/* staging.c */
extern const struct staging_tuning default_staging_tuning;
bool is_pinned(struct gpusched_stream *stream, const void *address, size_t size);
void staging_release(struct gpusched_stream *stream);
/* All devices must be idle. */
void staging_wipe(struct gpusched_stream *stream);
/* In the order of both streams. The thread has entered @to_stream last. */
int stream_copy_across(struct gpusched_stream *to_stream, void *to,
		       struct gpusched_stream *from_stream, const void *from, size_t size);

/* table.c: gives 1 if it dropped a table that nobody holds, and 0 if there is none. */
int table_drop_one(struct device *device);
int tables_drop_idle(struct device *device);
void tables_discard(struct device *device);

/* buffer.c */
int buffer_write(struct gpusched_stream *stream, struct gpusched_buffer *buffer, size_t offset,
		 const void *source, size_t size);
int buffer_check_range(const struct gpusched_buffer *buffer, size_t offset, size_t size);
void buffers_forget_stream(struct gpusched_stream *stream);
void buffers_discard(struct gpusched_runtime *runtime);
/* With the gate shut. */
size_t buffers_resident(struct device *device);
int buffers_spill(struct device *device);
void buffers_evict(struct device *device);
void buffers_restore(struct device *device);

/* memory.c */
int device_alloc(struct gpusched_stream *stream, size_t size, enum block_use use, void **address);

/* profile.c */
void profile_reset(struct profile *profile);

#endif
