// SPDX-License-Identifier: GPL-2.0
#include "runtime/testbed.h"

#include <dlfcn.h>
#include <errno.h>
#include <gpusched/arbiter.h>
#include <gpusched/discovery.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "device/cuda_driver.h"
#include "runtime/work.h"

#define CARDS 2

bool load_simulator(void)
{
	char folder[PATH_MAX], path[PATH_MAX + 16];

	snprintf(folder, sizeof(folder), "%s/tests/cudasim", getenv("BUILD") ?: "build");
	snprintf(path, sizeof(path), "%s/libcuda.so.1", folder);
	setenv("CUDASIM_CARDS", "2", 1);
	setenv("CUDASIM_MEMORY_MIB", "512", 0);
	setenv("CUDASIM_DIRECTORY", getenv("TMPDIR") ?: "/tmp", 1);
	setenv("LD_LIBRARY_PATH", folder, 1); /* for the programs that a test starts */
	return dlopen(path, RTLD_NOW);
}

const char *testbed_register_cards(struct testbed *bed)
{
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
	struct gpusched_arbiter *arbiter;
	int count = CARDS;
	uint32_t id;

	if (bed->hardware == ON_SIMULATOR && !load_simulator())
		return "the simulated CUDA driver is not built";
	for (int i = 0; i < CARDS; i++)
		gpusched_virtual_card(i, &cards[i]);
	if (bed->hardware != ON_CPU)
		count = gpusched_discover(0, cards, ARRAY_SIZE(cards));
	must(count);
	if (!count)
		return "no CUDA driver, or no card";
	bed->card_count = min_size(count, CARDS);
	bed->card_memory = cards[0].memory;
	must(gpusched_arbiter_open(NULL, 0, &arbiter));
	for (size_t i = 0; i < bed->card_count; i++)
		must(gpusched_card_add(arbiter, &cards[i], &id));
	gpusched_arbiter_close(arbiter);
	return NULL;
}

const char *testbed_start(struct testbed *bed, enum hardware hardware)
{
	const char *obstacle;

	*bed = (struct testbed){ .hardware = hardware };
	must(test_broker_start(&bed->broker, 0));
	obstacle = testbed_register_cards(bed);
	if (obstacle)
		testbed_stop(bed);
	return obstacle;
}

void testbed_stop(struct testbed *bed)
{
	testbed_close(bed);
	test_broker_stop(&bed->broker);
}

void testbed_claim(struct testbed *bed, struct gpusched_claim_options claim)
{
	claim.size = sizeof(claim);
	must(gpusched_claim_acquire(&claim, gpusched_deadline_after(PATIENCE_SECONDS),
				    &bed->claim));
}

int testbed_try_runtime(struct testbed *bed, struct gpusched_runtime_options options)
{
	int err;

	options.size = sizeof(options);
	options.backend = bed->hardware == ON_CPU ? GPUSCHED_BACKEND_CPU : GPUSCHED_BACKEND_CUDA;
	err = gpusched_runtime_open(bed->claim, &options, &bed->runtime);
	if (!err)
		bed->stream = gpusched_runtime_stream(bed->runtime, 0);
	return err;
}

void testbed_open(struct testbed *bed, struct gpusched_claim_options claim,
		  struct gpusched_runtime_options options)
{
	testbed_claim(bed, claim);
	must(testbed_try_runtime(bed, options));
}

void testbed_close(struct testbed *bed)
{
	gpusched_runtime_close(bed->runtime);
	gpusched_claim_release(bed->claim);
	bed->runtime = NULL;
	bed->claim = NULL;
}

struct gpusched_claim *submit_urgent(uint32_t card)
{
	const struct gpusched_claim_options options = {
		.size = sizeof(options),
		.priority = GPUSCHED_URGENT,
		.candidates = &card,
		.candidate_count = card != GPUSCHED_NO_CARD,
	};
	struct gpusched_claim *claim;

	must(gpusched_claim_submit(&options, &claim));
	return claim;
}

void await_yield_request(struct testbed *bed)
{
	uint64_t deadline = gpusched_deadline_after(PATIENCE_SECONDS);

	while (!gpusched_claim_should_yield(bed->claim)) {
		must(monotonic_ns() < deadline ? 0 : -ETIMEDOUT);
		usleep(1000);
	}
}

struct gpusched_memory_stats stats_of(struct gpusched_stream *stream,
				      enum gpusched_memory_kind kind)
{
	struct gpusched_memory_stats stats = { .size = sizeof(stats) };

	must(gpusched_memory_get_stats(stream, kind, &stats));
	return stats;
}

void *memory_of(struct gpusched_stream *stream, enum gpusched_memory_kind kind, size_t size)
{
	void *address;

	must(gpusched_memory_alloc(stream, kind, size, &address));
	return address;
}

size_t driver_free_bytes(struct gpusched_stream *stream)
{
	size_t free_bytes = 0, total;

	must(runtime_enter(stream));
	must(CUDA_CALL(cuMemGetInfo, &free_bytes, &total));
	runtime_leave(stream);
	return free_bytes;
}

bool error_says(const char *text)
{
	if (strstr(gpusched_last_error(), text))
		return true;
	fprintf(stderr, "# \"%s\" is not in: %s\n", text, gpusched_last_error());
	return false;
}

static uint64_t pattern_word(size_t offset, unsigned int seed)
{
	return (offset + 1 + ((uint64_t)seed << 40)) * 0x9e3779b97f4a7c15ULL ^ seed;
}

void fill_pattern(void *bytes, size_t size, unsigned int seed)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
		uint64_t word = pattern_word(i, seed);

		memcpy((char *)bytes + i, &word, min_size(sizeof(word), size - i));
	}
}

bool has_pattern(const void *bytes, size_t size, unsigned int seed)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
		uint64_t word = pattern_word(i, seed);

		if (memcmp((const char *)bytes + i, &word, min_size(sizeof(word), size - i)) != 0)
			return false;
	}
	return true;
}

struct gpusched_buffer *pattern_buffer(struct gpusched_stream *stream, size_t size,
				       unsigned int seed)
{
	void *bytes = allocate(size);
	struct gpusched_buffer *buffer;

	fill_pattern(bytes, size, seed);
	buffer = buffer_from(stream, bytes, size);
	release(bytes, size);
	return buffer;
}

bool buffer_has_pattern(struct gpusched_stream *stream, struct gpusched_buffer *buffer,
			unsigned int seed)
{
	size_t size = gpusched_buffer_size(buffer);
	void *bytes = allocate(size);
	bool same;

	must(gpusched_buffer_read(stream, buffer, 0, bytes, size));
	same = has_pattern(bytes, size, seed);
	release(bytes, size);
	return same;
}
