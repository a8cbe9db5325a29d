// SPDX-License-Identifier: MIT
/*
 * A link of tagged messages. Packets land in buffers that are always posted, and
 * are read in the order of posting. Each slot's pieces have a tag of their own,
 * and land straight in the caller's memory.
 */
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "transfer/endpoint.h"

/* More keep a long batch flowing, and take memory for each peer. */
#define PACKETS_IN_FLIGHT 4
#define PACKET_LANE PIECE_SLOTS
#define LANE_BITS 4

struct packet_queue {
	struct operation operations[PACKETS_IN_FLIGHT];
	unsigned int oldest, count;
};

struct piece_operation {
	struct operation operation;
	struct fid_mr *region;
};

struct fabric_link {
	struct link link;
	struct endpoint *endpoint;
	fi_addr_t address;
	uint64_t tags[2]; /* this and the next three are indexed by enum direction */
	struct packet_queue queues[2];
	struct piece_operation pieces[2][PIECE_SLOTS];
	unsigned char packets[2][PACKETS_IN_FLIGHT][PACKET_BYTES];
	struct fid_mr *packet_region;
};

enum direction {
	INWARD,
	OUTWARD
};

struct message {
	enum direction direction;
	unsigned int lane;
	void *data;
	size_t size;
	struct fid_mr *region;
};

static int post(struct fabric_link *link, struct operation *operation, struct message message)
{
	void *memory = message.region ? fi_mr_desc(message.region) : NULL;
	uint64_t tag = link->tags[message.direction] ^ message.lane;
	struct fid_ep *ep = link->endpoint->ep;
	ssize_t status;

	if (message.direction == OUTWARD)
		status = fi_tsend(ep, message.data, message.size, memory, link->address, tag,
				  operation);
	else
		status = fi_trecv(ep, message.data, message.size, memory, FI_ADDR_UNSPEC, tag, 0,
				  operation);
	if (status == -FI_EAGAIN) {
		link->link.needs_retry = true;
		return -EAGAIN;
	}
	if (status)
		return fabric_failure(ECONNRESET, "start a transfer", status);
	operation->state = POSTED;
	return 0;
}

static int post_packet(struct fabric_link *link, enum direction direction, const void *packet,
		       size_t size)
{
	struct packet_queue *queue = &link->queues[direction];
	unsigned int slot = (queue->oldest + queue->count) % PACKETS_IN_FLIGHT;
	void *data = link->packets[direction][slot];
	int error;

	if (queue->count == PACKETS_IN_FLIGHT)
		return -EAGAIN;
	if (packet)
		memcpy(data, packet, size);
	error = post(link, &queue->operations[slot],
		     (struct message){ direction, PACKET_LANE, data, size, link->packet_region });
	queue->count += !error;
	link->link.unsent_packets = link->queues[OUTWARD].count;
	return error;
}

static int fabric_send(struct link *link, const void *packet, size_t size)
{
	return post_packet((struct fabric_link *)link, OUTWARD, packet, size);
}

static int collect(struct operation *operation)
{
	operation->state = IDLE;
	if (operation->error == FI_ETRUNC)
		return fail(EPROTO, "more bytes than were asked for");
	return operation->error ? fabric_failure(ECONNRESET, "deliver", -operation->error) : 0;
}

static int collect_packets(struct fabric_link *link, enum direction direction)
{
	struct packet_queue *queue = &link->queues[direction];
	bool moved = false;

	while (queue->operations[queue->oldest].state == DONE) {
		struct operation *operation = &queue->operations[queue->oldest];
		int error = collect(operation);

		if (!error && direction == INWARD)
			error = inbox_accept(link->link.inbox, link->packets[INWARD][queue->oldest],
					     min_size(operation->length, PACKET_BYTES));
		if (error)
			return error;
		queue->oldest = (queue->oldest + 1) % PACKETS_IN_FLIGHT;
		queue->count--;
		moved = true;
	}
	link->link.unsent_packets = link->queues[OUTWARD].count;
	return moved;
}

static int move_piece(struct fabric_link *link, enum direction direction, unsigned int slot)
{
	struct piece *piece =
		&(direction == INWARD ? link->link.incoming : link->link.outgoing)[slot];
	struct piece_operation *mine = &link->pieces[direction][slot];
	int error = 0;

	if (!piece->size || mine->operation.state == POSTED)
		return false;
	if (mine->operation.state == DONE) {
		link->endpoint->pieces_expected -= direction == INWARD;
		close_fid(mine->region);
		error = collect(&mine->operation);
		if (!error && direction == INWARD && mine->operation.length != piece->size)
			error = fail(EPROTO, "fewer bytes than were asked for");
		if (!error)
			*piece = (struct piece){};
		return error ? error : true;
	}

	if (!mine->region)
		error = fabric_register(link->endpoint->fabric, piece->data, piece->size,
					&mine->region);
	if (!error)
		error = post(link, &mine->operation,
			     (struct message){ direction, slot, piece->data, piece->size,
					       mine->region });
	if (error)
		return error == -EAGAIN ? false : error;
	link->endpoint->pieces_expected += direction == INWARD;
	return true;
}

static int move_all(struct fabric_link *link, enum direction direction)
{
	int moved = collect_packets(link, direction);

	for (unsigned int slot = 0; slot < PIECE_SLOTS && moved >= 0; slot++) {
		int status = move_piece(link, direction, slot);

		moved = status ? status : moved;
	}
	return moved;
}

static int fabric_progress(struct link *base)
{
	struct fabric_link *link = (struct fabric_link *)base;
	int inward, outward, error;

	base->needs_retry = false;
	inward = move_all(link, INWARD);
	if (inward < 0)
		return inward;
	do
		error = post_packet(link, INWARD, NULL, PACKET_BYTES);
	while (!error);
	if (error != -EAGAIN)
		return error;
	outward = move_all(link, OUTWARD);
	return outward ? outward : inward;
}

static void fabric_link_close(struct link *base)
{
	struct fabric_link *link = (struct fabric_link *)base;

	for (unsigned int slot = 0; slot < PIECE_SLOTS; slot++) {
		close_fid(link->pieces[INWARD][slot].region);
		close_fid(link->pieces[OUTWARD][slot].region);
	}
	close_fid(link->packet_region);
	free(link);
}

static const struct link_ops fabric_ops = {
	.send = fabric_send,
	.progress = fabric_progress,
	.close = fabric_link_close,
};

int fabric_link_open(struct endpoint *endpoint, const struct endpoint_name *peer_name,
		     unsigned int own_rank, unsigned int peer_rank, struct link **link)
{
	struct fabric_link *new = calloc(1, sizeof(*new));
	int error;

	if (!new)
		return fail(ENOMEM, "no memory for a link");
	new->link.ops = &fabric_ops;
	new->link.transport = endpoint->fabric->info->fabric_attr->prov_name;
	new->endpoint = endpoint;
	new->tags[INWARD] = endpoint->tag ^ (uint64_t)peer_rank << LANE_BITS;
	new->tags[OUTWARD] = peer_name->tag ^ (uint64_t)own_rank << LANE_BITS;

	if (peer_name->address[sizeof(peer_name->address) - 1] ||
	    fi_av_insert(endpoint->addresses, peer_name->address, 1, &new->address, 0, NULL) != 1)
		error = fail(EPROTO, "its address does not suit the provider %s",
			     new->link.transport);
	else
		error = fabric_register(endpoint->fabric, new->packets, sizeof(new->packets),
					&new->packet_region);
	if (error)
		free(new);
	else
		*link = &new->link;
	return error;
}
