// SPDX-License-Identifier: MIT
/* Connections between ranks. Of each pair, the higher rank calls the lower. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include "common/error.h"
#include "transfer/job.h"
#include "transfer/text.h"

#define FIRST_PAUSE_MS 1
#define LONGEST_PAUSE_MS 100

static const struct address *address_of(const struct gpusched_job *job, unsigned int rank,
					const struct purpose *purpose)
{
	const struct member *member = &job->members[rank];

	return purpose->is_channel && !job_uses_fabric(job, rank) ? &member->local : &member->given;
}

int job_blame(const struct gpusched_job *job, unsigned int rank, const struct purpose *purpose,
	      int error)
{
	struct address_name where = address_name(address_of(job, rank, purpose));
	char task[160] = "join the job";

	if (purpose->is_channel)
		snprintf(task, sizeof(task), "open channel \"%s\"", printable(purpose->name).text);

	switch (-error) {
	case ETIMEDOUT:
		return fail(ETIMEDOUT, "rank %u did not %s within %u ms, or can't be reached at %s",
			    rank, task, job->timeout_ms, where.text);
	case EACCES:
		return fail(EACCES, "rank %u at %s has another secret or list of addresses", rank,
			    where.text);
	case EPROTO:
		return fail(EPROTO,
			    "what answers for rank %u at %s is not this version of gpusched", rank,
			    where.text);
	case ECONNRESET:
	case ECONNREFUSED:
		return fail(ECONNRESET, "rank %u died or gave up before it could %s", rank, task);
	default:
		return fail(-error, "cannot reach rank %u at %s: %s", rank, where.text,
			    strerror(-error));
	}
}

static int call(struct gpusched_job *job, unsigned int rank, const struct purpose *purpose,
		uint64_t deadline)
{
	int socket = socket_connect(address_of(job, rank, purpose), deadline), error;

	if (socket < 0)
		return socket;
	error = handshake_call(socket, &job->self, rank, purpose, deadline);
	if (error)
		close(socket);
	return error ? error : socket;
}

/* A busy listener drops callers. While the job gathers, a rank may not have started yet. */
static bool may_pass(int error, const struct purpose *purpose)
{
	if (error == -EAGAIN || error == -ECONNRESET)
		return true;
	return !purpose->is_channel && (error == -ECONNREFUSED || error == -ENOENT ||
					error == -EHOSTUNREACH || error == -ENETUNREACH);
}

static int keep_calling(struct gpusched_job *job, unsigned int rank, const struct purpose *purpose,
			uint64_t deadline)
{
	for (size_t pause = FIRST_PAUSE_MS;; pause = min_size(2 * pause, LONGEST_PAUSE_MS)) {
		int socket = call(job, rank, purpose, deadline);

		if (!may_pass(socket, purpose))
			return socket;
		if (monotonic_ns() >= deadline)
			return -ETIMEDOUT;
		wait_for_descriptor(-1, 0, min_size(monotonic_ns() + pause * NS_PER_MS, deadline));
	}
}

int job_connect(struct gpusched_job *job, unsigned int rank, const struct purpose *purpose,
		uint64_t deadline)
{
	int socket = rank < job->self.rank ? keep_calling(job, rank, purpose, deadline)
					   : listener_take(job->listener, rank, purpose, deadline);

	return socket < 0 ? job_blame(job, rank, purpose, socket) : socket;
}
