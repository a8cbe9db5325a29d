/* SPDX-License-Identifier: GPL-2.0 */
/* Child processes that take turns with a test, and waiting on conditions. */
#ifndef PEER_H
#define PEER_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/util.h"

#define MILLISECOND 1000000ULL
#define SECOND (1000 * MILLISECOND)

/* Long enough for an emulated guest on a busy host. Only a failing test waits this long. */
#define PATIENCE (60 * SECOND)

_Noreturn void give_up(const char *file, int line, const char *what);
#define must(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))

bool nap_before(uint64_t deadline);
#define await(condition)                                                                           \
	for (uint64_t until = patient_deadline(); !(condition);)                                   \
	(nap_before(until) ? (void)0 : give_up(__FILE__, __LINE__, "await " #condition))

static inline uint64_t patient_deadline(void)
{
	return monotonic_ns() + PATIENCE;
}

struct peer {
	pid_t pid;
	int line; /* a socket to it */
};

/* In a peer: the way back to the test. */
extern struct peer parent;

/* The peer exits with 0 when @body returns, and is killed if the test ends first. */
struct peer spawn(void (*body)(const void *argument), const void *argument);
void kill_peers(void);

void tell(struct peer peer, int64_t value);
/* A peer exits when the other end has gone. */
int64_t hear(struct peer peer);

/* Gives the exit code, or 128 and the signal. */
int reap(struct peer peer);

/* As in /proc/PID/stat: R, S, T, Z and so on. */
char process_state(pid_t pid);
bool is_ready(int fd, short events, uint64_t wait_ns);

/* In a peer of a root test. The user gets one group, of the same number, and @extra_group. */
void become_user(uid_t user, gid_t extra_group);

#endif
