// SPDX-License-Identifier: MIT
#include "transfer/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include "common/error.h"

static const char *find_namespace(void)
{
	return secure_getenv("PMIX_NAMESPACE");
}

/* Without this, each process of such a launch would do all the work as a job of one rank. */
static int refuse_other_launchers(void)
{
	static const char *const counts[] = { "PMI_SIZE", "SLURM_STEP_NUM_TASKS" };

	for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++) {
		const char *count = secure_getenv(counts[i]);

		if (count && strtol(count, NULL, 10) > 1)
			return fail(
				ELIBACC,
				"%s shows several ranks, but the launcher serves no PMIx: use srun --mpi=pmix, or set GPUSCHED_ADDRESSES",
				counts[i]);
	}
	return 0;
}

#ifdef HAVE_PMIX

#include <pmix.h>
#include <pthread.h>
#include "transfer/socket.h"
#include "transfer/symbols.h"

/* After a failed fence, what other hosts hold has to be asked for. */
#define FETCH_SECONDS 2

struct launcher {
	pmix_proc_t self;
	uint32_t ranks;
};

/* Guarded by @lock, a leaf but for @fence_lock. PMIx is one connection for the process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int gathers;
static struct {
	DECLARE_SYMBOL(PMIx_Init);
	DECLARE_SYMBOL(PMIx_Finalize);
	DECLARE_SYMBOL(PMIx_Put);
	DECLARE_SYMBOL(PMIx_Commit);
	DECLARE_SYMBOL(PMIx_Fence_nb);
	DECLARE_SYMBOL(PMIx_Get);
	DECLARE_SYMBOL(PMIx_Error_string);
} pmix;

/* Static, since PMIx's thread may end a fence after its waiter has given up. */
static pthread_mutex_t fence_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t fence_ended = PTHREAD_COND_INITIALIZER;
static unsigned int fences_pending;
static pmix_status_t fence_status;

static int load(void)
{
	void *library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL); /* for its plug-ins */

	if (library && FIND_SYMBOL(pmix, library, PMIx_Init) &&
	    FIND_SYMBOL(pmix, library, PMIx_Finalize) && FIND_SYMBOL(pmix, library, PMIx_Put) &&
	    FIND_SYMBOL(pmix, library, PMIx_Commit) && FIND_SYMBOL(pmix, library, PMIx_Fence_nb) &&
	    FIND_SYMBOL(pmix, library, PMIx_Get) && FIND_SYMBOL(pmix, library, PMIx_Error_string))
		return 0;
	return fail(ELIBACC, "a launcher started this process, but PMIx can't be loaded: %s",
		    dlerror());
}

static int pmix_failure(const char *task, pmix_status_t status)
{
	return fail(EIO, "PMIx could not %s: %s", task, pmix.PMIx_Error_string(status));
}

static int count_ranks(struct launcher *launcher)
{
	pmix_proc_t whole_job = launcher->self;
	pmix_status_t status;
	pmix_value_t *value;

	whole_job.rank = PMIX_RANK_WILDCARD;
	status = pmix.PMIx_Get(&whole_job, PMIX_JOB_SIZE, NULL, 0, &value);
	if (status != PMIX_SUCCESS)
		return pmix_failure("give the job's size", status);
	launcher->ranks = value->data.uint32;
	free(value);
	return 0;
}

static int attach(struct launcher *launcher)
{
	pmix_status_t status;
	int error = load();

	if (error)
		return error;
	status = pmix.PMIx_Init(&launcher->self, NULL, 0);
	if (status != PMIX_SUCCESS)
		return pmix_failure("reach the launcher", status);
	error = count_ranks(launcher);
	if (error)
		pmix.PMIx_Finalize(NULL, 0);
	return error;
}

int launcher_open(struct launcher **launcher, uint32_t *rank, uint32_t *ranks)
{
	struct launcher *new;
	int error;

	if (!find_namespace())
		return refuse_other_launchers();
	new = calloc(1, sizeof(*new));
	if (!new)
		return fail(ENOMEM, "no memory for PMIx");
	pthread_mutex_lock(&lock);
	error = attach(new);
	pthread_mutex_unlock(&lock);
	if (error) {
		free(new);
		return error;
	}
	*launcher = new;
	*rank = new->self.rank;
	*ranks = new->ranks;
	return 0;
}

static void end_fence(pmix_status_t status, void *unused)
{
	(void)unused;
	pthread_mutex_lock(&fence_lock);
	fence_status = status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
	fences_pending--;
	pthread_cond_broadcast(&fence_ended);
	pthread_mutex_unlock(&fence_lock);
}

static pmix_status_t fence(uint32_t timeout_ms)
{
	static const pmix_info_t collect = { .key = PMIX_COLLECT_DATA,
					     .value = { .type = PMIX_BOOL, .data.flag = true } };
	struct timespec until = to_timespec(monotonic_ns() + timeout_ms * NS_PER_MS);
	pmix_status_t status;

	pthread_mutex_lock(&fence_lock);
	fences_pending++;
	pthread_mutex_unlock(&fence_lock);
	status = pmix.PMIx_Fence_nb(NULL, 0, &collect, 1, end_fence, NULL);
	if (status != PMIX_SUCCESS)
		end_fence(status, NULL);

	pthread_mutex_lock(&fence_lock);
	while (fences_pending &&
	       !pthread_cond_clockwait(&fence_ended, &fence_lock, CLOCK_MONOTONIC, &until))
		;
	status = fences_pending ? PMIX_ERR_TIMEOUT : fence_status;
	pthread_mutex_unlock(&fence_lock);
	return status;
}

static bool fetch(const struct launcher *launcher, uint32_t rank, const char *key, size_t size,
		  void *bytes)
{
	static const pmix_info_t brief = {
		.key = PMIX_TIMEOUT, .value = { .type = PMIX_INT, .data.integer = FETCH_SECONDS }
	};
	pmix_proc_t process = launcher->self;
	pmix_value_t *value;
	bool found = false;

	process.rank = rank;
	if (pmix.PMIx_Get(&process, key, &brief, 1, &value) != PMIX_SUCCESS)
		return false;
	if (value->type == PMIX_BYTE_OBJECT) {
		found = value->data.bo.size == size;
		if (found)
			memcpy(bytes, value->data.bo.bytes, size);
		free(value->data.bo.bytes);
	}
	free(value);
	return found;
}

static int gather(struct launcher *launcher, const void *mine, size_t size, char *all,
		  uint32_t timeout_ms)
{
	pmix_value_t value = { .type = PMIX_BYTE_OBJECT, .data.bo = { (char *)mine, size } };
	pmix_status_t status;
	pmix_key_t key;

	snprintf(key, sizeof(key), "gpusched.1.%u", gathers++);
	status = pmix.PMIx_Put(PMIX_GLOBAL, key, &value);
	if (status == PMIX_SUCCESS)
		status = pmix.PMIx_Commit();
	if (status != PMIX_SUCCESS)
		return pmix_failure("publish this rank's address", status);

	/* After a failed fence, what is missing shows who did not come. */
	status = fence(timeout_ms);
	for (uint32_t rank = 0; rank < launcher->ranks; rank++)
		if (!fetch(launcher, rank, key, size, all + rank * size))
			return fail(ETIMEDOUT, "rank %u did not join the job within %u ms", rank,
				    timeout_ms);
	return status == PMIX_SUCCESS ? 0 : pmix_failure("gather the ranks", status);
}

int launcher_gather(struct launcher *launcher, const void *mine, size_t size, void *all,
		    uint32_t timeout_ms)
{
	int error;

	pthread_mutex_lock(&lock);
	error = gather(launcher, mine, size, all, timeout_ms);
	pthread_mutex_unlock(&lock);
	return error;
}

void launcher_close(struct launcher *launcher)
{
	if (!launcher)
		return;
	pthread_mutex_lock(&lock);
	pmix.PMIx_Finalize(NULL, 0);
	pthread_mutex_unlock(&lock);
	free(launcher);
}

#else /* HAVE_PMIX */

#pragma GCC diagnostic ignored "-Wunused-parameter"

static int absent(void)
{
	return fail(
		ELIBACC,
		"a launcher started this process, but gpusched was built without PMIx: build it with libpmix-dev, or set GPUSCHED_ADDRESSES");
}

int launcher_open(struct launcher **launcher, uint32_t *rank, uint32_t *ranks)
{
	return find_namespace() ? absent() : refuse_other_launchers();
}

int launcher_gather(struct launcher *launcher, const void *mine, size_t size, void *all,
		    uint32_t timeout_ms)
{
	return absent();
}

void launcher_close(struct launcher *launcher)
{
}

#endif /* HAVE_PMIX */
