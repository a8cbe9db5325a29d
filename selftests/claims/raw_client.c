// SPDX-License-Identifier: GPL-2.0
#include "raw_client.h"

#include <fcntl.h>
#include <unistd.h>

#include "claims/address.h"
#include "claims/descriptors.h"

int raw_connect(const char *path)
{
	int fd = address_connect(path, ADDRESS_PATH);

	return fd >= 0 && fcntl(fd, F_SETFL, 0) == 0 ? fd : -1;
}

bool raw_send(int socket, uint32_t type, const void *body, size_t size, int passed)
{
	struct message_header header = { .type = type, .length = (uint32_t)size };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)body, size } };

	return send_with_fd(socket, parts, 2, passed) == (ssize_t)(sizeof(header) + size);
}

bool raw_greet(int socket, pid_t pid, uint32_t version)
{
	struct hello hello = { .version = version, .pid = pid };
	int pidfd = open_pidfd(pid);
	bool sent = raw_send(socket, MESSAGE_HELLO, &hello, sizeof(hello), pidfd);

	close(pidfd);
	return sent;
}
