/* SPDX-License-Identifier: MIT */
/* Other processes, as /proc shows them. */
#ifndef CTL_PROCESS_H
#define CTL_PROCESS_H

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>

struct process {
	pid_t parent;
	uid_t uid;
	char state; /* as ps prints it */
	char name[64];
};

bool process_read(pid_t pid, struct process *process);

/* Gives the next pid in an open /proc, or 0. */
pid_t process_next(DIR *proc);

#define SUPERVISOR_NAME "gpusched-run"

/* For the supervisor of a `run`, this tells of its command. */
bool process_is_stopped(pid_t pid);

/* A process counts as its own descendant. */
bool process_descends_from(pid_t pid, pid_t ancestor);

/*
 * Signals all the caller's descendants, but for the children that it had when
 * its program began, and theirs. Gives their number.
 */
unsigned int signal_descendants(int signal);

/* Call before the first fork: a shell's "exec" hands its children on to us. */
void spare_present_children(void);

#endif
