/* SPDX-License-Identifier: MIT */
#ifndef BENCH_PROVE_TIMING_H
#define BENCH_PROVE_TIMING_H

#include "made_key.h"

/* Ends the program with the library's message after a failure. */
void must(int error);

void print_heading(void);
/* Prints a row for each place that the key can have. A wrong proof ends the program. */
void time_proofs(const struct made_key *made, bool has_target);

#endif
