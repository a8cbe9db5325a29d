// SPDX-License-Identifier: MIT
/* A launch's blocks, one after another: their shared memory, and their faults. */
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/util.h"
#include "block.h"

struct segment {
	char *start;
	size_t size;
};

/* Lies among the kernels' __shared__ variables. The simulator has no other thread-local data. */
static _Thread_local char shared_landmark;

static pthread_t runner;
static struct sigaction former_action;

void *guarded_alloc(size_t size)
{
	size_t page = getpagesize(), usable = round_up(size, page);
	char *start = mmap(NULL, usable + 2 * page, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED || mprotect(start + page, usable, PROT_READ | PROT_WRITE))
		return NULL;
	return start + page + usable - size;
}

static int find_static_shared(struct dl_phdr_info *object, size_t info_size, void *data)
{
	struct segment *segment = data;
	uintptr_t offset = (uintptr_t)segment->start - (uintptr_t)object->dlpi_tls_data;

	(void)info_size;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type != PT_TLS || offset >= object->dlpi_phdr[i].p_memsz)
			continue;
		*segment = (struct segment){ object->dlpi_tls_data, object->dlpi_phdr[i].p_memsz };
		return 1;
	}
	return 0;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	static char reason[128];

	(void)context;
	if (!pthread_equal(pthread_self(), runner)) {
		/* Not a kernel's fault. It recurs on return, and goes where it would have gone. */
		sigaction(number, &former_action, NULL);
		return;
	}
	if (info->si_code == SI_KERNEL)
		cudasim_trap("it used a misaligned or wild address");
	snprintf(reason, sizeof(reason), "it touched %p, outside its memory", info->si_addr);
	cudasim_trap(reason);
}

static const char *run_blocks(const struct grid *grid)
{
	static char *dynamic_shared;
	const struct cudasim_index *size = &grid->size;
	size_t blocks = (size_t)size->x * size->y * size->z;
	size_t dynamic_size = round_up(grid->shared_bytes, 16);
	struct segment static_shared = { &shared_landmark, 1 };
	const char *failure = NULL;

	if (!dynamic_shared)
		dynamic_shared = guarded_alloc(MAX_SHARED_BYTES);
	if (!dynamic_shared)
		return "the host has no memory for its shared memory";
	dl_iterate_phdr(find_static_shared, &static_shared);
	cudasim_position.grid_size = *size;
	cudasim_position.block_size = grid->block_size;
	cudasim_position.dynamic_shared = dynamic_shared + MAX_SHARED_BYTES - dynamic_size;

	for (size_t i = 0; i < blocks && !failure; i++) {
		size_t number = grid->reversed ? blocks - 1 - i : i;

		cudasim_position.block.x = number % size->x;
		cudasim_position.block.y = number / size->x % size->y;
		cudasim_position.block.z = number / size->x / size->y;
		memset(static_shared.start, POISON, static_shared.size);
		memset(cudasim_position.dynamic_shared, POISON, dynamic_size);
		failure = block_run(grid);
	}
	return failure;
}

bool grid_run(const struct grid *grid)
{
	/* The handler never returns, so the signal must not stay blocked. */
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER };
	const struct cudasim_position *at = &cudasim_position;
	const char *failure;

	runner = pthread_self();
	sigaction(SIGSEGV, &action, &former_action);
	failure = run_blocks(grid);
	sigaction(SIGSEGV, &former_action, NULL);
	if (failure)
		fprintf(stderr, "cudasim: %s stopped in block (%u, %u), thread (%u, %u): %s\n",
			grid->kernel->name, at->block.x, at->block.y, at->thread.x, at->thread.y,
			failure);
	return !failure;
}
