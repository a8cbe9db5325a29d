// SPDX-License-Identifier: MIT
/* What the library knows across claims, and what a forked child must forget. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "claims/claim.h"

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpusched_claim *claims;
/* Connecting costs several round trips, so the last claim's connection serves the next. */
static struct gpusched_arbiter *spare;

/* A program that closes descriptors wholesale may have reused the spare's number. */
static bool still_ours(struct gpusched_arbiter *arbiter)
{
	struct stat status;

	if (fstat(arbiter->fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
	    status.st_ino == arbiter->inode)
		return true;
	arbiter->fd = -1;
	arbiter->lifeline = -1;
	return false;
}

static void drop_connection(struct gpusched_arbiter *arbiter)
{
	if (arbiter)
		still_ours(arbiter);
	gpusched_arbiter_close(arbiter);
}

static void lock_registry(void)
{
	pthread_mutex_lock(&registry_lock);
}

static void unlock_registry(void)
{
	pthread_mutex_unlock(&registry_lock);
}

/* A child that kept these would keep its dead parent's locks. */
static void disown_in_child(void)
{
	for (struct gpusched_claim *claim = claims; claim; claim = claim->next) {
		claim->owner = 0;
		claim->thread = 0;
		lock_files_disown(&claim->files);
		if (claim->arbiter) {
			claim->arbiter->pid = 0;
			close_once(&claim->arbiter->lifeline);
		}
	}
	if (spare)
		spare->pid = 0;
	drop_connection(spare);
	spare = NULL;
	unlock_registry();
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(lock_registry, unlock_registry, disown_in_child);
}

void registry_add(struct gpusched_claim *claim)
{
	lock_registry();
	claim->next = claims;
	if (claims)
		claims->previous = claim;
	claims = claim;
	unlock_registry();
}

void registry_remove(struct gpusched_claim *claim)
{
	lock_registry();
	if (claim->previous)
		claim->previous->next = claim->next;
	else
		claims = claim->next;
	if (claim->next)
		claim->next->previous = claim->previous;
	unlock_registry();
}

/* Not a pthread_t or a thread id, which a later thread may be given again. */
uint64_t registry_this_thread(void)
{
	static _Atomic uint64_t threads;
	static _Thread_local uint64_t number;

	if (!number)
		number = ++threads;
	return number;
}

size_t registry_held_by_thread(const struct gpusched_claim *waiter, uint64_t *ids, size_t capacity)
{
	uint64_t thread = registry_this_thread();
	size_t count = 0;

	lock_registry();
	for (const struct gpusched_claim *claim = claims; claim && count < capacity;
	     claim = claim->next)
		if (claim->thread == thread && claim->arbiter &&
		    !(claim->flags & GPUSCHED_NO_LOCK) &&
		    strcmp(claim->arbiter->address.path, waiter->arbiter->address.path) == 0)
			ids[count++] = claim->id;
	unlock_registry();
	return count;
}

static struct gpusched_arbiter *swap_spare(struct gpusched_arbiter *arbiter)
{
	struct gpusched_arbiter *old;

	lock_registry();
	old = spare;
	spare = arbiter;
	unlock_registry();
	return old;
}

struct gpusched_arbiter *registry_take_connection(const struct arbiter_address *address, pid_t pid)
{
	struct gpusched_arbiter *arbiter = swap_spare(NULL);

	if (arbiter && still_ours(arbiter) && arbiter->pid == pid && arbiter->uid == geteuid() &&
	    arbiter->address.on_demand == address->on_demand &&
	    strcmp(arbiter->address.path, address->path) == 0)
		return arbiter;
	gpusched_arbiter_close(arbiter);
	return NULL;
}

void registry_keep_connection(struct gpusched_arbiter *arbiter)
{
	drop_connection(swap_spare(arbiter));
}
