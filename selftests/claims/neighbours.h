/* SPDX-License-Identifier: GPL-2.0 */
/* What claims live beside: bellperson's provers, and containers. */
#ifndef NEIGHBOURS_H
#define NEIGHBOURS_H

#include "conformance/rig.h"

#define ALL_CARDS_FILE "bellman.gpu.lock"
#define PRIORITY_FILE "bellman.priority.lock"
#define EVERY_CARD OPTIONS(.min_cards = GPUSCHED_EVERY_CARD)

/* The name of a card's file, valid until the next call. */
const char *card_file(uint32_t id);

/*
 * Opens a file in the working directory as bellperson does, with O_CREAT and
 * O_TRUNC, and tries to lock it. Gives the descriptor or -errno.
 */
int old_prover_lock(const char *file, int operation);
/* Whether it could; the lock is dropped again. */
bool old_prover_can_lock(const char *file, int operation);

bool can_make_containers(void);

/*
 * In a peer: goes on in a child that is process 1 of new pid and mount namespaces,
 * with a /proc of its own. The test first hears that child's pid, as it sees it.
 */
void enter_container(void);

static inline void restart_broker(void)
{
	must(!test_broker_restart(&rig.broker));
}

/* Whether a process has ended, be it reaped or not. */
bool has_ended(pid_t pid);

#endif
