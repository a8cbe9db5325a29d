/* SPDX-License-Identifier: MIT */
#ifndef TRANSFER_ADDRESS_H
#define TRANSFER_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/un.h>

struct address {
	socklen_t size; /* 0 for none */
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
	};
};

/* An entry of a list, before any name is looked up. */
struct address_text {
	char host[256]; /* or a path */
	uint16_t port;	/* 0 for a path */
};

struct address_name {
	char text[128];
};

static inline bool address_is_ip(const struct address *address)
{
	return address->size && address->any.sa_family != AF_UNIX;
}

/* Reads the entry at @cursor, and moves past it. Gives 1, 0 at the list's end, or -EINVAL. */
int address_list_next(const char **cursor, struct address_text *entry);
int address_resolve(const struct address_text *entry, struct address *address);
/* Takes an interface's name, or a host's name or number. The port is left to the kernel. */
int address_of_interface(const char *interface, struct address *address);

struct address_name address_host(const struct address *address);
struct address_name address_name(const struct address *address);

#endif
