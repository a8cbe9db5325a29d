// SPDX-License-Identifier: MIT
/*
 * A loop's caller works on it too, so no loop depends on a free worker. Workers
 * spin for a moment after a loop, since a staged copy posts one every 100 us and
 * a futex takes half of that to wake them. Sleepers wake each other in a tree.
 */
#include "device/workers.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "common/error.h"
#include "common/util.h"

#define MAX_LOOPS 32
#define CACHE_LINE 64
#define WAKE_FANOUT 3
/* Both trade idle CPU time for the latency of the next loop. */
#define BUSY_SPIN_NS 30000
#define POLITE_SPIN_NS 500000

struct loop {
	_Alignas(CACHE_LINE) atomic_size_t next;
	_Alignas(CACHE_LINE) atomic_uint helpers; /* a futex; the loop is theirs until it is 0 */
	atomic_bool caller_sleeps;
	_Alignas(CACHE_LINE) atomic_size_t count;
	atomic_uint seats;
	void (*task)(void *context, size_t index);
	void *context;
};

struct workers {
	struct loop loops[MAX_LOOPS];
	_Alignas(CACHE_LINE) atomic_uint posts; /* a futex; moves when there is news */
	atomic_uint open_loops;			/* a bit for each that helpers may join */
	atomic_bool stopping;
	_Alignas(CACHE_LINE) atomic_uint taken_loops;
	atomic_uint spinning;
	atomic_uint sleeping;
	unsigned int count;
	unsigned int started;
	pthread_t threads[MAX_WORKERS];
};

static void futex_wait(atomic_uint *word, unsigned int expected)
{
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, NULL, NULL, 0);
}

static void futex_wake(atomic_uint *word, int count)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

/* One step of a spin that began at @since. False once it is time to sleep. */
static bool keep_spinning(uint64_t since)
{
	uint64_t spent = monotonic_ns() - since;

	if (spent > BUSY_SPIN_NS)
		sched_yield();
#ifdef __x86_64__
	__builtin_ia32_pause();
#endif
	return spent < POLITE_SPIN_NS;
}

static void wake_for(struct workers *workers, const struct loop *loop)
{
	unsigned int coming, seats;

	if (!workers->sleeping)
		return;
	coming = loop->helpers + workers->spinning;
	seats = loop->seats;
	if (coming < seats)
		futex_wake(&workers->posts, (int)min_size(seats - coming, WAKE_FANOUT));
}

static void run_tasks(struct loop *loop)
{
	size_t count = loop->count;

	for (size_t index = loop->next++; index < count; index = loop->next++)
		loop->task(loop->context, index);
}

static bool help_with(struct workers *workers, unsigned int slot)
{
	struct loop *loop = &workers->loops[slot];
	bool joined;

	if (loop->helpers >= loop->seats || loop->next >= loop->count)
		return false;
	/* Checked after sitting down, since the caller closes first and then counts helpers. */
	joined = loop->helpers++ < loop->seats && workers->open_loops & 1U << slot;
	if (joined) {
		workers->spinning--;
		wake_for(workers, loop);
		run_tasks(loop);
		workers->spinning++;
	}
	if (!--loop->helpers && loop->caller_sleeps)
		futex_wake(&loop->helpers, 1);
	return joined;
}

static bool help(struct workers *workers)
{
	for (unsigned int open = workers->open_loops; open; open &= open - 1)
		if (help_with(workers, __builtin_ctz(open)))
			return true;
	return false;
}

/* One who wakes too late for a loop still spins afresh, and so is in time for the next. */
static void await_post(struct workers *workers, unsigned int seen, uint64_t *idle_since)
{
	while (keep_spinning(*idle_since))
		if (workers->posts != seen)
			return;
	workers->spinning--;
	workers->sleeping++;
	futex_wait(&workers->posts, seen);
	workers->sleeping--;
	workers->spinning++;
	*idle_since = monotonic_ns();
}

static void *work(void *argument)
{
	struct workers *workers = argument;
	uint64_t idle_since = 0;

	workers->spinning++;
	for (;;) {
		unsigned int seen = workers->posts;

		if (workers->stopping)
			return NULL;
		if (help(workers))
			idle_since = monotonic_ns();
		else
			await_post(workers, seen, &idle_since);
	}
}

static int take_slot(struct workers *workers)
{
	for (unsigned int taken = workers->taken_loops; ~taken;) {
		int slot = __builtin_ctz(~taken);

		if (atomic_compare_exchange_weak(&workers->taken_loops, &taken, taken | 1U << slot))
			return slot;
	}
	return -1;
}

static void await_helpers(struct loop *loop)
{
	uint64_t since = monotonic_ns();

	while (loop->helpers && keep_spinning(since))
		continue;
	loop->caller_sleeps = true;
	for (unsigned int helpers = loop->helpers; helpers; helpers = loop->helpers)
		futex_wait(&loop->helpers, helpers);
	loop->caller_sleeps = false;
}

void workers_run(struct workers *workers, unsigned int width, size_t count,
		 void (*task)(void *context, size_t index), void *context)
{
	size_t threads = min_size(min_size(width, workers->count), count);
	int slot = threads > 1 ? take_slot(workers) : -1;
	struct loop *loop;

	if (slot < 0) {
		for (size_t index = 0; index < count; index++)
			task(context, index);
		return;
	}
	loop = &workers->loops[slot];
	loop->task = task;
	loop->context = context;
	loop->seats = threads - 1;
	loop->count = count;
	loop->next = 0;
	workers->open_loops |= 1U << slot;
	workers->posts++;
	wake_for(workers, loop);

	run_tasks(loop);

	workers->open_loops &= ~(1U << slot);
	await_helpers(loop);
	workers->taken_loops &= ~(1U << slot);
}

/* A container may see all of its host's cores, and be allowed the time of a few. */
static size_t cores_in_quota(void)
{
	FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
	size_t quota = 0, period = 0;

	if (!file)
		return MAX_WORKERS;
	if (fscanf(file, "%zu %zu", &quota, &period) != 2)
		quota = 0;
	fclose(file);
	return quota && period ? div_round_up(quota, period) : MAX_WORKERS;
}

static unsigned int usable_cores(void)
{
	long cores = sysconf(_SC_NPROCESSORS_ONLN);
	cpu_set_t allowed;

	if (!sched_getaffinity(0, sizeof(allowed), &allowed))
		cores = CPU_COUNT(&allowed);
	return min_size(cores > 0 ? cores : 1, cores_in_quota());
}

/* A signal sent to the process must reach one of the program's own threads. */
static int start_threads(struct workers *workers)
{
	sigset_t blocked, previous;
	int err = 0;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &previous);
	while (!err && workers->started + 1 < workers->count) {
		err = pthread_create(&workers->threads[workers->started], NULL, work, workers);
		if (!err)
			pthread_setname_np(workers->threads[workers->started++], "gpusched");
	}
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return err ? fail(err, "cannot start %u threads: %s", workers->count, strerror(err)) : 0;
}

int workers_start(unsigned int count, struct workers **workers)
{
	struct workers *self = aligned_alloc(CACHE_LINE, sizeof(*self));
	int err;

	if (!self)
		return fail(ENOMEM, "out of host memory");
	memset(self, 0, sizeof(*self));
	self->count = min_size(count ? count : usable_cores(), MAX_WORKERS);
	err = start_threads(self);
	if (err) {
		workers_stop(self);
		return err;
	}
	*workers = self;
	return 0;
}

void workers_stop(struct workers *workers)
{
	if (!workers)
		return;
	workers->stopping = true;
	workers->posts++;
	futex_wake(&workers->posts, INT_MAX);
	for (unsigned int i = 0; i < workers->started; i++)
		pthread_join(workers->threads[i], NULL);
	free(workers);
}

unsigned int workers_count(const struct workers *workers)
{
	return workers->count;
}
