/* SPDX-License-Identifier: MIT */
/*
 * A restarted broker can't look up a process outside its pid namespace. So such
 * a client is handed a descriptor that holds a lock on one byte of SOCKET.owners,
 * and the next broker watches that lock until the client reconnects.
 */
#ifndef BROKER_LIFELINE_H
#define BROKER_LIFELINE_H

#include <stdint.h>

enum lifeline_state {
	LIFELINE_UNKNOWN, /* there was none, or its file has been replaced */
	LIFELINE_HELD,
	LIFELINE_DROPPED,
};

/* Returns the descriptor for the client, or -errno. */
int lifeline_make(const char *path, uint64_t *number);
enum lifeline_state lifeline_check(const char *path, uint64_t number);

#endif
