/* SPDX-License-Identifier: MIT */
/* The processes that compute together, and the hosts that they run on. */
#ifndef GPUSCHED_JOB_H
#define GPUSCHED_JOB_H

#include <gpusched/base.h>

#define GPUSCHED_MAX_RANKS 1024

struct gpusched_job;
/* One lock and one libfabric domain, which the channels opened in it share. */
struct gpusched_domain;

/* Use libfabric even between the ranks of one host, as GPUSCHED_TRANSPORT=fabric does. */
#define GPUSCHED_JOB_FABRIC_ONLY (1u << 0)

/**
 * struct gpusched_job_options - zero takes each field from the environment
 * @size: sizeof this struct
 * @flags: GPUSCHED_JOB_*
 * @addresses: where each rank listens, in rank order, between commas or white
 *             space: HOST:PORT, [IPV6]:PORT, or on one host the absolute path of
 *             a socket. Default $GPUSCHED_ADDRESSES
 * @rank: this process's place in @addresses; $GPUSCHED_RANK if that is NULL
 * @timeout_ms: how long joining may take, and the default for channels. Default
 *              $GPUSCHED_TIMEOUT_MS, else 60,000
 * @secret: with a list of addresses, what members prove that they know: 16 bytes
 *          or more, different for each job. Default $GPUSCHED_SECRET
 * @interface: under PMIx, the address or network interface to listen on. Default
 *             $GPUSCHED_INTERFACE. Without one, a job stays off the network
 * @provider: the libfabric provider, such as "tcp". By default libfabric's
 *            choice, which $FI_PROVIDER narrows
 * @host: a name for this host. Default $GPUSCHED_HOST; without one, ranks share a
 *        host if they share a kernel and a network namespace
 */
struct gpusched_job_options {
	size_t size;
	uint64_t flags;
	const char *addresses;
	uint32_t rank;
	uint32_t timeout_ms;
	const char *secret;
	const char *interface;
	const char *provider;
	const char *host;
};

/**
 * gpusched_job_join() - find the other ranks, and wait for them
 * @options: how, or NULL for the defaults
 * @job: receives the handle
 *
 * It takes a list of addresses if there is one, else PMIx if mpirun or srun
 * started the process, else it makes a job of one rank. It needs no claim, so
 * ranks can agree on their claims first.
 *
 * Return: 0, -EINVAL, -ETIMEDOUT, -EACCES if the secrets differ, -EPROTO,
 * -ELIBACC if PMIx is needed and missing, or an error of bind().
 */
GPUSCHED_API int gpusched_job_join(const struct gpusched_job_options *options,
				   struct gpusched_job **job);

/**
 * gpusched_job_leave() - close a job, with the domains and channels still open in it
 * @job: the job, or NULL; no other thread may be using it
 */
GPUSCHED_API void gpusched_job_leave(struct gpusched_job *job);

/**
 * gpusched_job_rank() - this process's rank, from 0
 * @job: the job
 */
GPUSCHED_API unsigned int gpusched_job_rank(const struct gpusched_job *job);

/**
 * gpusched_job_ranks() - how many ranks the job has
 * @job: the job
 */
GPUSCHED_API unsigned int gpusched_job_ranks(const struct gpusched_job *job);

/**
 * gpusched_job_hosts() - how many hosts the job has
 * @job: the job
 */
GPUSCHED_API unsigned int gpusched_job_hosts(const struct gpusched_job *job);

/**
 * gpusched_job_host_of() - the host that a rank runs on
 * @job: the job
 * @rank: any of its ranks
 *
 * Hosts are numbered from 0 in an order that depends on the hosts alone. So two
 * jobs that each claim their hosts in that order can't deadlock.
 *
 * Return: the host's number, or -EINVAL.
 */
GPUSCHED_API int gpusched_job_host_of(const struct gpusched_job *job, unsigned int rank);

/**
 * gpusched_domain_open() - make a domain, for a thread that wants no contention
 * @job: the job; other ranks take no part in this call
 * @domain: receives the handle
 *
 * Return: 0, -ENOMEM or -EMFILE.
 */
GPUSCHED_API int gpusched_domain_open(struct gpusched_job *job, struct gpusched_domain **domain);

/**
 * gpusched_domain_close() - close a domain, with the channels still open in it
 * @domain: the domain, or NULL; no other thread may be using it
 */
GPUSCHED_API void gpusched_domain_close(struct gpusched_domain *domain);

#endif
