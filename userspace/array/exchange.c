// SPDX-License-Identifier: MIT
/*
 * Plans an exchange. Every rank works out the same list of sources for each target, and
 * cuts it into the same rounds, so none has to tell another what it wants.
 */
#include "array/exchange.h"
#include <gpusched/transfer.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What a site may pack in one round, in full-sized pieces. */
#define ROUND_PIECES_OF_SITE 2
/* Of all ranks together; under the channel's limit, and small in host memory. */
#define ROUND_MAX_PIECES 8192

enum distance {
	SAME_SITE,
	SAME_RANK,
	OTHER_RANK,
	DISTANCES
};

/* A target's sources, in the order that they are taken, and how far it has got. */
struct intake {
	uint32_t *sources;
	size_t count;
	size_t next;
	uint64_t slab;
};

struct plan {
	const struct exchange *exchange;
	struct intake *intakes;
	size_t *site_bytes; /* offered in this round */
	struct piece *pieces;
	size_t piece_count; /* of this rank, in this round */
	size_t piece_room;
	bool crosses_ranks;
	uint64_t digest; /* names the messages, so that ranks with other plans find none */
};

static enum distance distance(const struct gpusched_mesh *mesh, const struct part *a,
			      const struct part *b)
{
	if (a->site == b->site)
		return SAME_SITE;
	return mesh->rank_of_site[a->site] == mesh->rank_of_site[b->site] ? SAME_RANK : OTHER_RANK;
}

/* How many elements of @box surely are new to the intake, or -1 if surely none is. */
static int64_t novelty(const struct exchange *exchange, const struct intake *intake,
		       const struct box *box)
{
	int64_t fresh = box_volume(box);
	struct box shared;

	for (size_t i = 0; exchange->sources_overlap && i < intake->count; i++) {
		const struct box *taken = &exchange->sources[intake->sources[i]].box;

		if (box_contains(taken, box))
			return -1;
		if (box_meet(taken, box, &shared))
			fresh = 0;
	}
	return fresh;
}

/* The nearest copies come first. Each target starts elsewhere, to spread the load. */
static void choose_replicas(const struct exchange *exchange, size_t index, struct intake *intake)
{
	const struct part *target = &exchange->targets[index];
	uint64_t missing = box_volume(&target->box);

	for (enum distance reach = SAME_SITE; reach < DISTANCES; reach++) {
		for (size_t i = 0; missing && i < exchange->source_count; i++) {
			size_t candidate = (index + i) % exchange->source_count;
			const struct part *source = &exchange->sources[candidate];
			struct box shared;
			int64_t fresh;

			if (distance(exchange->mesh, source, target) != reach ||
			    !box_meet(&source->box, &target->box, &shared))
				continue;
			fresh = novelty(exchange, intake, &shared);
			if (fresh < 0)
				continue;
			intake->sources[intake->count++] = candidate;
			missing = box_contains(&shared, &target->box) ? 0 : missing - fresh;
		}
	}
}

/* In one order for all targets, so that they round alike and replicas come out equal. */
static void choose_terms(const struct exchange *exchange, size_t index, struct intake *intake)
{
	struct box shared;

	for (size_t i = 0; i < exchange->source_count; i++)
		if (box_meet(&exchange->sources[i].box, &exchange->targets[index].box, &shared))
			intake->sources[intake->count++] = i;
}

static void digest_word(struct plan *plan, uint64_t word)
{
	plan->digest = (plan->digest ^ word ^ plan->digest >> 32) * 0x9e3779b97f4a7c15 + 1;
}

static void digest_parts(struct plan *plan, const struct part *parts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		digest_word(plan, parts[i].site);
		for (unsigned int axis = 0; axis < parts[i].box.axes; axis++) {
			digest_word(plan, parts[i].box.ranges[axis].start);
			digest_word(plan, parts[i].box.ranges[axis].count);
			digest_word(plan, parts[i].box.ranges[axis].step);
		}
	}
}

static int plan_intake(struct plan *plan, size_t index)
{
	const struct exchange *exchange = plan->exchange;
	struct intake *intake = &plan->intakes[index];

	intake->sources = calloc(exchange->source_count + 1, sizeof(*intake->sources));
	if (!intake->sources)
		return no_host_memory();
	if (exchange->mode == GPUSCHED_REPLICA)
		choose_replicas(exchange, index, intake);
	else
		choose_terms(exchange, index, intake);
	for (size_t i = 0; i < intake->count; i++)
		plan->crosses_ranks |=
			distance(exchange->mesh, &exchange->sources[intake->sources[i]],
				 &exchange->targets[index]) == OTHER_RANK;
	return 0;
}

static int keep_piece(struct plan *plan, const struct piece *piece)
{
	if (plan->piece_count == plan->piece_room) {
		size_t room = 2 * plan->piece_room + 4;
		struct piece *pieces = reallocarray(plan->pieces, room, sizeof(*pieces));

		if (!pieces)
			return no_host_memory();
		plan->pieces = pieces;
		plan->piece_room = room;
	}
	plan->pieces[plan->piece_count++] = *piece;
	return 0;
}

/* Gives 1 if the target has a next piece, and its source has room for it in this round. */
static int take_piece(struct plan *plan, size_t index)
{
	const struct exchange *exchange = plan->exchange;
	size_t most = exchange->mesh->piece_bytes, limit = most / exchange->type->size, bytes;
	struct intake *intake = &plan->intakes[index];
	struct piece piece = { .to = &exchange->targets[index] };
	struct box shared;

	if (intake->next == intake->count)
		return 0;
	piece.from = &exchange->sources[intake->sources[intake->next]];
	box_meet(&piece.from->box, &piece.to->box, &shared);
	piece.box = box_slab(&shared, limit, intake->slab);
	bytes = plan->site_bytes[piece.from->site] + box_volume(&piece.box) * exchange->type->size;
	if (bytes > ROUND_PIECES_OF_SITE * most)
		return 0;
	plan->site_bytes[piece.from->site] = bytes;
	if (++intake->slab == box_slabs(&shared, limit)) {
		intake->slab = 0;
		intake->next++;
	}
	if (!piece.from->stream && !piece.to->stream)
		return 1;
	return keep_piece(plan, &piece) ?: 1;
}

/* Targets take a piece each in turn. Gives how many all ranks have. */
static int plan_round(struct plan *plan)
{
	const struct gpusched_mesh *mesh = plan->exchange->mesh;
	int total = 0, before;

	plan->piece_count = 0;
	for (unsigned int site = 0; site < mesh->devices + mesh->ranks; site++)
		plan->site_bytes[site] = 0;
	do {
		before = total;
		for (size_t i = 0; i < plan->exchange->target_count; i++) {
			int taken = take_piece(plan, i);

			if (taken < 0)
				return taken;
			total += taken;
		}
	} while (total > before && total < ROUND_MAX_PIECES);
	return total;
}

static int clear_targets(const struct exchange *exchange)
{
	struct array_element identity = mode_identity(exchange->type, exchange->mode);
	int err = 0;

	for (size_t i = 0; !err && i < exchange->target_count; i++)
		if (part_is_here(&exchange->targets[i]))
			err = step_fill(exchange->type, &exchange->targets[i],
					&exchange->targets[i].box, &identity);
	return err;
}

static int run_rounds(struct plan *plan)
{
	const struct exchange *exchange = plan->exchange;
	char name[32];
	int err = 0;

	if (plan->crosses_ranks && !exchange->mesh->channel)
		return fail(EPIPE, "an earlier exchange failed, and closed the mesh's channel");
	digest_word(plan, exchange->type->id << 8 | exchange->mode);
	digest_parts(plan, exchange->sources, exchange->source_count);
	digest_parts(plan, exchange->targets, exchange->target_count);
	snprintf(name, sizeof(name), "array %016" PRIx64, plan->digest);
	if (exchange->mode != GPUSCHED_REPLICA)
		err = clear_targets(exchange);
	while (!err && (err = plan_round(plan)) > 0)
		err = round_run(exchange, plan->crosses_ranks ? name : NULL, plan->pieces,
				plan->piece_count);
	/* A rank's freed arrays would stay on its card while others have them mapped. */
	if (!err && plan->crosses_ranks)
		err = gpusched_channel_trim(exchange->mesh->channel)
			      ?: gpusched_round_finish(exchange->mesh->channel);
	if (err && plan->crosses_ranks)
		mesh_break(exchange->mesh);
	return err;
}

int exchange_run(const struct exchange *exchange)
{
	const struct gpusched_mesh *mesh = exchange->mesh;
	struct plan plan = {
		.exchange = exchange,
		.intakes = calloc(exchange->target_count + 1, sizeof(*plan.intakes)),
		.site_bytes = calloc(mesh->devices + mesh->ranks, sizeof(*plan.site_bytes)),
	};
	int err = plan.intakes && plan.site_bytes ? 0 : no_host_memory();

	for (size_t i = 0; !err && i < exchange->target_count; i++)
		err = plan_intake(&plan, i);
	if (!err)
		err = run_rounds(&plan);
	for (size_t i = 0; plan.intakes && i < exchange->target_count; i++)
		free(plan.intakes[i].sources);
	free(plan.intakes);
	free(plan.site_bytes);
	free(plan.pieces);
	return err;
}
