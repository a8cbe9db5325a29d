/* SPDX-License-Identifier: GPL-2.0 */
/* The broker's protocol without the library. */
#ifndef RAW_CLIENT_H
#define RAW_CLIENT_H

#include <stdbool.h>
#include <sys/types.h>

#include "claims/protocol.h"

/* Gives a blocking socket, or -1. */
int raw_connect(const char *path);

/* These never block, and are true if the whole message went. A negative @passed sends none. */
bool raw_send(int socket, uint32_t type, const void *body, size_t size, int passed);
bool raw_greet(int socket, pid_t pid, uint32_t version);

#endif
