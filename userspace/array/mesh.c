// SPDX-License-Identifier: MIT
#include "array/mesh.h"
#include <gpusched/memory.h>
#include <gpusched/transfer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Larger pieces need fewer rounds; a device holds three at most while it exchanges. */
#define PIECES_IN_BUDGET 32
#define MIN_PIECE (4 * KIB)
#define MAX_PIECE (128 * MIB)

struct introduction {
	uint64_t devices;
	uint64_t piece_bytes;
};

static int open_streams(struct gpusched_mesh *mesh, struct introduction *own)
{
	own->devices = gpusched_runtime_devices(mesh->runtime);
	own->piece_bytes = MAX_PIECE;
	for (; mesh->own_devices < own->devices; mesh->own_devices++) {
		struct gpusched_memory_stats stats = { .size = sizeof(stats) };
		unsigned int device = mesh->own_devices;
		int err = gpusched_memory_get_stats(gpusched_runtime_stream(mesh->runtime, device),
						    GPUSCHED_MEMORY_DEVICE, &stats);

		if (!err)
			err = gpusched_stream_create(mesh->runtime, device, &mesh->streams[device]);
		if (err)
			return err;
		while (own->piece_bytes > max_size(stats.cap / PIECES_IN_BUDGET, MIN_PIECE))
			own->piece_bytes /= 2;
	}
	return 0;
}

static int meet_ranks(struct gpusched_mesh *mesh, struct gpusched_job *job,
		      struct introduction *all)
{
	struct gpusched_channel_options options = { .size = sizeof(options), .name = "mesh" };
	struct introduction own = all[mesh->rank];
	struct gpusched_span span = { .bytes = sizeof(own), .host = &own };
	int err = gpusched_channel_open(job, &options, &mesh->channel);

	for (unsigned int rank = 0; !err && rank < mesh->ranks; rank++)
		err = gpusched_send(mesh->channel, rank, "devices", &span);
	if (!err)
		err = gpusched_barrier(mesh->channel, GPUSCHED_BARRIER_NO_GETS);
	for (unsigned int rank = 0; !err && rank < mesh->ranks; rank++) {
		span.host = &all[rank];
		err = gpusched_recv(mesh->channel, rank, "devices", &span);
	}
	return err ? err : gpusched_round_finish(mesh->channel);
}

static int number_sites(struct gpusched_mesh *mesh, const struct introduction *all)
{
	unsigned int site = 0;

	mesh->piece_bytes = MAX_PIECE;
	for (unsigned int rank = 0; rank < mesh->ranks; rank++) {
		if (!all[rank].devices || all[rank].devices > GPUSCHED_DEVICES_MAX ||
		    all[rank].piece_bytes < MIN_PIECE)
			return fail(EPROTO, "rank %u describes devices that no runtime has", rank);
		if (rank == mesh->rank)
			mesh->first_device = mesh->devices;
		mesh->devices += all[rank].devices;
		mesh->piece_bytes = min_size(mesh->piece_bytes, all[rank].piece_bytes);
	}
	mesh->rank_of_site = calloc(mesh->devices + mesh->ranks, sizeof(*mesh->rank_of_site));
	if (!mesh->rank_of_site)
		return no_host_memory();
	for (unsigned int rank = 0; rank < mesh->ranks; rank++) {
		for (unsigned int i = 0; i < all[rank].devices; i++)
			mesh->rank_of_site[site++] = rank;
		mesh->rank_of_site[mesh_host_site(mesh, rank)] = rank;
	}
	return 0;
}

int gpusched_mesh_open(struct gpusched_runtime *runtime, struct gpusched_job *job,
		       struct gpusched_mesh **mesh)
{
	struct gpusched_mesh *self;
	struct introduction *all;
	int err = begin_making(mesh, runtime, "runtime");

	if (err)
		return err;
	self = calloc(1, sizeof(*self));
	if (!self)
		return no_host_memory();
	self->runtime = runtime;
	self->rank = job ? gpusched_job_rank(job) : 0;
	self->ranks = job ? gpusched_job_ranks(job) : 1;
	all = calloc(self->ranks, sizeof(*all));
	err = all ? open_streams(self, &all[self->rank]) : no_host_memory();
	if (!err && self->ranks > 1)
		err = meet_ranks(self, job, all);
	if (!err)
		err = number_sites(self, all);
	free(all);
	if (err)
		gpusched_mesh_close(self);
	else
		*mesh = self;
	return err;
}

void gpusched_mesh_close(struct gpusched_mesh *mesh)
{
	if (!mesh)
		return;
	gpusched_channel_close(mesh->channel);
	cublas_close(mesh);
	for (unsigned int device = 0; device < mesh->own_devices; device++)
		gpusched_stream_free(mesh->streams[device]);
	free(mesh->rank_of_site);
	free(mesh);
}

unsigned int gpusched_mesh_devices(const struct gpusched_mesh *mesh)
{
	return mesh ? mesh->devices : 0;
}

int gpusched_mesh_rank_of(const struct gpusched_mesh *mesh, unsigned int device)
{
	if (device >= gpusched_mesh_devices(mesh))
		return fail(EINVAL, "there is no device %u: the mesh has %u", device,
			    gpusched_mesh_devices(mesh));
	return mesh->rank_of_site[device];
}

struct gpusched_stream *gpusched_mesh_stream(const struct gpusched_mesh *mesh, unsigned int device)
{
	if (!mesh || device - mesh->first_device >= mesh->own_devices)
		return NULL;
	return mesh->streams[device - mesh->first_device];
}

struct gpusched_channel *gpusched_mesh_channel(const struct gpusched_mesh *mesh)
{
	return mesh ? mesh->channel : NULL;
}

int gpusched_mesh_wait(struct gpusched_mesh *mesh)
{
	int err = 0;

	if (!mesh)
		return fail(EINVAL, "the mesh is NULL");
	for (unsigned int device = 0; device < mesh->own_devices; device++)
		err = gpusched_stream_wait(mesh->streams[device]) ?: err;
	return err;
}

int gpusched_mesh_get_stats(const struct gpusched_mesh *mesh, struct gpusched_mesh_stats *stats)
{
	struct gpusched_mesh_stats ours;

	if (!mesh)
		return fail(EINVAL, "the mesh is NULL");
	if (!stats || stats->size < sizeof(stats->size))
		return fail(EINVAL, "set the size of struct gpusched_mesh_stats to its sizeof");
	ours = mesh->stats;
	ours.size = min_size(stats->size, sizeof(ours));
	memcpy(stats, &ours, ours.size);
	return 0;
}

void mesh_break(struct gpusched_mesh *mesh)
{
	char cause[512];

	snprintf(cause, sizeof(cause), "%s", gpusched_last_error());
	gpusched_channel_close(mesh->channel);
	mesh->channel = NULL;
	gpusched_private_fail("%s", cause);
}
