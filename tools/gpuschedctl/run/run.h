/* SPDX-License-Identifier: MIT */
/*
 * `gpuschedctl run` is three processes:
 *
 *	wrapper		what the caller started: passes signals down, and the exit status up
 *	 supervisor	owns the claim, serves its cards, and outlives the command's last descendant
 *	  command	in the wrapper's process group, so it has the terminal
 */
#ifndef CTL_RUN_H
#define CTL_RUN_H

#include <gpusched/claim.h>
#include <signal.h>
#include <stdnoreturn.h>

/* As timeout(1) has them. */
#define EXIT_RUN_FAILED 125
#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127

/* From supervisor to wrapper, once the claim is held. Anyone else would ignore it. */
#define SIGNAL_GRANTED SIGURG

struct run {
	struct gpusched_claim_options claim;
	uint32_t candidates[GPUSCHED_CARDS_MAX];
	char name[GPUSCHED_TEXT_SIZE];
	uint64_t deadline;
	int refusal_status;
	int yield_signal;
	char **command;
	sigset_t callers_mask;
};

noreturn void wrap(struct run *run);
noreturn void supervise(const struct run *run, pid_t wrapper);

/* The supervisor drops a message rather than wait for a stalled log with the cards in hand. */
bool stderr_has_room(void);

/* The signals that are passed on to the command, and SIGCHLD. */
void relayed_signals(sigset_t *set);

/* Ends this process as the one with this wait status ended. */
noreturn void exit_like(int status);

#endif
