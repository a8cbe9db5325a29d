/* SPDX-License-Identifier: MIT */
#ifndef CLAIMS_ARBITER_H
#define CLAIMS_ARBITER_H

#include <gpusched/status.h>
#include <limits.h>
#include "claims/descriptors.h"
#include "claims/protocol.h"

/* How long a broker that is down is given to come back, and how often it is tried. */
#define CALL_PATIENCE (2 * SECOND)
#define CLAIM_PATIENCE (5 * SECOND)
#define RETRY_INTERVAL (20 * MILLISECOND)

struct arbiter_address {
	bool is_module;
	bool on_demand;
	char path[PATH_MAX];
};

struct gpusched_arbiter {
	int fd;	      /* the device node or the connection; -1 while there is none */
	int lifeline; /* shows a broker that can't see this process that it lives; or -1 */
	int watcher;  /* an epoll descriptor to keep the connection in, or -1 */
	bool may_start;
	bool started;
	bool greeted;
	bool read_exactly; /* leave later messages in the socket, so that it stays readable */
	pid_t pid;
	uid_t uid;
	ino_t inode;
	uint64_t lifeline_number;
	uint64_t next_token;
	uint64_t patience;
	unsigned char *input;
	size_t input_start, input_end, input_capacity;
	struct arbiter_address address;
};

struct message {
	struct message_header header;
	const unsigned char *body; /* unaligned, and valid until the next is received */
};

/* arbiter.c */
/* Opening the module's node is how it is looked for, so *@node gets that descriptor, or -1. */
int arbiter_locate(struct arbiter_address *address, int *node);
/* Makes a handle, which takes over @node. With -1 it is not yet connected. */
int arbiter_new(const struct arbiter_address *address, int node, struct gpusched_arbiter **result);
/* Connects unless it is connected, giving a broker its patience. */
int arbiter_connect(struct gpusched_arbiter *arbiter);
/* The first reply to a request, from a broker that may restart meanwhile. */
int arbiter_exchange(struct gpusched_arbiter *arbiter, uint32_t type, const void *request,
		     size_t size, struct message *reply);
/* A uapi ioctl without pointers, on either arbiter. @result gets its outcome, without a message. */
int arbiter_call(struct gpusched_arbiter *arbiter, uint32_t command, void *arguments, size_t size,
		 int *result);

/* link.c: one connection to a broker. A failure other than -EAGAIN and -EINTR closes it. */
int link_connect(struct gpusched_arbiter *arbiter);
void link_disconnect(struct gpusched_arbiter *arbiter);
int link_receive(struct gpusched_arbiter *arbiter, bool wait, struct message *message);
/* A request and its reply, apart or in one. Any failure closes the connection. */
int link_send(struct gpusched_arbiter *arbiter, uint32_t type, const void *request, size_t size);
int link_await(struct gpusched_arbiter *arbiter, uint32_t type, struct message *reply);
int link_call(struct gpusched_arbiter *arbiter, uint32_t type, const void *request, size_t size,
	      struct message *reply);
/* Whether an error of these calls may pass once a broker has restarted. */
bool link_may_recover(int error);

static inline bool link_has_input(const struct gpusched_arbiter *arbiter)
{
	return arbiter->input_start != arbiter->input_end;
}

/* status.c */
int status_new(size_t card_count, size_t claim_count, struct gpusched_status **result);
int status_read(struct gpusched_arbiter *arbiter, bool with_claims,
		struct gpusched_status **status);

#endif
