// SPDX-License-Identifier: MIT
/* Joining a job: learning where each rank listens, and which host it is on. */
#include "transfer/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/error.h"
#include "transfer/launcher.h"

/* What a rank hands the launcher. Rank 0's key becomes the job's. */
struct introduction {
	struct member member;
	unsigned char key[DIGEST_BYTES];
};

static const struct purpose joining;

/* Abstract sockets end at a network namespace's edge, so that is where a host ends too. */
static int name_host(const char *given, struct member *member)
{
	struct stat network;
	char boot[40];
	FILE *file;
	bool known;

	if (given) {
		if (strlen(given) >= sizeof(member->host))
			return fail(EINVAL, "the host's name is longer than %zu bytes",
				    sizeof(member->host) - 1);
		snprintf(member->host, sizeof(member->host), "%s", given);
		return 0;
	}
	file = fopen("/proc/sys/kernel/random/boot_id", "re");
	known = file && fscanf(file, "%39s", boot) == 1 && !stat("/proc/self/ns/net", &network);
	if (file)
		fclose(file);
	if (!known)
		return fail(EINVAL, "/proc does not identify this host: set GPUSCHED_HOST");
	snprintf(member->host, sizeof(member->host), "%s/%ju", boot, (uintmax_t)network.st_ino);
	return 0;
}

static int allocate_members(struct gpusched_job *job)
{
	if (job->self.ranks > GPUSCHED_MAX_RANKS)
		return fail(EINVAL, "a job has at most %d ranks, not %u", GPUSCHED_MAX_RANKS,
			    job->self.ranks);
	if (job->self.rank >= job->self.ranks)
		return fail(EINVAL, "there is no rank %u among %u addresses", job->self.rank,
			    job->self.ranks);
	job->members = calloc(job->self.ranks, sizeof(*job->members));
	job->host_of = calloc(job->self.ranks, sizeof(*job->host_of));
	return job->members && job->host_of ? 0 : fail(ENOMEM, "no memory for the job's ranks");
}

static int listen_on(struct gpusched_job *job, int which, struct address *address)
{
	job->sockets[which] = socket_listen(address);
	if (job->sockets[which] >= 0)
		return 0;
	return fail(-job->sockets[which], "rank %u cannot listen on %s: %s", job->self.rank,
		    address_name(address).text, strerror(-job->sockets[which]));
}

static int open_sockets(struct gpusched_job *job, const char *host)
{
	struct member *me = &job->members[job->self.rank];
	int error = name_host(host, me);

	me->local = (struct address){ .size = sizeof(sa_family_t), .local.sun_family = AF_UNIX };
	if (!error)
		error = listen_on(job, LOCAL_SOCKET, &me->local);
	if (!error && me->given.size)
		error = listen_on(job, GIVEN_SOCKET, &me->given);
	return error;
}

static bool is_sound(const struct member *member)
{
	const struct address *given = &member->given;

	return !member->host[sizeof(member->host) - 1] && member->local.any.sa_family == AF_UNIX &&
	       member->local.size <= sizeof(member->local.local) &&
	       !member->local.local.sun_path[0] && given->size <= sizeof(given->local) &&
	       !given->local.sun_path[sizeof(given->local.sun_path) - 1];
}

static int record_member(struct gpusched_job *job, unsigned int rank, const struct member *member)
{
	if (!is_sound(member))
		return fail(EPROTO, "rank %u gave an address that is out of bounds", rank);
	job->members[rank] = *member;
	return 0;
}

static int read_list(struct gpusched_job *job, const char *list)
{
	struct address_text entry;
	const char *cursor = list;
	int status;

	while ((status = address_list_next(&cursor, &entry)) > 0)
		job->self.ranks++;
	if (status)
		return fail(-status, "the address of rank %u: %s", job->self.ranks,
			    gpusched_last_error());
	status = allocate_members(job);

	for (unsigned int rank = 0; !status && address_list_next(&list, &entry) > 0; rank++) {
		status = address_resolve(&entry, &job->members[rank].given);
		if (status)
			return fail(-status, "the address of rank %u: %s", rank,
				    gpusched_last_error());
	}
	return status;
}

/* Ranks meet in rising order, so each waits for the lowest that is missing, and names it. */
static int meet(struct gpusched_job *job, unsigned int rank, uint64_t deadline)
{
	int socket = job_connect(job, rank, &joining, deadline), error;
	struct member member;

	if (socket < 0)
		return socket;
	error = socket_write(socket, &job->members[job->self.rank], sizeof(member), -1, deadline);
	if (!error)
		error = socket_read(socket, &member, sizeof(member), NULL, deadline);
	close(socket);
	if (error)
		return job_blame(job, rank, &joining, error);
	member.given = job->members[rank].given;
	return record_member(job, rank, &member);
}

static int join_by_list(struct gpusched_job *job, const struct gpusched_job_options *settings)
{
	uint64_t deadline = job_deadline(job);
	int error;

	job->self.rank = settings->rank;
	compute_digest(settings->secret, strlen(settings->secret), job->self.key);
	error = read_list(job, settings->addresses);
	if (!error)
		error = open_sockets(job, settings->host);
	if (!error)
		error = listener_start(&job->self, job->sockets, &job->listener);
	for (unsigned int rank = 0; !error && rank < job->self.ranks; rank++)
		if (rank != job->self.rank)
			error = meet(job, rank, deadline);
	return error;
}

static int gather_members(struct gpusched_job *job)
{
	struct introduction mine = { .member = job->members[job->self.rank] };
	struct introduction *all = calloc(job->self.ranks, sizeof(*all));
	int error;

	if (!all)
		return fail(ENOMEM, "no memory for the job's ranks");
	error = fill_random(mine.key, sizeof(mine.key));
	if (!error)
		error = launcher_gather(job->launcher, &mine, sizeof(mine), all, job->timeout_ms);
	for (unsigned int rank = 0; !error && rank < job->self.ranks; rank++)
		error = record_member(job, rank, &all[rank].member);
	memcpy(job->self.key, all[0].key, sizeof(job->self.key));
	free(all);
	return error;
}

static int join_by_launcher(struct gpusched_job *job, const struct gpusched_job_options *settings)
{
	int error;

	job->self.ranks = 1;
	error = launcher_open(&job->launcher, &job->self.rank, &job->self.ranks);
	if (!error)
		error = allocate_members(job);
	if (error || job->self.ranks == 1)
		return error;
	if (settings->interface)
		error = address_of_interface(settings->interface,
					     &job->members[job->self.rank].given);
	if (!error)
		error = open_sockets(job, settings->host);
	if (!error)
		error = gather_members(job);
	return error ? error : listener_start(&job->self, job->sockets, &job->listener);
}

static int compare_hosts(const void *a, const void *b, void *members)
{
	const struct member *all = members;

	return strcmp(all[*(const unsigned int *)a].host, all[*(const unsigned int *)b].host);
}

static int number_hosts(struct gpusched_job *job)
{
	unsigned int order[GPUSCHED_MAX_RANKS], ranks = job->self.ranks;

	for (unsigned int rank = 0; rank < ranks; rank++)
		order[rank] = rank;
	qsort_r(order, ranks, sizeof(*order), compare_hosts, job->members);
	for (unsigned int i = 0; i < ranks; i++) {
		if (!i || compare_hosts(&order[i - 1], &order[i], job->members))
			job->hosts++;
		job->host_of[order[i]] = job->hosts - 1;
	}

	if (ranks == 1 || (job->hosts == 1 && !job->fabric_only))
		return 0;
	for (unsigned int rank = 0; rank < ranks; rank++)
		if (!address_is_ip(&job->members[rank].given))
			return fail(
				EINVAL,
				"the job needs the network, but rank %u has no address on it: set GPUSCHED_INTERFACE, or list it as HOST:PORT",
				rank);
	return 0;
}

static int join(struct gpusched_job *job, const struct gpusched_job_options *settings)
{
	int error;

	job->timeout_ms = settings->timeout_ms;
	job->fabric_only = settings->flags & GPUSCHED_JOB_FABRIC_ONLY;
	if (settings->provider && strlen(settings->provider) >= sizeof(job->provider))
		return fail(EINVAL, "the provider's name is longer than %zu bytes",
			    sizeof(job->provider) - 1);
	if (settings->provider)
		snprintf(job->provider, sizeof(job->provider), "%s", settings->provider);

	error = settings->addresses ? join_by_list(job, settings) : join_by_launcher(job, settings);
	if (!error)
		error = number_hosts(job);
	return error ? error : gpusched_domain_open(job, &job->default_domain);
}

int gpusched_job_join(const struct gpusched_job_options *options, struct gpusched_job **job)
{
	struct gpusched_job_options settings;
	struct gpusched_job *new;
	int error = job_settings(options, &settings);

	if (error)
		return error;
	new = malloc(sizeof(*new));
	if (!new)
		return fail(ENOMEM, "no memory for a job");
	*new = (struct gpusched_job){ .sockets = { -1, -1 }, .lock = PTHREAD_MUTEX_INITIALIZER };
	error = join(new, &settings);
	if (error)
		gpusched_job_leave(new);
	else
		*job = new;
	return error;
}

void gpusched_job_leave(struct gpusched_job *job)
{
	if (!job)
		return;
	while (job->domains)
		gpusched_domain_close(job->domains);
	listener_stop(job->listener);
	if (job->sockets[GIVEN_SOCKET] >= 0 && !address_is_ip(&job->members[job->self.rank].given))
		unlink(job->members[job->self.rank].given.local.sun_path);
	for (int i = 0; i < LISTENING_SOCKETS; i++)
		close_descriptor(&job->sockets[i]);
	launcher_close(job->launcher);
	explicit_bzero(job->self.key, sizeof(job->self.key));
	free(job->members);
	free(job->host_of);
	free(job);
}

unsigned int gpusched_job_rank(const struct gpusched_job *job)
{
	return job->self.rank;
}

unsigned int gpusched_job_ranks(const struct gpusched_job *job)
{
	return job->self.ranks;
}

unsigned int gpusched_job_hosts(const struct gpusched_job *job)
{
	return job->hosts;
}

int gpusched_job_host_of(const struct gpusched_job *job, unsigned int rank)
{
	if (rank >= job->self.ranks)
		return fail(EINVAL, "there is no rank %u in a job of %u", rank, job->self.ranks);
	return job->host_of[rank];
}
