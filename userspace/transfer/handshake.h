/* SPDX-License-Identifier: MIT */
/*
 * How two ranks prove to each other that they know the job's secret, without
 * sending it. The listener sends a challenge, the caller a greeting, and the
 * listener a proof. Each has a fixed size, so a stranger states no length.
 */
#ifndef TRANSFER_HANDSHAKE_H
#define TRANSFER_HANDSHAKE_H

#include <gpusched/transfer.h>

#define DIGEST_BYTES 32

struct identity {
	unsigned char key[DIGEST_BYTES];
	uint32_t rank;
	uint32_t ranks;
};

/* What a connection is for. All zeros is the job's own, to learn of hosts. */
struct purpose {
	uint32_t is_channel;
	char name[GPUSCHED_MAX_TRANSFER_NAME + 1];
};

struct challenge {
	char protocol[16];
	unsigned char nonce[16];
};

struct proof {
	unsigned char digest[DIGEST_BYTES];
};

struct greeting {
	unsigned char nonce[16];
	uint32_t from, to, ranks;
	struct purpose purpose;
	struct proof proof;
};

int fill_random(void *bytes, size_t size);
void compute_digest(const void *bytes, size_t size, unsigned char digest[DIGEST_BYTES]);

/* These give -errno and set no message: -EACCES for a refusal, -EPROTO for another protocol. */
int handshake_call(int socket, const struct identity *self, unsigned int rank,
		   const struct purpose *purpose, uint64_t deadline);
int handshake_challenge(int socket, struct challenge *challenge);
int handshake_admit(int socket, const struct identity *self, const struct challenge *challenge,
		    const struct greeting *greeting);

#endif
