/* SPDX-License-Identifier: MIT */
/* Spans in device memory: staging them through the host, and mapping other processes'. */
#ifndef TRANSFER_DEVICE_H
#define TRANSFER_DEVICE_H

#include <gpusched/transfer.h>
#include "runtime/share.h"

/* Memory that a caller has handed over for the round. */
struct source {
	struct gpusched_span span;
	const void *device_address; /* NULL for host memory, and for memory that a yield may move */
	bool shared;
	struct device_share share;
};

/* These use the span's stream and may wait for it, so they run without the domain's lock. */
int span_check(const struct gpusched_span *span, bool will_write);
int source_prepare(struct source *source, const struct gpusched_span *span);
int span_write(const struct gpusched_span *span, size_t offset, const void *data, size_t size);
int span_copy_from_device(const struct gpusched_span *span, const void *address);

/* Whether span_copy_from_device() can take the source's address, within one process. */
bool source_is_near(const struct source *source, const struct gpusched_span *destination);

/* A channel's own streams, and what it has mapped. Guarded by the domain's lock. */
struct devices {
	struct own_stream *streams;
	struct mapping *mappings;
};

/* Any thread may serve a peer, while the caller's stream is for one thread at a time. */
int devices_read(struct devices *devices, const struct gpusched_span *span, size_t offset,
		 void *data, size_t size);

/* Gives the shared memory's address on the span's device, or NULL if it must be staged. */
const void *devices_map(struct devices *devices, unsigned int owner,
			const struct device_share *share, const struct gpusched_span *span);
void devices_unmap(struct devices *devices, unsigned int owner);
void devices_end_round(struct devices *devices);
void devices_clear(struct devices *devices);

#endif
