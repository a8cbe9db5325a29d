// SPDX-License-Identifier: MIT
/* gpusched_bases_precompute(): sizes the tables, and fills them between pauses. */
#include "common/error.h"
#include "msm/backend.h"
#include "msm/bases.h"
#include "runtime/work.h"

static size_t table_size(const struct gpusched_bases *bases)
{
	return bases->count * gpusched_point_size(bases->curve, bases->group);
}

static void drop_tables(struct gpusched_stream *stream, struct gpusched_bases *bases)
{
	if (bases->multiples)
		gpusched_buffer_free(stream, bases->multiples);
	bases->multiples = NULL;
	bases->tables = 0;
}

/* Gives -EAGAIN if the runtime wants a pause first. */
static int make_tables(struct gpusched_stream *stream, struct gpusched_bases *bases, size_t limit)
{
	struct msm_job job = {
		.curve = bases->curve,
		.group = bases->group,
		.count = bases->count,
		.points_on_device = true,
		.scalars_on_device = true,
	};
	size_t size = table_size(bases), done = 0;
	void *points, *tables;
	int error = buffer_address(stream, bases->buffer, 0, size, false, &points);

	if (error)
		return error;
	job.tables = cuda_msm_best_tables(stream, &job,
					  (limit ? limit : scratch_available(stream) / 2) / size);
	if (job.tables == 1)
		return 0;

	bases->tables = job.tables;
	error = buffer_create_cache(stream, job.tables * size, &bases->multiples);
	if (!error)
		error = buffer_address(stream, bases->multiples, 0, job.tables * size, true,
				       &tables);
	if (!error)
		error = stream_copy(stream, tables, points, size);
	if (error)
		return error;
	job.points = tables;
	error = cuda_msm_fill_tables(stream, &job, &done);
	return !error && done < job.count * (job.tables - 1) ? -EAGAIN : error;
}

int gpusched_bases_precompute(struct gpusched_stream *stream, struct gpusched_bases *bases,
			      size_t memory_limit, size_t *memory_used)
{
	int error;

	if (!stream || !bases)
		return fail(EINVAL, "the %s NULL", stream ? "bases are" : "stream is");
	error = runtime_enter(stream);
	if (error)
		return error;

	drop_tables(stream, bases);
	while (bases->count && stream_backend(stream) == GPUSCHED_BACKEND_CUDA) {
		error = make_tables(stream, bases, memory_limit);
		if (error)
			drop_tables(stream, bases);
		if (error != -EAGAIN)
			break;
		error = runtime_pause(stream);
		if (error)
			break;
	}
	runtime_leave(stream);
	if (memory_used)
		*memory_used = bases->tables * table_size(bases);
	return error;
}
