/* SPDX-License-Identifier: MIT */
/*
 * What the library and a broker say to each other; docs/broker.md describes it.
 * A request's type is the ioctl's number where there is one, and its reply has
 * the same type.
 */
#ifndef CLAIMS_PROTOCOL_H
#define CLAIMS_PROTOCOL_H

#include <linux/gpusched.h>
#include <stdint.h>

/* Of GPUSCHED_SYSTEM_SOCKET. While it exists, no broker is started on demand. */
#define SYSTEM_FOLDER "/run/gpusched"

#define PROTOCOL_VERSION 1
#define REQUEST_BODY_MAX 4080
#define REPLY_BODY_MAX (1u << 28)

enum message_type {
	MESSAGE_HELLO = 0x48555047, /* "GPUH" */
	MESSAGE_LISTEN = 1,
	/* Sent unasked. */
	MESSAGE_CHANGED = 2,
	MESSAGE_EVENT = 3,
	MESSAGE_OVERRUN = 4,
};

struct message_header {
	uint32_t type;
	uint32_t length; /* of the body that follows */
	int32_t result;	 /* in a reply, 0 or -errno; otherwise 0 */
	uint32_t reserved;
};

/* Comes with the sender's pidfd. The reply is a lifeline's number, and a new one's descriptor. */
struct hello {
	uint32_t version;
	/* These only shape the pids and uids in a status. */
	int32_t pid;
	uint64_t pid_namespace, user_namespace; /* inode numbers, or 0 */
	uint64_t lifeline;			/* the one that the sender holds already, or 0 */
};

/* The token may name a claim that this process made on an earlier connection. */
#define CLAIM_RESUME 1u

struct claim_request {
	uint64_t token;
	uint32_t flags;
	uint32_t reserved;
	struct gpusched_claim_terms terms;
};

/* MESSAGE_CHANGED, and each reply about a claim: cut off after the cards that it holds. */
struct claim_report {
	struct gpusched_claim_state state;
	struct gpusched_card_entry cards[GPUSCHED_MAX_CARDS];
};

#endif
