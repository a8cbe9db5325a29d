// SPDX-License-Identifier: MIT
#include "claims/address.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include "claims/checksum.h"

struct address {
	struct sockaddr_un name;
	socklen_t length;
	int directory; /* stands in for a long path's folder, or -1 */
};

static int shorten(struct address *address, const char *path)
{
	const char *slash = strrchr(path, '/');
	char folder[PATH_MAX];
	int length;

	if (!slash || slash - path >= PATH_MAX)
		return -ENAMETOOLONG;
	snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
	address->directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (address->directory < 0)
		return -errno;
	length = snprintf(address->name.sun_path, sizeof(address->name.sun_path),
			  "/proc/self/fd/%d%s", address->directory, slash);
	return length < (int)sizeof(address->name.sun_path) ? 0 : -ENAMETOOLONG;
}

static int resolve(struct address *address, const char *path, enum address_kind kind)
{
	char *name = address->name.sun_path;
	size_t room = sizeof(address->name.sun_path), length = strlen(path);

	*address = (struct address){ { .sun_family = AF_UNIX }, sizeof(address->name), -1 };
	if (kind == ADDRESS_ABSTRACT) {
		address->length = offsetof(struct sockaddr_un, sun_path) + 1 +
				  snprintf(name + 1, room - 1, "gpusched-%016" PRIx64,
					   checksum(path, length));
		return 0;
	}
	if (!length)
		return -ENOENT;
	if (length >= room)
		return shorten(address, path);
	memcpy(name, path, length + 1);
	return 0;
}

static int open_socket(const char *path, enum address_kind kind, bool listening)
{
	struct address address;
	struct sockaddr *name = (struct sockaddr *)&address.name;
	int error = resolve(&address, path, kind);
	int fd = -1;

	if (error)
		goto out;
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0) {
		error = -errno;
		goto out;
	}
	if (listening ? bind(fd, name, address.length) || listen(fd, SOMAXCONN)
		      : connect(fd, name, address.length)) {
		error = -errno;
		close(fd);
	}
out:
	if (address.directory >= 0)
		close(address.directory);
	return error ? error : fd;
}

int address_connect(const char *path, enum address_kind kind)
{
	return open_socket(path, kind, false);
}

int address_listen(const char *path, enum address_kind kind)
{
	return open_socket(path, kind, true);
}

bool peer_is_this_user(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.uid == geteuid();
}
