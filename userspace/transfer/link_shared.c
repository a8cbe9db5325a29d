// SPDX-License-Identifier: MIT
/*
 * A link between two processes of one host: a ring each way, in a sealed memfd.
 * The peer can write to all of it, so each side keeps its own counts, and copies
 * what it reads before checking it.
 */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/error.h"
#include "transfer/link.h"
#include "transfer/notice.h"

/* A larger ring needs fewer wake-ups, and falls out of the cache. */
#define RING_BYTES (512 * KIB)
/* Pieces are cut into records, so that the two sides' copies overlap. */
#define RECORD_BYTES (64 * KIB)
#define PACKET_LANE PIECE_SLOTS

struct ring {
	_Alignas(128) _Atomic uint64_t written;
	_Alignas(128) _Atomic uint64_t read;
	_Alignas(128) atomic_uint reader_sleeps;
	_Alignas(128) unsigned char bytes[RING_BYTES];
};

#define SHARED_BYTES (2 * sizeof(struct ring))

struct record {
	uint32_t lane; /* a piece's slot, or PACKET_LANE */
	uint32_t size;
};

struct shared_link {
	struct link link;
	struct ring *rings, *in, *out;
	uint64_t written, read;
	int socket;
};

static void copy_in(struct shared_link *shared, const void *data, size_t size)
{
	size_t at = shared->written % RING_BYTES, first = min_size(size, RING_BYTES - at);

	memcpy(shared->out->bytes + at, data, first);
	memcpy(shared->out->bytes, (const char *)data + first, size - first);
	shared->written += size;
}

static void copy_out(struct shared_link *shared, void *data, size_t size)
{
	size_t at = shared->read % RING_BYTES, first = min_size(size, RING_BYTES - at);

	memcpy(data, shared->in->bytes + at, first);
	memcpy((char *)data + first, shared->in->bytes, size - first);
	shared->read += size;
}

/* Sequential consistency orders this after the new count, as arming is before the last look. */
static void wake_peer(struct shared_link *shared)
{
	if (atomic_load(&shared->out->reader_sleeps) &&
	    atomic_exchange(&shared->out->reader_sleeps, 0))
		notice_send(shared->socket, (struct notice){ .type = NOTICE_WAKE });
}

static bool write_record(struct shared_link *shared, uint32_t lane, const void *data, size_t size)
{
	struct record record = { lane, size };
	uint64_t used = shared->written - atomic_load(&shared->out->read);

	if (used > RING_BYTES - sizeof(record) - size)
		return false;
	copy_in(shared, &record, sizeof(record));
	copy_in(shared, data, size);
	atomic_store(&shared->out->written, shared->written);
	wake_peer(shared);
	return true;
}

static void advance_piece(struct piece *piece, size_t size)
{
	piece->moved += size;
	if (piece->moved == piece->size)
		*piece = (struct piece){};
}

static bool write_pieces(struct shared_link *shared)
{
	bool moved = false;

	for (unsigned int slot = 0; slot < PIECE_SLOTS; slot++) {
		struct piece *piece = &shared->link.outgoing[slot];

		while (piece->size) {
			size_t size = min_size(piece->size - piece->moved, RECORD_BYTES);

			if (!write_record(shared, slot, piece->data + piece->moved, size))
				return moved;
			advance_piece(piece, size);
			moved = true;
		}
	}
	return moved;
}

static int read_record(struct shared_link *shared, uint64_t available)
{
	unsigned char packet[PACKET_BYTES];
	struct record record;
	struct piece *piece;

	if (available < sizeof(record) || available > RING_BYTES)
		return fail(EPROTO, "a count that does not fit the shared ring");
	copy_out(shared, &record, sizeof(record));
	if (!record.size || record.size > available - sizeof(record))
		return fail(EPROTO, "a record that does not fit the shared ring");

	if (record.lane == PACKET_LANE && record.size <= sizeof(packet)) {
		copy_out(shared, packet, record.size);
		return inbox_accept(shared->link.inbox, packet, record.size);
	}
	piece = record.lane < PIECE_SLOTS ? &shared->link.incoming[record.lane] : NULL;
	if (!piece || record.size > piece->size - piece->moved)
		return fail(EPROTO, "%u bytes that were not asked for", record.size);
	copy_out(shared, piece->data + piece->moved, record.size);
	advance_piece(piece, record.size);
	return 0;
}

static int shared_progress(struct link *link)
{
	struct shared_link *shared = (struct shared_link *)link;
	uint64_t written = atomic_load(&shared->in->written);
	bool moved = written != shared->read;

	while (written != shared->read) {
		int error = read_record(shared, written - shared->read);

		if (error)
			return error;
		atomic_store(&shared->in->read, shared->read);
	}
	if (moved)
		wake_peer(shared);
	return write_pieces(shared) || moved;
}

static int shared_send(struct link *link, const void *packet, size_t size)
{
	return write_record((struct shared_link *)link, PACKET_LANE, packet, size) ? 0 : -EAGAIN;
}

static void shared_arm(struct link *link)
{
	atomic_store(&((struct shared_link *)link)->in->reader_sleeps, 1);
}

static void shared_close(struct link *link)
{
	munmap(((struct shared_link *)link)->rings, SHARED_BYTES);
	free(link);
}

static const struct link_ops shared_ops = {
	.send = shared_send,
	.progress = shared_progress,
	.arm = shared_arm,
	.close = shared_close,
};

int shared_memory_create(void)
{
	int memory = memfd_create("gpusched-link", MFD_CLOEXEC | MFD_ALLOW_SEALING), error;

	if (memory >= 0 && !ftruncate(memory, SHARED_BYTES) &&
	    !fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK))
		return memory;
	error = fail(errno, "cannot make shared memory: %m");
	if (memory >= 0)
		close(memory);
	return error;
}

/* Memory that could shrink would let the peer end this process with SIGBUS. */
static bool is_safe_to_map(int memory)
{
	int seals = fcntl(memory, F_GET_SEALS);
	struct stat status;

	return seals >= 0 && seals & F_SEAL_SHRINK && !fstat(memory, &status) &&
	       status.st_size == SHARED_BYTES;
}

int shared_link_open(int memory, bool creator, int socket, struct link **link)
{
	struct shared_link *shared;
	struct ring *rings;

	if (!is_safe_to_map(memory))
		return fail(EPROTO, "its shared memory is missing, unsealed or of another size");
	rings = mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (rings == MAP_FAILED)
		return fail(errno, "cannot map shared memory: %m");
	shared = malloc(sizeof(*shared));
	if (!shared) {
		munmap(rings, SHARED_BYTES);
		return fail(ENOMEM, "no memory for a link");
	}
	*shared = (struct shared_link){
		.link = { .ops = &shared_ops, .transport = "shared memory", .on_this_host = true },
		.rings = rings,
		.in = &rings[creator],
		.out = &rings[!creator],
		.socket = socket,
	};
	*link = &shared->link;
	return 0;
}
