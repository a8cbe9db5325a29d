/* SPDX-License-Identifier: MIT */
/* The process at the other end of a connection. */
#ifndef BROKER_OWNER_H
#define BROKER_OWNER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PID_LEVELS_MAX 33

/* What finds a process again after a restart. It is part of the state file. */
struct identity {
	int32_t pid;		   /* in the broker's namespace; 0 if it can't be seen from there */
	uint32_t uid;		   /* effective, when it connected */
	uint64_t start_time;	   /* in clock ticks since boot; 0 if /proc doesn't tell */
	uint64_t broker_namespace; /* the one that @pid belongs to */
	uint64_t lifeline;	   /* see lifeline.h; or 0 */
	/* As the process says. */
	uint64_t pid_namespace, user_namespace;
	int32_t inner_pid;
	uint32_t reserved;
};

/* A process's ids, from the namespace of /proc down to its own. */
struct pid_chain {
	size_t levels;
	pid_t pids[PID_LEVELS_MAX];
};

/* False if /proc doesn't show the process. */
bool pidfd_chain(int pidfd, struct pid_chain *chain);

/* Only to say why a waiter left: it is true well before the memory of a holder is free. */
bool owner_is_exiting(int pidfd);

/*
 * Checks that @pidfd is of the process that the kernel says has connected, and
 * sets the start time. @level is the broker's place in a chain. 0 or -errno.
 */
int owner_identify(int pidfd, size_t level, struct identity *identity);

/* Returns a pidfd, -ESRCH if that process is gone, or another -errno if there is no telling. */
int owner_find(const struct identity *identity);

/* Signals only a process that its claim's user could signal. */
void owner_signal(int pidfd, const struct identity *identity, int signal);

/* Whether the process that connected @socket had this group. */
bool peer_in_group(int socket, gid_t group);

#endif
