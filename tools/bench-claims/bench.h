/* SPDX-License-Identifier: MIT */
#ifndef BENCH_CLAIMS_BENCH_H
#define BENCH_CLAIMS_BENCH_H

#include <gpusched/status.h>
#include <sys/types.h>
#include "core/core.h"

/* Where a measurement runs. Each CPU is an index among those that the process may use. */
struct setting {
	const char *name;
	bool is_module;
	pid_t broker;
	int server_cpu; /* for the broker and the echo server; the caller has the first */
};

/* measure.c */
void pin(pid_t pid, int cpu_index);
int cpu_count(void);
/* Sorts @samples. */
double percentile(double *samples, size_t count, double fraction);
void check(int result, const char *what);
pid_t fork_helper(void);
void end_helper(pid_t pid);
void use_card(uint32_t id);
uint32_t card_in_use(void);
struct gpusched_claim *claim_card(uint32_t flags, bool wait);
int lock_baseline_file(void);
void ignore_event(struct gs_core *core, const struct gs_event *event);
void print_row(const char *work, const struct setting *setting, double ours, const char *peer,
	       double theirs, double target);

void bench_uncontended(const struct setting *setting);
void bench_handover(const struct setting *setting);
void bench_long_queue(const struct setting *setting);
void bench_job_mix(void);

#endif
