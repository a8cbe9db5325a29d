// SPDX-License-Identifier: MIT
/*
 * One round of an exchange. First every source offers its pieces, then every target takes
 * them in its own stream, and last each source's stream waits for those that read from it.
 * So all devices copy at once, and the caller waits only for other ranks and host memory.
 *
 * A piece that its target's kernels can reach moves in one strided pass. Any other is
 * packed, copied and spread out, of which the first and last are left out where they can be.
 */
#include <gpusched/memory.h>
#include <gpusched/transfer.h>
#include "array/exchange.h"
#include "runtime/state.h"

enum mark {
	OFFERED,
	TAKEN
};

static size_t piece_bytes(const struct exchange *exchange, const struct piece *piece)
{
	return box_volume(&piece->box) * exchange->type->size;
}

static bool is_between_devices(const struct piece *piece)
{
	const struct part *from = piece->from, *to = piece->to;

	return from->stream && to->stream && !from->on_host && !to->on_host &&
	       from->stream != to->stream;
}

/* Inside the runtime, since a yield may move devices to other cards. */
static bool is_in_reach(const struct piece *piece)
{
	const struct part *from = piece->from, *to = piece->to;

	if (!from->stream || !to->stream)
		return false;
	if (from->on_host || to->on_host)
		return stream_backend(to->stream) == GPUSCHED_BACKEND_CPU;
	return from->stream->device->card == to->stream->device->card;
}

/* Whether a copy can use the view as it lies. A channel knows no raw device pointers. */
static bool can_copy(const struct piece *piece, const struct view *view)
{
	bool between_ranks = !piece->from->stream || !piece->to->stream;

	return view_is_packed(view, &piece->box) &&
	       (!between_ranks || view->part->buffer || view->part->on_host);
}

static struct view source_view(const struct piece *piece)
{
	return part_view(part_is_here(&piece->packed) ? &piece->packed : piece->from, &piece->box);
}

static struct gpusched_span span_of(const struct exchange *exchange, const struct piece *piece,
				    const struct view *view)
{
	size_t offset = view->offset * exchange->type->size, bytes = piece_bytes(exchange, piece);
	const struct part *part = view->part;

	if (part->on_host)
		return (struct gpusched_span){ bytes, .host = (char *)part->address + offset };
	return (struct gpusched_span){ bytes, NULL, part->buffer, offset, part->stream };
}

static struct gpusched_place place_of(const struct exchange *exchange, const struct view *view)
{
	const struct part *part = view->part;

	return (struct gpusched_place){ part->on_host ? NULL : part->stream, part->buffer,
					part->address, view->offset * exchange->type->size };
}

static int pack(const struct exchange *exchange, struct piece *piece)
{
	struct view from = source_view(piece), to;

	piece->packed = part_at(exchange->mesh, piece->from->site, &piece->box);
	to = part_view(&piece->packed, &piece->box);
	return part_alloc(&piece->packed, exchange->type)
		       ?: step_run(exchange->type, STEP_COPY, &piece->box, &to, &from, 1);
}

static bool needs_packing(const struct piece *piece)
{
	struct view from = source_view(piece);

	return !is_in_reach(piece) && !can_copy(piece, &from);
}

static int offer(const struct exchange *exchange, struct piece *piece)
{
	struct gpusched_stream *stream = piece->from->stream;
	int err = runtime_enter(stream);

	if (err)
		return err;
	if (needs_packing(piece))
		err = pack(exchange, piece);
	if (!err && is_between_devices(piece))
		err = stream_mark(stream, OFFERED);
	runtime_leave(stream);
	return err;
}

static int send_piece(const struct exchange *exchange, const char *name, const struct piece *piece)
{
	const struct gpusched_mesh *mesh = exchange->mesh;
	struct view from = source_view(piece);
	struct gpusched_span span = span_of(exchange, piece, &from);

	return gpusched_send(mesh->channel, mesh->rank_of_site[piece->to->site], name, &span);
}

static int receive_piece(const struct exchange *exchange, const char *name,
			 const struct piece *piece, const struct view *to)
{
	struct gpusched_mesh *mesh = exchange->mesh;
	unsigned int sender = mesh->rank_of_site[piece->from->site];
	struct gpusched_span span = span_of(exchange, piece, to);
	int err = gpusched_recv(mesh->channel, sender, name, &span);

	if (err == -ENOENT || err == -EMSGSIZE)
		return fail(EPROTO, "rank %u made another call, or has other maps", sender);
	mesh->stats.bytes_from_ranks += err ? 0 : span.bytes;
	return err;
}

/* Unlike gpusched_copy(), it leaves the source's stream free to take pieces of its own. */
static int copy_from_peer(const struct exchange *exchange, const struct view *to,
			  const struct view *from, size_t bytes)
{
	struct gpusched_stream *stream = to->part->stream, *peer = from->part->stream;
	size_t size = exchange->type->size;
	void *source, *destination;
	int err = runtime_enter(peer);

	if (err)
		return err;
	err = part_address(from->part, false, &source);
	runtime_leave(peer);
	if (!err)
		err = part_address(to->part, true, &destination);
	if (err)
		return err;
	return stream->device->card->ops->copy_from_peer(
		&stream->queue, (char *)destination + to->offset * size, peer->device->card,
		(char *)source + from->offset * size, bytes);
}

static int copy_piece(const struct exchange *exchange, const struct piece *piece,
		      const struct view *to)
{
	struct view from = source_view(piece);
	struct gpusched_place destination = place_of(exchange, to);
	struct gpusched_place source = place_of(exchange, &from);
	size_t bytes = piece_bytes(exchange, piece);
	int err = is_between_devices(piece) ? copy_from_peer(exchange, to, &from, bytes)
					    : -EOPNOTSUPP;

	return err == -EOPNOTSUPP ? gpusched_copy(&destination, &source, bytes, NULL) : err;
}

/* Writes packed or strided elements into the target, or combines them with what it has. */
static int land(const struct exchange *exchange, const struct piece *piece, const struct view *from)
{
	struct view inputs[] = { part_view(piece->to, &piece->box), *from };

	if (exchange->mode == GPUSCHED_REPLICA)
		return step_run(exchange->type, STEP_COPY, &piece->box, inputs, from, 1);
	return step_run(exchange->type, mode_step(exchange->mode), &piece->box, inputs, inputs, 2);
}

static int bring(const struct exchange *exchange, const char *name, const struct piece *piece)
{
	struct part arrived = part_at(exchange->mesh, piece->to->site, &piece->box);
	struct view to = part_view(piece->to, &piece->box);
	bool in_place = exchange->mode == GPUSCHED_REPLICA && can_copy(piece, &to);
	int err = in_place ? 0 : part_alloc(&arrived, exchange->type);

	if (err)
		return err;
	if (!in_place)
		to = part_view(&arrived, &piece->box);
	err = piece->from->stream ? copy_piece(exchange, piece, &to)
				  : receive_piece(exchange, name, piece, &to);
	if (!err && !in_place)
		err = land(exchange, piece, &to);
	part_free(&arrived);
	return err;
}

static int take_from_this_rank(const struct exchange *exchange, struct piece *piece)
{
	struct gpusched_stream *stream = piece->to->stream;
	struct view from;
	int err = runtime_enter(stream);

	if (err)
		return err;
	/* Only if a yield has parted the two since the offer. */
	if (needs_packing(piece))
		err = offer(exchange, piece);
	if (!err && is_between_devices(piece)) {
		exchange->mesh->stats.bytes_from_devices += piece_bytes(exchange, piece);
		err = stream_follow(stream, piece->from->stream, OFFERED);
	}
	from = source_view(piece);
	if (!err)
		err = is_in_reach(piece) ? land(exchange, piece, &from)
					 : bring(exchange, NULL, piece);
	if (!err && is_between_devices(piece))
		err = stream_mark(stream, TAKEN);
	runtime_leave(stream);
	return err;
}

static int await_taker(const struct piece *piece)
{
	int err = runtime_enter(piece->from->stream);

	if (err)
		return err;
	err = stream_follow(piece->from->stream, piece->to->stream, TAKEN);
	runtime_leave(piece->from->stream);
	return err;
}

int round_run(const struct exchange *exchange, const char *name, struct piece *pieces, size_t count)
{
	struct gpusched_mesh *mesh = exchange->mesh;
	struct piece *piece, *end = pieces + count;
	int err = 0;

	for (piece = pieces; !err && piece < end; piece++) {
		if (piece->from->stream)
			err = offer(exchange, piece);
		if (!err && !piece->to->stream)
			err = send_piece(exchange, name, piece);
	}
	if (!err && name)
		err = gpusched_barrier(mesh->channel, GPUSCHED_BARRIER_NO_GETS);
	for (piece = pieces; !err && piece < end; piece++)
		if (piece->to->stream)
			err = piece->from->stream ? take_from_this_rank(exchange, piece)
						  : bring(exchange, name, piece);
	for (piece = pieces; !err && piece < end; piece++)
		if (is_between_devices(piece))
			err = await_taker(piece);
	if (!err && name) {
		mesh->stats.rounds++;
		err = gpusched_round_finish(mesh->channel);
	}
	/* Nobody may still be reading what is freed below. */
	if (err && name)
		mesh_break(mesh);
	if (err)
		gpusched_mesh_wait(mesh);
	for (piece = pieces; piece < end; piece++)
		part_free(&piece->packed);
	return err;
}
