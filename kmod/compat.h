/* SPDX-License-Identifier: GPL-2.0-only */
/* All that differs between kernel versions. docs/ioctls.md has the supported range. */
#ifndef GPUSCHED_COMPAT_H
#define GPUSCHED_COMPAT_H

#include <linux/sched/signal.h>
#include <linux/time_namespace.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "gpusched needs Linux 6.1 or later"
#endif

/* What a pidfd polls for. thread_group_exited() did this until it was removed. */
static inline bool compat_process_exited(struct task_struct *leader)
{
	return !leader || (READ_ONCE(leader->exit_state) && thread_group_empty(leader));
}

/* The caller's CLOCK_MONOTONIC less the host's. Modules can't call timens_ktime_to_host(). */
static inline ktime_t compat_monotonic_offset(void)
{
	struct timespec64 offset = {};

	timens_add_monotonic(&offset);
	return timespec64_to_ktime(offset);
}

#endif
