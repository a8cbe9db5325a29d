/* SPDX-License-Identifier: MIT */
/*
 * The messages of a round. A packet is whole frames, and a frame is a header,
 * a name and a payload, unaligned and little-endian. The bytes of large buffers
 * travel beside packets, in pieces that the receiver asks for.
 */
#ifndef TRANSFER_WIRE_H
#define TRANSFER_WIRE_H

#include <gpusched/transfer.h>
#include "common/util.h"

/* Under the size at which libfabric's rxm layer stops sending eagerly. */
#define PACKET_BYTES ((size_t)16000)
/* Small buffers travel in their offer, up to a budget for each receiver and round. */
#define INLINE_BYTES (8 * KIB)
#define INLINE_BUDGET (256 * KIB)
/* Larger pieces need fewer messages, and more memory to stage device buffers. */
#define PIECE_BYTES (4 * MIB)
/* Pieces in flight, so that asking for one overlaps moving another. */
#define PIECE_SLOTS 2

enum frame_type {
	FRAME_HELLO = 1, /* first on a link */
	FRAME_OFFER, /* buffer number @index of the batch: @name, @bytes, and @loan or a payload */
	FRAME_BARRIER, /* the batch has @index buffers */
	FRAME_GET,     /* asks for @name; one at a time */
	FRAME_ANSWER,  /* to a get: like an offer, without a name */
	FRAME_PULL,    /* asks for @bytes at @offset of @loan, in slot @index */
	FRAME_END,     /* the second barrier: no more gets */
	FRAME_RELEASE, /* the receiver is done with the batch */
	FRAME_BYE,     /* last on a link */
};

#define FRAME_INLINE (1u << 0)	/* the payload is the buffer */
#define FRAME_SHARED (1u << 1)	/* the payload is a struct device_share */
#define FRAME_MISSING (1u << 2) /* nothing was published under that name */
#define FRAME_NO_GETS (1u << 3) /* a barrier that is also the second */

struct frame_header {
	uint8_t type;
	uint8_t flags;
	uint16_t name_bytes;
	uint16_t payload_bytes;
	uint16_t sender;
	uint64_t round;
	uint32_t index;
	uint32_t loan;
	uint64_t bytes;
	uint64_t offset;
};

struct frame {
	struct frame_header header;
	const char *name; /* not terminated */
	const void *payload;
};

static inline size_t frame_size(const struct frame_header *header)
{
	return sizeof(*header) + header->name_bytes + header->payload_bytes;
}

void frame_encode(const struct frame *frame, unsigned char *bytes);

/* Checks all that needs no state. Gives 0 or -EPROTO; @frame points into @bytes. */
int frame_decode(const unsigned char *bytes, size_t size, struct frame *frame);

#endif
