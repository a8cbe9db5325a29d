/* SPDX-License-Identifier: MIT */
#ifndef TRANSFER_JOB_H
#define TRANSFER_JOB_H

#include <pthread.h>
#include "transfer/listener.h"
#include "transfer/socket.h"

/* What a rank tells the others of itself. */
struct member {
	char host[96];
	struct address local; /* an abstract socket, for ranks of the same host */
	struct address given; /* from the list or the interface, if any */
};

/* Fixed once the job is joined, but for what @lock guards. */
struct gpusched_job {
	struct identity self;
	uint32_t timeout_ms;
	bool fabric_only;
	char provider[64];
	struct member *members;
	unsigned int *host_of;
	unsigned int hosts;
	int sockets[LISTENING_SOCKETS];
	struct listener *listener;
	struct launcher *launcher;
	struct gpusched_domain *default_domain;

	pthread_mutex_t lock; /* guards @domains, and is taken before a domain's */
	struct gpusched_domain *domains;
};

static inline uint64_t job_deadline(const struct gpusched_job *job)
{
	return monotonic_ns() + job->timeout_ms * NS_PER_MS;
}

static inline bool job_uses_fabric(const struct gpusched_job *job, unsigned int rank)
{
	return rank != job->self.rank &&
	       (job->fabric_only || job->host_of[rank] != job->host_of[job->self.rank]);
}

/* Fills the fields that the caller left at zero, and checks them. */
int job_settings(const struct gpusched_job_options *options, struct gpusched_job_options *settings);

/* Gives an authenticated socket to @rank, which must make the same call. */
int job_connect(struct gpusched_job *job, unsigned int rank, const struct purpose *purpose,
		uint64_t deadline);

/* Gives @error, with a message that says how setting up with @rank failed. */
int job_blame(const struct gpusched_job *job, unsigned int rank, const struct purpose *purpose,
	      int error);

#endif
