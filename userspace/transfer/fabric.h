/* SPDX-License-Identifier: MIT */
/*
 * Links between hosts, over libfabric's reliable datagram endpoints, the one
 * kind that every provider has. All calls need the domain's lock, which is what
 * FI_THREAD_DOMAIN asks for.
 */
#ifndef TRANSFER_FABRIC_H
#define TRANSFER_FABRIC_H

#include "transfer/address.h"
#include "transfer/link.h"

/* A domain's. */
struct fabric;
/* A channel's, since closing one is the only sure way to stop its transfers. */
struct endpoint;

/* Messages match only with the random @tag, which only members are told. */
struct endpoint_name {
	uint64_t tag;
	unsigned char address[256];
};

/* @provider may be empty. */
int fabric_open(const struct address *address, const char *provider, struct fabric **fabric);
void fabric_close(struct fabric *fabric);

int endpoint_open(struct fabric *fabric, struct endpoint **endpoint, struct endpoint_name *name);
/* Cancels all transfers. Close the links between this and endpoint_close(). */
void endpoint_stop(struct endpoint *endpoint);
void endpoint_close(struct endpoint *endpoint);

/* Hands completions to the links. Gives whether there were any, or an error. */
int endpoint_progress(struct endpoint *endpoint);
/* Readable when there is work, or -1 if the provider must be polled. */
int endpoint_descriptor(const struct endpoint *endpoint);
bool endpoint_may_sleep(struct endpoint *endpoint);

int fabric_link_open(struct endpoint *endpoint, const struct endpoint_name *peer_name,
		     unsigned int own_rank, unsigned int peer_rank, struct link **link);

#endif
