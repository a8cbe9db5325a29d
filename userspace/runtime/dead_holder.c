// SPDX-License-Identifier: MIT
/*
 * The driver frees a dead process's memory only when its descriptors are closed,
 * and a forked child keeps them open. Neither CUDA nor NVML knows that child, so
 * we look for it in /proc.
 */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "runtime/state.h"

#define POLL_NS 5000000
/* What contexts and a display may take of a card that counts as empty. */
#define SLACK_FRACTION 8
#define MAX_SLACK (4 * GIB)
#define DRIVER_FILE "/nvidia"
#define MAX_NAMED 4
/* PF_FORKNOEXEC, in the ninth field of /proc/PID/stat. */
#define FORKED_WITHOUT_EXEC 0x40
#define FIELDS_FROM_NAME_TO_FLAGS 7

struct suspects {
	unsigned int count;
	char text[MAX_NAMED * 64];
};

/*
 * Whether the process has one of the driver's files open, whose paths start with
 * @prefix. If that is empty, the first such file sets it.
 */
static bool has_driver_open(const char *pid, char prefix[PATH_MAX])
{
	char path[PATH_MAX];
	const struct dirent *entry;
	bool found = false;
	DIR *files;

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);
	files = opendir(path);
	if (!files)
		return false;
	while (!found && (entry = readdir(files))) {
		ssize_t length = readlinkat(dirfd(files), entry->d_name, path, sizeof(path) - 1);
		char *name;

		path[length > 0 ? length : 0] = '\0';
		name = strrchr(path, '/');
		if (!name || strncmp(name, DRIVER_FILE, strlen(DRIVER_FILE)) != 0)
			continue;
		name[strlen(DRIVER_FILE)] = '\0';
		if (!prefix[0])
			memcpy(prefix, path, strlen(path) + 1);
		found = !strcmp(prefix, path);
	}
	closedir(files);
	return found;
}

/* Leaves @line alone if the process is gone. */
static void read_stat(const char *pid, char *line, size_t size)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%s/stat", pid);
	file = fopen(path, "re");
	if (!file)
		return;
	line[fread(line, 1, size - 1, file)] = '\0';
	fclose(file);
}

/* Adds the process to @suspects[1] if it was forked without exec, else to @suspects[0]. */
static void add_suspect(const char *pid, struct suspects suspects[2])
{
	char line[512] = "", *name, *name_end, *field;
	struct suspects *list;
	size_t used;

	read_stat(pid, line, sizeof(line));
	name = strchr(line, '(');
	field = name_end = strrchr(line, ')');
	for (int i = 0; field && i < FIELDS_FROM_NAME_TO_FLAGS; i++)
		field = strchr(field + 1, ' ');
	if (!name || !field)
		return;
	list = &suspects[!!(strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC)];
	if (list->count++ >= MAX_NAMED)
		return;
	*name_end = '\0';
	for (char *letter = name; *letter; letter++)
		if (*letter < ' ' || *letter > '~')
			*letter = '?';
	used = strlen(list->text);
	snprintf(list->text + used, sizeof(list->text) - used, "%spid %.10s %.32s)",
		 used ? ", " : "", pid, name);
}

static void find_suspects(struct suspects suspects[2])
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	char prefix[PATH_MAX] = "";

	if (!processes)
		return;
	has_driver_open("self", prefix);
	while ((entry = readdir(processes))) {
		long pid = strtol(entry->d_name, NULL, 10);

		if (pid > 0 && pid != getpid() && has_driver_open(entry->d_name, prefix))
			add_suspect(entry->d_name, suspects);
	}
	closedir(processes);
}

static int blame(const struct gpusched_runtime *runtime, const struct gpusched_card *granted)
{
	struct suspects suspects[2] = { 0 };
	const struct suspects *list = &suspects[1];
	const char *finding = "forked and still holding the driver's files: ";

	find_suspects(suspects);
	if (!list->count) {
		list = &suspects[0];
		finding = list->count ? "the driver's files are open in "
				      : "no process that this user can see has the driver open";
	}
	return fail(
		EBUSY,
		"the last holder of card %u died, and its memory is not back after %llu ms (%s); %s%s%s",
		granted->id, (unsigned long long)runtime->options.memory_wait_ms,
		gpusched_last_error(), finding, list->text,
		list->count > MAX_NAMED ? " and more" : "");
}

/* Gives -ENOMEM while the memory is missing, which may leave no room even for a context. */
static int try_card(const struct gpusched_card *granted, size_t budget, struct card **card)
{
	size_t free_bytes = 0, total = 0;
	void *previous;
	int err = *card ? 0 : cuda_card_open(granted->uuid_bytes, card);

	if (err)
		return err;
	err = (*card)->ops->bind(*card, &previous);
	if (!err)
		err = (*card)->ops->memory(*card, &free_bytes, &total);
	(*card)->ops->unbind(previous);
	budget = min_size(budget, total - min_size(total / SLACK_FRACTION, MAX_SLACK));
	if (!err && free_bytes < budget)
		return fail(ENOMEM, "%zu of %zu MiB are free", free_bytes / MIB, total / MIB);
	return err;
}

int open_card_after_death(struct gpusched_runtime *runtime, const struct gpusched_card *granted,
			  size_t budget, struct card **card)
{
	uint64_t start = monotonic_ns();
	int err;

	while ((err = try_card(granted, budget, card)) == -ENOMEM && !runtime->cancelled) {
		if ((monotonic_ns() - start) / 1000000 >= runtime->options.memory_wait_ms)
			return blame(runtime, granted);
		nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
	}
	return err;
}
