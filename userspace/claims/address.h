/* SPDX-License-Identifier: MIT */
/* A broker's addresses. These calls return a descriptor or -errno, and set no message. */
#ifndef CLAIMS_ADDRESS_H
#define CLAIMS_ADDRESS_H

#include <stdbool.h>

/*
 * A broker started on demand also has an abstract name, made from its path.
 * That one can't be deleted, and is seen from every mount namespace.
 */
enum address_kind {
	ADDRESS_PATH,
	ADDRESS_ABSTRACT,
};

/* Both sockets are close-on-exec and don't block. The path may be longer than sun_path. */
int address_connect(const char *path, enum address_kind kind);
int address_listen(const char *path, enum address_kind kind);

bool peer_is_this_user(int socket);

#endif
