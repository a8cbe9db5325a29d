/* SPDX-License-Identifier: GPL-2.0 */
/* A private broker with virtual, simulated or real cards, and a runtime on a claim from it. */
#ifndef SELFTESTS_RUNTIME_TESTBED_H
#define SELFTESTS_RUNTIME_TESTBED_H

#include <gpusched/memory.h>
#include "compute/rig.h"
#include "lib/broker.h"

#define PATIENCE_SECONDS 60

enum hardware {
	ON_CPU,
	ON_SIMULATOR,
	ON_GPU
};

struct testbed {
	enum hardware hardware;
	struct test_broker broker;
	size_t card_count; /* two, or one if the host has a single GPU */
	size_t card_memory;
	struct gpusched_claim *claim;
	struct gpusched_runtime *runtime;
	struct gpusched_stream *stream;
};

/* Gives NULL, or why the test must be skipped. */
const char *testbed_start(struct testbed *bed, enum hardware hardware);
/* Its second half, after test_broker_start(). It starts the CUDA driver. */
const char *testbed_register_cards(struct testbed *bed);
void testbed_stop(struct testbed *bed);
/* Makes this process's CUDA driver the simulated one. False if that is not built. */
bool load_simulator(void);

/* These fill in the options' sizes, and the backend. */
void testbed_claim(struct testbed *bed, struct gpusched_claim_options claim);
int testbed_try_runtime(struct testbed *bed, struct gpusched_runtime_options options);
void testbed_open(struct testbed *bed, struct gpusched_claim_options claim,
		  struct gpusched_runtime_options options);
void testbed_close(struct testbed *bed);

/* Queues an urgent claim for that card, or with GPUSCHED_NO_CARD for any. */
struct gpusched_claim *submit_urgent(uint32_t card);
void await_yield_request(struct testbed *bed);

struct gpusched_memory_stats stats_of(struct gpusched_stream *stream,
				      enum gpusched_memory_kind kind);
void *memory_of(struct gpusched_stream *stream, enum gpusched_memory_kind kind, size_t size);
/* What the driver itself says is free on the stream's card. */
size_t driver_free_bytes(struct gpusched_stream *stream);
bool error_says(const char *text);

/* Bytes that depend on the seed and on their place, so that any shift shows. */
void fill_pattern(void *bytes, size_t size, unsigned int seed);
bool has_pattern(const void *bytes, size_t size, unsigned int seed);
struct gpusched_buffer *pattern_buffer(struct gpusched_stream *stream, size_t size,
				       unsigned int seed);
bool buffer_has_pattern(struct gpusched_stream *stream, struct gpusched_buffer *buffer,
			unsigned int seed);

#define HOST(pointer) (&(struct gpusched_place){ .address = (pointer) })
#define RAW(on, pointer) (&(struct gpusched_place){ .stream = (on), .address = (pointer) })
#define BUFFER(on, handle) (&(struct gpusched_place){ .stream = (on), .buffer = (handle) })
#define CLAIM(...) ((struct gpusched_claim_options){ __VA_ARGS__ })
#define OPTIONS(...) ((struct gpusched_runtime_options){ __VA_ARGS__ })

#endif
