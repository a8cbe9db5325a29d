// SPDX-License-Identifier: MIT
#include "brokers.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include "parse.h"
#include "snapshot.h"

#define USER_FOLDER_PREFIX "gpusched-"

static bool ask_broker(const char *except, struct broker_report *report)
{
	struct gpusched_arbiter *arbiter;
	struct stat socket, excepted;
	struct snapshot snapshot;

	if (lstat(report->socket, &socket) || !S_ISSOCK(socket.st_mode))
		return false;
	if (except && !stat(except, &excepted) && excepted.st_dev == socket.st_dev &&
	    excepted.st_ino == socket.st_ino)
		return false;
	report->error = gpusched_arbiter_open(report->socket, 0, &arbiter);
	if (report->error)
		return true;
	report->error = snapshot_read(arbiter, &snapshot);
	if (!report->error) {
		report->holders = snapshot_count_claims(&snapshot, GPUSCHED_PHASE_HELD);
		report->waiters = snapshot_count_claims(&snapshot, GPUSCHED_PHASE_WAITING);
	}
	snapshot_free(&snapshot);
	gpusched_arbiter_close(arbiter);
	return true;
}

/* Users' sockets lie two levels below it. */
static DIR *open_runtime_folder(void)
{
	char path[PATH_MAX];

	if (gpusched_user_socket(0, path, sizeof(path)))
		return NULL;
	*strrchr(path, '/') = '\0';
	strrchr(path, '/')[1] = '\0';
	return opendir(path);
}

void visit_brokers(const char *except,
		   void (*visit)(const struct broker_report *report, void *data), void *data)
{
	struct broker_report report = { .socket = GPUSCHED_SYSTEM_SOCKET, .is_system = true };
	DIR *folder;

	if (ask_broker(except, &report))
		visit(&report, data);
	folder = open_runtime_folder();
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		size_t prefix = strlen(USER_FOLDER_PREFIX);
		char socket[PATH_MAX];
		uint64_t uid;

		if (strncmp(entry->d_name, USER_FOLDER_PREFIX, prefix) != 0 ||
		    parse_number(entry->d_name + prefix, 0, UINT32_MAX, &uid) ||
		    gpusched_user_socket((uint32_t)uid, socket, sizeof(socket)))
			continue;
		report = (struct broker_report){ .socket = socket };
		if (ask_broker(except, &report))
			visit(&report, data);
	}
	closedir(folder);
}
