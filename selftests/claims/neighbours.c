// SPDX-License-Identifier: GPL-2.0
#include "neighbours.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

const char *card_file(uint32_t id)
{
	static char name[128];
	struct gpusched_status *status;

	must(!gpusched_status_read(rig.arbiter, &status) && id < status->card_count);
	snprintf(name, sizeof(name), ALL_CARDS_FILE ".%s", status->cards[id]->uuid + sizeof("GPU"));
	gpusched_status_free(status);
	return name;
}

int old_prover_lock(const char *file, int operation)
{
	int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return -errno;
	if (flock(fd, operation | LOCK_NB) == 0)
		return fd;
	close(fd);
	return -EWOULDBLOCK;
}

bool old_prover_can_lock(const char *file, int operation)
{
	int fd = old_prover_lock(file, operation);

	must(fd >= 0 || fd == -EWOULDBLOCK);
	return fd >= 0 && close(fd) == 0;
}

static bool write_file(const char *path, const char *text, unsigned int id)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return false;
	if (text)
		fputs(text, file);
	else
		fprintf(file, "%u %u 1", id, id);
	return fclose(file) == 0;
}

/* An ordinary user needs a user namespace for the others, and keeps their ids in it. */
static bool unshare_pids_and_mounts(void)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWPID | CLONE_NEWNS) == 0)
		return true;
	return unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS) == 0 &&
	       write_file("/proc/self/setgroups", "deny", 0) &&
	       write_file("/proc/self/uid_map", NULL, uid) &&
	       write_file("/proc/self/gid_map", NULL, gid);
}

static bool mount_own_proc(void)
{
	return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
	       mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

static void try_container(const void *unused __attribute__((unused)))
{
	int status = 1;

	if (!unshare_pids_and_mounts())
		_exit(1);
	if (fork() == 0)
		_exit(!mount_own_proc());
	wait(&status);
	_exit(status != 0);
}

bool can_make_containers(void)
{
	return reap(spawn(try_container, NULL)) == 0;
}

void enter_container(void)
{
	int told[2], status;
	pid_t child;
	char none;

	must(unshare_pids_and_mounts() && pipe(told) == 0);
	child = fork();
	must(child >= 0);
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(told[1]);
		must(read(told[0], &none, 1) == 0 && mount_own_proc());
		close(told[0]);
		return;
	}
	tell(parent, child);
	close(told[1]);
	must(waitpid(child, &status, 0) == child);
	_exit(status != 0);
}

bool has_ended(pid_t pid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	bool ended = pidfd < 0 || is_ready(pidfd, POLLIN, 0);

	if (pidfd >= 0)
		close(pidfd);
	return ended;
}
