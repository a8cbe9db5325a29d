// SPDX-License-Identifier: MIT
#include "broker/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "claims/descriptors.h"

/* In /proc/PID/stat, counted from the field after the command's name. */
#define STAT_FLAGS 6
#define STAT_START_TIME 19

#define PF_EXITING 4

static bool read_proc(const char *prefix, int number, const char *suffix, char *text, size_t size)
{
	char path[64];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%s%d%s", prefix, number, suffix);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

bool pidfd_chain(int pidfd, struct pid_chain *chain)
{
	char text[1024], *next;

	chain->levels = 0;
	if (!read_proc("self/fdinfo/", pidfd, "", text, sizeof(text)))
		return false;
	/* A kernel without pid namespaces has only the second. */
	next = strstr(text, "\nNSpid:") ?: strstr(text, "\nPid:");
	next = next ? strchr(next, ':') + 1 : NULL;
	while (next && *next == '\t' && chain->levels < PID_LEVELS_MAX)
		chain->pids[chain->levels++] = (pid_t)strtol(next, &next, 10);
	return chain->levels && chain->pids[0] > 0;
}

static bool pidfd_is_dead(int pidfd)
{
	return wait_readable(pidfd, 0) == 0;
}

static int send_signal(int pidfd, int signal)
{
	return syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0) == 0 ? 0 : -errno;
}

static uint64_t stat_field(const struct pid_chain *chain, int index)
{
	char text[1024], *field;

	if (!read_proc("", chain->pids[0], "/stat", text, sizeof(text)))
		return 0;
	field = strrchr(text, ')');
	for (int i = 0; field && i <= index; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

bool owner_is_exiting(int pidfd)
{
	struct pid_chain chain;

	return (pidfd_chain(pidfd, &chain) && (stat_field(&chain, STAT_FLAGS) & PF_EXITING)) ||
	       pidfd_is_dead(pidfd);
}

int owner_identify(int pidfd, size_t level, struct identity *identity)
{
	struct pid_chain chain;

	if (send_signal(pidfd, 0) == -EBADF)
		return -EBADF;
	if (!identity->pid || !pidfd_chain(pidfd, &chain))
		return 0;
	if (level >= chain.levels || chain.pids[level] != identity->pid)
		return -EPERM;
	identity->start_time = stat_field(&chain, STAT_START_TIME);
	return 0;
}

int owner_find(const struct identity *identity)
{
	struct pid_chain chain;
	int pidfd = open_pidfd(identity->pid);
	uint64_t started;
	int error;

	/* These two mean that the number now belongs to a thread. */
	if (pidfd == -EINVAL || pidfd == -ENOENT)
		return -ESRCH;
	if (pidfd < 0)
		return pidfd;
	started = pidfd_chain(pidfd, &chain) ? stat_field(&chain, STAT_START_TIME) : 0;
	if (pidfd_is_dead(pidfd))
		error = -ESRCH;
	else if (!started)
		error = -EACCES;
	else
		error = started == identity->start_time ? 0 : -ESRCH;
	if (!error)
		return pidfd;
	close(pidfd);
	return error;
}

static bool runs_as(int pidfd, uid_t uid)
{
	struct pid_chain chain;
	char text[1024], *next;

	if (!pidfd_chain(pidfd, &chain) ||
	    !read_proc("", chain.pids[0], "/status", text, sizeof(text)))
		return false;
	next = strstr(text, "\nUid:");
	if (!next)
		return false;
	next += strlen("\nUid:");
	for (int i = 0; i < 3; i++) /* real, effective and saved */
		if (strtoul(next, &next, 10) == uid)
			return true;
	return false;
}

void owner_signal(int pidfd, const struct identity *identity, int signal)
{
	if (identity->uid == 0 || identity->uid == geteuid() || runs_as(pidfd, identity->uid))
		send_signal(pidfd, signal);
}

bool peer_in_group(int socket, gid_t group)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	bool found = false;
	gid_t *groups;

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.gid == group)
		return true;
	size = 0;
	getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
	groups = size ? malloc(size) : NULL;
	if (groups && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
		for (size_t i = 0; i < size / sizeof(*groups); i++)
			found |= groups[i] == group;
	free(groups);
	return found;
}
