// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer.h"

#define MAX_PEERS 32

struct peer parent;
static pid_t unreaped[MAX_PEERS];
static size_t spawned;

/* Tests of the bare ioctls link no library. */
const char *gpusched_last_error(void) __attribute__((weak));

void give_up(const char *file, int line, const char *what)
{
	fprintf(stderr, "# %s:%d: failed: %s (errno: %m; library: %s)\n", file, line, what,
		gpusched_last_error ? gpusched_last_error() : "none");
	abort();
}

bool nap_before(uint64_t deadline)
{
	usleep(2000);
	return monotonic_ns() < deadline;
}

struct peer spawn(void (*body)(const void *argument), const void *argument)
{
	int ends[2];
	pid_t pid;

	must(spawned < MAX_PEERS && !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
	pid = fork();
	must(pid >= 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		setrlimit(RLIMIT_CORE, &(struct rlimit){});
		close(ends[0]);
		parent = (struct peer){ getppid(), ends[1] };
		spawned = 0;
		body(argument);
		_exit(0);
	}
	close(ends[1]);
	unreaped[spawned++] = pid;
	return (struct peer){ pid, ends[0] };
}

int reap(struct peer peer)
{
	int status;

	must(waitpid(peer.pid, &status, 0) == peer.pid);
	for (size_t i = 0; i < spawned; i++)
		if (unreaped[i] == peer.pid)
			unreaped[i] = unreaped[--spawned];
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void kill_peers(void)
{
	while (spawned) {
		kill(unreaped[0], SIGKILL);
		reap((struct peer){ .pid = unreaped[0] });
	}
}

void tell(struct peer peer, int64_t value)
{
	must(send(peer.line, &value, sizeof(value), MSG_NOSIGNAL) == sizeof(value));
}

int64_t hear(struct peer peer)
{
	int64_t value;
	ssize_t size = TEMP_FAILURE_RETRY(recv(peer.line, &value, sizeof(value), 0));

	if (size <= 0 && parent.line)
		_exit(1);
	must(size == sizeof(value));
	return value;
}

char process_state(pid_t pid)
{
	char text[512], *end;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	file = fopen(text, "re");
	must(file && fgets(text, sizeof(text), file));
	fclose(file);
	end = strrchr(text, ')');
	must(end);
	return end[2];
}

bool is_ready(int fd, short events, uint64_t wait_ns)
{
	struct pollfd watched = { .fd = fd, .events = events };

	must(TEMP_FAILURE_RETRY(poll(&watched, 1, (int)(wait_ns / MILLISECOND))) >= 0);
	return watched.revents & events;
}

void become_user(uid_t user, gid_t extra_group)
{
	must(!setgroups(1, &extra_group) && !setgid(user) && !setuid(user));
	/* A change of user resets both. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_DUMPABLE, 1);
}
