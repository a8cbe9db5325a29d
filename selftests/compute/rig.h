/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A runtime for a test, on a claim from a broker of the test's own.
 *
 * GPUSCHED_TEST_BACKEND=cpu or cuda skips the other back end, and
 * GPUSCHED_TEST_MAX_LOG=N keeps sizes near 2^N or less, for a simulated card.
 */
#ifndef SELFTESTS_COMPUTE_RIG_H
#define SELFTESTS_COMPUTE_RIG_H

#include <gpusched/broker.h>
#include <gpusched/ntt.h>
#include <gpusched/sample.h>
#include <pthread.h>
#include <stdatomic.h>
#include "common/util.h"

#define POISON 0xa5

struct scalar {
	uint64_t limbs[4];
};

struct point {
	uint64_t limbs[GPUSCHED_MAX_POINT_SIZE / 8];
};

struct rig {
	enum gpusched_backend backend;
	struct gpusched_claim *claim;
	struct gpusched_runtime *runtime;
	struct gpusched_stream *stream;

	char directory[80];
	struct gpusched_broker *broker;
	pthread_t server;
	atomic_bool closing;
};

struct rig_settings {
	size_t budget;
	unsigned int threads;
	bool can_yield;
	unsigned int devices;
};

/* Gives NULL, or why the test must be skipped. */
const char *rig_open(struct rig *rig, enum gpusched_backend backend);
/* Replaces the claim and the runtime. */
void rig_configure(struct rig *rig, struct rig_settings settings);
void rig_close(struct rig *rig);

/* Little more than the back end's smallest plan for an MSM. */
size_t tight_budget(const struct rig *rig);

/* @log_size, or GPUSCHED_TEST_MAX_LOG if that is less. */
unsigned int bounded_log(unsigned int log_size);

/* For a test's preparations: a negative result ends the test with the library's message. */
#define must(call) must_succeed(call, #call, __FILE__, __LINE__)
void must_succeed(int result, const char *call, const char *file, int line);

/* Poisoned pages, which the test may protect. */
void *allocate(size_t size);
void release(void *memory, size_t size);

struct gpusched_buffer *buffer_from(struct gpusched_stream *stream, const void *bytes, size_t size);

#endif
