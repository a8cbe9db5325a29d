// SPDX-License-Identifier: MIT
#include "transfer/handshake.h"

#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <string.h>
#include <sys/random.h>
#include "common/error.h"
#include "transfer/socket.h"

/* Changes with anything that ranks send each other. */
static const char protocol[16] = "gpusched ranks 1";

/* Part of what is signed, so that neither side's proof can be played back as the other's. */
enum signer {
	CALLER = 1,
	LISTENER = 2
};

int fill_random(void *bytes, size_t size)
{
	if (getrandom(bytes, size, 0) != (ssize_t)size)
		return fail(errno, "cannot get random bytes: %m");
	return 0;
}

void compute_digest(const void *bytes, size_t size, unsigned char digest[DIGEST_BYTES])
{
	struct sha256_ctx hash;

	sha256_init(&hash);
	sha256_update(&hash, size, bytes);
	sha256_digest(&hash, DIGEST_BYTES, digest);
}

static struct proof sign(const struct identity *self, uint8_t signer,
			 const struct challenge *challenge, const struct greeting *greeting)
{
	struct hmac_sha256_ctx hmac;
	struct proof proof;

	hmac_sha256_set_key(&hmac, sizeof(self->key), self->key);
	hmac_sha256_update(&hmac, sizeof(signer), &signer);
	hmac_sha256_update(&hmac, sizeof(*challenge), (const uint8_t *)challenge);
	hmac_sha256_update(&hmac, offsetof(struct greeting, proof), (const uint8_t *)greeting);
	hmac_sha256_digest(&hmac, sizeof(proof.digest), proof.digest);
	return proof;
}

static bool proofs_match(struct proof a, struct proof b)
{
	return memeql_sec(a.digest, b.digest, sizeof(a.digest));
}

int handshake_call(int socket, const struct identity *self, unsigned int rank,
		   const struct purpose *purpose, uint64_t deadline)
{
	struct greeting greeting = {
		.from = self->rank, .to = rank, .ranks = self->ranks, .purpose = *purpose
	};
	struct challenge challenge;
	struct proof proof;
	int error = fill_random(greeting.nonce, sizeof(greeting.nonce));

	if (!error)
		error = socket_read(socket, &challenge, sizeof(challenge), NULL, deadline);
	if (error)
		return error;
	if (memcmp(challenge.protocol, protocol, sizeof(protocol)))
		return -EPROTO;

	greeting.proof = sign(self, CALLER, &challenge, &greeting);
	error = socket_write(socket, &greeting, sizeof(greeting), -1, deadline);
	if (!error)
		error = socket_read(socket, &proof, sizeof(proof), NULL, deadline);
	if (error)
		return error;
	return proofs_match(proof, sign(self, LISTENER, &challenge, &greeting)) ? 0 : -EACCES;
}

int handshake_challenge(int socket, struct challenge *challenge)
{
	int error = fill_random(challenge->nonce, sizeof(challenge->nonce));

	memcpy(challenge->protocol, protocol, sizeof(protocol));
	return error ? error : socket_write(socket, challenge, sizeof(*challenge), -1, 0);
}

int handshake_admit(int socket, const struct identity *self, const struct challenge *challenge,
		    const struct greeting *greeting)
{
	bool member = proofs_match(greeting->proof, sign(self, CALLER, challenge, greeting)) &&
		      greeting->ranks == self->ranks && greeting->to == self->rank &&
		      greeting->from > self->rank && greeting->from < self->ranks;
	/* A blank proof lets the caller tell a refusal from a death. */
	struct proof proof = member ? sign(self, LISTENER, challenge, greeting) : (struct proof){};
	int error = socket_write(socket, &proof, sizeof(proof), -1, 0);

	return member ? error : -EACCES;
}
