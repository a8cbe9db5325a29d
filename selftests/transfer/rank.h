/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One rank of a test job. It runs the scenario that its first argument names,
 * with settings from KEY=VALUE arguments, and reports in one line of JSON.
 */
#ifndef SELFTESTS_TRANSFER_RANK_H
#define SELFTESTS_TRANSFER_RANK_H

#include <gpusched/transfer.h>
#include "common/util.h"

#define POISON 0xee

extern struct gpusched_job *job;
extern unsigned int me, ranks;

const char *setting(const char *key, const char *fallback);
long number(const char *key, long fallback);

/* Adds a member to the report. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reports an error of the library, and exits. @channel may be NULL. */
void must(struct gpusched_channel *channel, int error);
void expectation_failed(const char *file, int line, const char *condition)
	__attribute__((noreturn));
#define expect(condition)                                                                          \
	((condition) ? (void)0 : expectation_failed(__FILE__, __LINE__, #condition))

/* Where the settings victim=, phase= and action= make one rank fail. */
void reach_phase(const char *phase);
bool fails_in(const char *phase);

/* The first senders= ranks send and the last receivers= receive; by default all do both. */
struct gpusched_channel *open_channel(const char *name, struct gpusched_domain *domain);
bool is_sender(unsigned int rank);
bool is_receiver(unsigned int rank);

/* Bytes that depend on their place and on @seed, so that no mix-up goes unseen. */
uint64_t mix(uint64_t a, uint64_t b, uint64_t c, uint64_t d);
void *make_pattern(size_t size, uint64_t seed);
void *make_poison(size_t size);
bool has_pattern(const void *data, size_t size, uint64_t seed);

void run_exchange(void);
void run_barriers(void);
void run_slow_receiver(void);
void run_threads(void);

#endif
