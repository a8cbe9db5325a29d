// SPDX-License-Identifier: MIT
#include "process.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include "common/util.h"

/* Bounds a walk up the tree, which pid reuse could turn into a circle. */
#define DEEPEST_TREE 4096

static pid_t spared[64];
static size_t spared_count;

static int open_process(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool read_stat(int directory, struct process *process)
{
	int file = openat(directory, "stat", O_RDONLY | O_CLOEXEC);
	char line[1024], *name, *name_end;
	struct stat owner;
	ssize_t length;

	if (file < 0)
		return false;
	length = read(file, line, sizeof(line) - 1);
	close(file);
	if (length <= 0 || fstat(directory, &owner))
		return false;
	line[length] = '\0';
	/* The name may hold spaces and brackets of its own. */
	name = strchr(line, '(');
	name_end = strrchr(line, ')');
	if (!name || !name_end || strlen(name_end) < 4)
		return false;
	*name_end = '\0';
	snprintf(process->name, sizeof(process->name), "%s", name + 1);
	process->state = name_end[2];
	process->parent = (pid_t)strtol(name_end + 3, NULL, 10);
	process->uid = owner.st_uid;
	return true;
}

bool process_read(pid_t pid, struct process *process)
{
	int directory = open_process(pid);
	bool found = directory >= 0 && read_stat(directory, process);

	if (directory >= 0)
		close(directory);
	return found;
}

static pid_t first_child(pid_t pid)
{
	char path[64], children[32] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, pid);
	file = fopen(path, "re");
	if (!file)
		return 0;
	children[fread(children, 1, sizeof(children) - 1, file)] = '\0';
	fclose(file);
	return (pid_t)strtol(children, NULL, 10);
}

bool process_is_stopped(pid_t pid)
{
	struct process process;

	if (!process_read(pid, &process))
		return false;
	if (!strcmp(process.name, SUPERVISOR_NAME) && process.state != 'T')
		process_read(first_child(pid), &process);
	return process.state == 'T' || process.state == 't';
}

bool process_descends_from(pid_t pid, pid_t ancestor)
{
	struct process process;

	for (int depth = 0; pid > 0 && depth < DEEPEST_TREE; depth++) {
		if (pid == ancestor)
			return true;
		if (!process_read(pid, &process))
			break;
		pid = process.parent;
	}
	return false;
}

/* Not getpid(): /proc may belong to an outer pid namespace. */
static pid_t own_pid_in_proc(void)
{
	char link[32] = "";

	if (readlink("/proc/self", link, sizeof(link) - 1) < 0)
		return -1;
	return (pid_t)strtol(link, NULL, 10);
}

pid_t process_next(DIR *proc)
{
	for (struct dirent *entry; (entry = readdir(proc));)
		if (entry->d_name[0] > '0' && entry->d_name[0] <= '9')
			return (pid_t)strtol(entry->d_name, NULL, 10);
	return 0;
}

void spare_present_children(void)
{
	pid_t self = own_pid_in_proc();
	struct process process;
	siginfo_t child;
	DIR *proc;

	if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT))
		return;
	proc = opendir("/proc");
	if (!proc)
		return;
	for (pid_t pid; (pid = process_next(proc)) && spared_count < ARRAY_SIZE(spared);)
		if (process_read(pid, &process) && process.parent == self)
			spared[spared_count++] = pid;
	closedir(proc);
}

static bool is_spared(pid_t pid)
{
	for (size_t i = 0; i < spared_count; i++)
		if (process_descends_from(pid, spared[i]))
			return true;
	return false;
}

/* The signal goes through the open folder, so it can't reach a new owner of the pid. */
static bool signal_if_descendant(pid_t pid, pid_t self, int signal)
{
	int directory = open_process(pid);
	struct process process;
	bool ours;

	if (directory < 0)
		return false;
	ours = read_stat(directory, &process) && process_descends_from(process.parent, self) &&
	       !is_spared(pid);
	if (ours)
		syscall(SYS_pidfd_send_signal, directory, signal, NULL, 0);
	close(directory);
	return ours;
}

unsigned int signal_descendants(int signal)
{
	pid_t self = own_pid_in_proc();
	DIR *proc = opendir("/proc");
	unsigned int count = 0;

	if (!proc)
		return 0;
	for (pid_t pid; (pid = process_next(proc));)
		count += signal_if_descendant(pid, self, signal);
	closedir(proc);
	return count;
}
