/* SPDX-License-Identifier: MIT */
/* Non-blocking stream sockets with deadlines. These give -errno, and set no message. */
#ifndef TRANSFER_SOCKET_H
#define TRANSFER_SOCKET_H

#include "common/util.h"
#include "transfer/address.h"

#define NS_PER_MS ((uint64_t)1000000)

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ ns / 1000000000, ns % 1000000000 };
}

/* Fills in the port or the abstract name, if @address leaves it to the kernel. */
int socket_listen(struct address *address);
int socket_accept(int listener);
int socket_connect(const struct address *address, uint64_t deadline);

/* @descriptor travels with the bytes, unless it is -1 or NULL. An early end is -ECONNRESET. */
int socket_write(int socket, const void *data, size_t size, int descriptor, uint64_t deadline);
int socket_read(int socket, void *data, size_t size, int *descriptor, uint64_t deadline);

/* Sleeps until @events or @deadline. Gives 0 or -ETIMEDOUT. */
int wait_for_descriptor(int descriptor, short events, uint64_t deadline);

/* Closes it unless it is negative, and makes it so. */
void close_descriptor(int *descriptor);

#endif
