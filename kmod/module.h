/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Locking. One mutex, taken by gpusched_lock(), covers the core and every claim.
 * Nothing touches user memory or charges an allocation while it is held, so no
 * caller can stall the others. owner.c has a spinlock that nests inside it.
 */
#ifndef GPUSCHED_MODULE_H
#define GPUSCHED_MODULE_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include "core/core.h"

/* Its file frees it, unless that closed while the owner was dying: then owner.c does. */
struct claim {
	struct gs_claim core;
	wait_queue_head_t changed;
	struct pid *owner; /* a thread group */
	wait_queue_entry_t watch;
	struct list_head suspect;
	bool orphan;
};

#define to_claim(core_claim) container_of(core_claim, struct claim, core)

/* One ioctl in progress. */
struct call {
	struct claim *claim; /* NULL on the device */
	void *args;	     /* the kernel's copy of the struct */
	void __user *user_args;
	size_t size;
};

/* main.c */
extern struct gs_core gpusched_core;
extern struct mutex gpusched_mutex;
u64 gpusched_lock(void);
void gpusched_unlock(void);

/* ioctl.c */
long gpusched_device_ioctl(struct file *file, unsigned int cmd, unsigned long arg);
long gpusched_claim_ioctl(struct file *file, unsigned int cmd, unsigned long arg);
int gpusched_reply(const struct call *call, int result);

/* claim.c */
int gpusched_do_claim(struct call *call);
int gpusched_do_wait(struct call *call);
int gpusched_do_yield(struct call *call);
int gpusched_do_renew(struct call *call);
int gpusched_do_release(struct call *call);

/* admin.c */
int gpusched_do_add_card(struct call *call);
int gpusched_do_remove_card(struct call *call);
int gpusched_do_drain(struct call *call);
int gpusched_do_resume(struct call *call);
int gpusched_do_evict(struct call *call);
int gpusched_do_get_policy(struct call *call);
int gpusched_do_set_policy(struct call *call);

/* status.c */
int gpusched_do_status(struct call *call);
void gpusched_describe(struct gs_claim *claim, struct gpusched_claim_entry *entry, u64 now);
void gpusched_show_fdinfo(struct seq_file *out, struct file *file);

/* owner.c */
struct claim *gpusched_claim_alloc(void);
void gpusched_claim_close(struct claim *claim);
void gpusched_owner_exit(void);

/* netlink.c */
int gpusched_netlink_init(void);
void gpusched_netlink_exit(void);
void gpusched_publish(const struct gs_event *event);

#endif
