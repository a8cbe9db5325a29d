// SPDX-License-Identifier: GPL-2.0
#include "compute/rig.h"

#include <errno.h>
#include <gpusched/discovery.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void must_succeed(int result, const char *call, const char *file, int line)
{
	if (result >= 0)
		return;
	fprintf(stderr, "# %s:%d: %s gave %d; last error: %s\n", file, line, call, result,
		gpusched_last_error());
	_exit(1);
}

size_t tight_budget(const struct rig *rig)
{
	return rig->backend == GPUSCHED_BACKEND_CPU ? 256 * KIB : MIB;
}

unsigned int bounded_log(unsigned int log_size)
{
	const char *limit = getenv("GPUSCHED_TEST_MAX_LOG");

	return limit ? min_size(log_size, strtoul(limit, NULL, 10)) : log_size;
}

void *allocate(size_t size)
{
	void *memory =
		mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(memory == MAP_FAILED ? -errno : 0);
	madvise(memory, size, MADV_HUGEPAGE);
	/* Arrays beyond this are inputs, which several threads fill much sooner. */
	return memset(memory, POISON, min_size(size, 64 * MIB));
}

void release(void *memory, size_t size)
{
	must(munmap(memory, size + 1));
}

struct gpusched_buffer *buffer_from(struct gpusched_stream *stream, const void *bytes, size_t size)
{
	struct gpusched_buffer *buffer;

	must(gpusched_buffer_create(stream, size, &buffer));
	must(gpusched_buffer_write(stream, buffer, 0, bytes, size));
	return buffer;
}

static void *serve(void *context)
{
	struct rig *rig = context;

	while (!rig->closing)
		must(gpusched_broker_dispatch(rig->broker, 10));
	return NULL;
}

static void start_broker(struct rig *rig, const struct gpusched_card *card)
{
	const char *parent = getenv("TMPDIR");
	char socket[sizeof(rig->directory) + 8];
	struct gpusched_broker_options options = {
		.size = sizeof(options),
		.socket = socket,
		.cards = card,
		.card_count = 1,
	};

	snprintf(rig->directory, sizeof(rig->directory), "%s/XXXXXX", parent ? parent : "/tmp");
	must(mkdtemp(rig->directory) ? 0 : -errno);
	snprintf(socket, sizeof(socket), "%s/socket", rig->directory);
	must(gpusched_broker_open(&options, &rig->broker));
	must(setenv("GPUSCHED_SOCKET", socket, 1));
	must(-pthread_create(&rig->server, NULL, serve, rig));
}

static void close_runtime(struct rig *rig)
{
	if (rig->runtime)
		gpusched_runtime_close(rig->runtime);
	gpusched_claim_release(rig->claim);
}

void rig_configure(struct rig *rig, struct rig_settings settings)
{
	struct gpusched_claim_options claim = {
		.size = sizeof(claim),
		.flags = GPUSCHED_IGNORE_LOCK_FILES | GPUSCHED_IGNORE_VISIBLE |
			 (settings.can_yield ? GPUSCHED_CAN_YIELD : 0),
	};
	struct gpusched_runtime_options runtime = {
		.size = sizeof(runtime),
		.backend = rig->backend,
		.devices = settings.devices,
		.cpu_threads = settings.threads,
		.memory_budget = settings.budget,
	};

	close_runtime(rig);
	must(gpusched_claim_acquire(&claim, GPUSCHED_FOREVER, &rig->claim));
	must(gpusched_runtime_open(rig->claim, &runtime, &rig->runtime));
	rig->stream = gpusched_runtime_stream(rig->runtime, 0);
}

const char *rig_open(struct rig *rig, enum gpusched_backend backend)
{
	const char *only = getenv("GPUSCHED_TEST_BACKEND");
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
	bool cuda = backend == GPUSCHED_BACKEND_CUDA;

	if (only && strcmp(only, cuda ? "cuda" : "cpu") != 0)
		return "GPUSCHED_TEST_BACKEND names another back end";
	if (cuda) {
		int count = gpusched_discover(0, cards, ARRAY_SIZE(cards));

		must(count);
		if (!count)
			return "no CUDA driver, or no card";
	} else {
		gpusched_virtual_card(0, cards);
	}
	*rig = (struct rig){ .backend = backend };
	start_broker(rig, cards);
	rig_configure(rig, (struct rig_settings){ 0 });
	return NULL;
}

void rig_close(struct rig *rig)
{
	close_runtime(rig);
	rig->closing = true;
	pthread_join(rig->server, NULL);
	gpusched_broker_close(rig->broker);
	must(rmdir(rig->directory));
}
