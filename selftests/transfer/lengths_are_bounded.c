// SPDX-License-Identifier: GPL-2.0
/* Each length and count that a peer states is taken at its limit, and refused just past it. */
#include <kselftest_harness.h>
#include <sys/mman.h>
#include "runtime/share.h"
#include "transfer/link.h"

#define OFFER(...) ((struct frame_header){ .type = FRAME_OFFER, __VA_ARGS__ })
#define INLINE(size, ...)                                                                          \
	OFFER(.flags = FRAME_INLINE, .payload_bytes = (size), .bytes = (size), __VA_ARGS__)
#define PULL(...) ((struct frame_header){ .type = FRAME_PULL, __VA_ARGS__ })

static unsigned char packet[PACKET_BYTES];

static int give(struct inbox *inbox, struct frame_header header, size_t missing)
{
	memcpy(packet, &header, sizeof(header));
	return inbox_accept(inbox, packet, frame_size(&header) - missing);
}

FIXTURE(peer)
{
	struct inbox inbox;
};

FIXTURE_SETUP(peer)
{
	self->inbox = (struct inbox){ .sends = true };
	memset(packet, 'x', sizeof(packet));
}

FIXTURE_TEARDOWN(peer)
{
	inbox_clear(&self->inbox);
}

TEST_F(peer, names_and_payloads)
{
	EXPECT_EQ(-EPROTO, give(&self->inbox, OFFER(.name_bytes = 128), 0));
	EXPECT_EQ(-EPROTO, give(&self->inbox, INLINE(8193), 0));
	EXPECT_EQ(-EPROTO, give(&self->inbox, INLINE(8192), 1));
	EXPECT_EQ(-EPROTO, give(&self->inbox, OFFER(), 1));
	EXPECT_EQ(-EPROTO, give(&self->inbox, OFFER(.flags = FRAME_INLINE, .bytes = 1 << 16), 0));
	EXPECT_EQ(0, give(&self->inbox, INLINE(8192, .name_bytes = 127), 0));
}

TEST_F(peer, bytes_that_were_not_asked_for)
{
	for (uint32_t i = 0; i < 32; i++)
		ASSERT_EQ(0, give(&self->inbox, INLINE(8192, .index = i), 0));
	EXPECT_EQ(-EPROTO, give(&self->inbox, INLINE(1, .index = 32), 0));
}

TEST_F(peer, buffers_in_a_round)
{
	for (uint32_t i = 0; i < 65536; i++)
		ASSERT_EQ(0, give(&self->inbox, OFFER(.index = i), 0));
	EXPECT_EQ(-EPROTO, give(&self->inbox, OFFER(.index = 65536), 0));
}

TEST_F(peer, rounds_ahead_and_other_ranks_names)
{
	EXPECT_EQ(-EPROTO, give(&self->inbox, OFFER(.round = 2), 0));
	EXPECT_EQ(-EPROTO, give(&self->inbox, OFFER(.sender = 1), 0));
	EXPECT_EQ(0, give(&self->inbox, OFFER(.round = 1), 0));
	EXPECT_EQ(0u, current_batch(&self->inbox)->offers);
	inbox_next_round(&self->inbox);
	EXPECT_EQ(1u, current_batch(&self->inbox)->offers);
	EXPECT_EQ(-EPROTO, give(&self->inbox, OFFER(.round = 0), 0));
}

TEST_F(peer, a_late_copy_of_a_barrier_counts_for_no_round)
{
	inbox_next_round(&self->inbox);
	EXPECT_EQ(0, give(&self->inbox, (struct frame_header){ .type = FRAME_BARRIER }, 0));
	EXPECT_FALSE(self->inbox.batches[0].barrier || self->inbox.batches[1].barrier);
}

TEST_F(peer, pieces)
{
	EXPECT_EQ(-EPROTO, give(&self->inbox, PULL(.bytes = 4 * MIB + 1), 0));
	EXPECT_EQ(-EPROTO, give(&self->inbox, PULL(.bytes = 1, .index = 2), 0));
	EXPECT_EQ(0, give(&self->inbox, PULL(.bytes = 4 * MIB, .index = 1), 0));
	EXPECT_EQ(-EPROTO, give(&self->inbox, PULL(.bytes = 1, .index = 1), 0));
}

TEST_F(peer, device_memory_within_its_chunk)
{
	struct device_share share = { .chunk_size = 1000, .offset = 900 };
	struct frame_header offer = OFFER(.flags = FRAME_SHARED, .payload_bytes = sizeof(share));

	memcpy(packet + sizeof(offer), &share, sizeof(share));
	offer.bytes = UINT64_MAX - 800;
	EXPECT_EQ(-EPROTO, give(&self->inbox, offer, 0));
	offer.bytes = 101;
	EXPECT_EQ(-EPROTO, give(&self->inbox, offer, 0));
	offer.bytes = 100;
	EXPECT_EQ(0, give(&self->inbox, offer, 0));
}

TEST(a_piece_in_shared_memory_that_is_longer_than_asked)
{
	unsigned char sent[9] = "too long", destination[9] = "poisoned";
	int memory = shared_memory_create();
	struct link *from, *to;

	ASSERT_EQ(0, shared_link_open(memory, true, -1, &from));
	ASSERT_EQ(0, shared_link_open(memory, false, -1, &to));
	from->outgoing[0] = (struct piece){ .data = sent, .size = 8 };
	to->incoming[0] = (struct piece){ .data = destination, .size = 7 };
	EXPECT_EQ(1, from->ops->progress(from));
	EXPECT_EQ(-EPROTO, to->ops->progress(to));
	EXPECT_STREQ("poisoned", (char *)destination);
}

TEST(shared_memory_that_could_shrink)
{
	int sealed = shared_memory_create(), unsealed = memfd_create("test", MFD_ALLOW_SEALING);
	struct link *link;

	ASSERT_EQ(0, ftruncate(unsealed, lseek(sealed, 0, SEEK_END)));
	EXPECT_EQ(-EPROTO, shared_link_open(unsealed, false, -1, &link));
}

TEST_HARNESS_MAIN
