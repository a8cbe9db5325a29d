// SPDX-License-Identifier: MIT
#include "transfer/wire.h"

#include <string.h>
#include "common/error.h"
#include "runtime/share.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied as they are");
_Static_assert(sizeof(struct frame_header) == 40, "the header has no padding");
_Static_assert(GPUSCHED_MAX_RANKS <= UINT16_MAX, "a rank fits the header");

static const struct {
	uint8_t flags;
	bool named;
} allowed[] = {
	[FRAME_OFFER] = { FRAME_INLINE | FRAME_SHARED, true },
	[FRAME_BARRIER] = { FRAME_NO_GETS, false },
	[FRAME_GET] = { 0, true },
	[FRAME_ANSWER] = { FRAME_INLINE | FRAME_SHARED | FRAME_MISSING, false },
	[FRAME_BYE] = { 0, false },
};

void frame_encode(const struct frame *frame, unsigned char *bytes)
{
	const struct frame_header *header = &frame->header;

	memcpy(bytes, header, sizeof(*header));
	bytes += sizeof(*header);
	if (header->name_bytes)
		memcpy(bytes, frame->name, header->name_bytes);
	if (header->payload_bytes)
		memcpy(bytes + header->name_bytes, frame->payload, header->payload_bytes);
}

static uint64_t payload_due(const struct frame_header *header)
{
	if (header->flags & FRAME_INLINE)
		return header->bytes;
	return header->flags & FRAME_SHARED ? sizeof(struct device_share) : 0;
}

static int check_header(const struct frame_header *header)
{
	if (header->type < FRAME_HELLO || header->type > FRAME_BYE)
		return fail(EPROTO, "a message of unknown type %u", header->type);
	if (header->flags & ~allowed[header->type].flags || header->flags & (header->flags - 1))
		return fail(EPROTO, "a message of type %u with flags %#x", header->type,
			    header->flags);
	if (header->name_bytes > (allowed[header->type].named ? GPUSCHED_MAX_TRANSFER_NAME : 0))
		return fail(EPROTO, "a name of %u bytes", header->name_bytes);
	if (header->payload_bytes > INLINE_BYTES || header->payload_bytes != payload_due(header))
		return fail(EPROTO, "a payload of %u bytes", header->payload_bytes);
	if (header->type == FRAME_PULL &&
	    (header->index >= PIECE_SLOTS || !header->bytes || header->bytes > PIECE_BYTES))
		return fail(EPROTO, "a request for a piece that is out of bounds");
	return 0;
}

static int check_share(const struct frame *frame)
{
	struct device_share share;

	memcpy(&share, frame->payload, sizeof(share));
	if (share.offset > share.chunk_size ||
	    frame->header.bytes > share.chunk_size - share.offset)
		return fail(EPROTO, "device memory that lies outside its chunk");
	return 0;
}

int frame_decode(const unsigned char *bytes, size_t size, struct frame *frame)
{
	struct frame_header *header = &frame->header;
	int error;

	if (size < sizeof(*header))
		return fail(EPROTO, "a message that ends within its header");
	memcpy(header, bytes, sizeof(*header));
	error = check_header(header);
	if (error)
		return error;
	if (frame_size(header) > size)
		return fail(EPROTO, "a message of %zu bytes in a packet with %zu left",
			    frame_size(header), size);

	frame->name = (const char *)bytes + sizeof(*header);
	frame->payload = frame->name + header->name_bytes;
	if (memchr(frame->name, 0, header->name_bytes))
		return fail(EPROTO, "a name with a zero byte in it");
	return header->flags & FRAME_SHARED ? check_share(frame) : 0;
}
