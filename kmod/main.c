// SPDX-License-Identifier: GPL-2.0-only
/* /dev/gpusched: gives the core a lock, a clock and a way to act. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#include "module.h"

#define LONGEST_SLEEP_NS (3600ULL * NSEC_PER_SEC)

struct gs_core gpusched_core;
DEFINE_MUTEX(gpusched_mutex);

static void tick(struct work_struct *work);
static DECLARE_DELAYED_WORK(tick_work, tick);
static u64 armed_ns = GPUSCHED_NO_DEADLINE;

/* Gives the time, which read under the lock never runs backwards for the core. */
u64 gpusched_lock(void)
{
	mutex_lock(&gpusched_mutex);
	return ktime_get_ns();
}

static void arm_tick(void)
{
	u64 now = ktime_get_ns();
	u64 delay = min(max(gpusched_core.wake_ns, now) - now, LONGEST_SLEEP_NS);

	/* The timer wheel may be an eighth late, so aim early; an early tick arms again. */
	mod_delayed_work(system_highpri_wq, &tick_work, nsecs_to_jiffies(delay - (delay >> 2)) + 1);
	armed_ns = gpusched_core.wake_ns;
}

void gpusched_unlock(void)
{
	if (gpusched_core.wake_ns < armed_ns)
		arm_tick();
	mutex_unlock(&gpusched_mutex);
}

static void tick(struct work_struct *work)
{
	gs_tick(&gpusched_core, gpusched_lock());
	armed_ns = GPUSCHED_NO_DEADLINE;
	gpusched_unlock();
}

static void notify(struct gs_core *core, const struct gs_event *event)
{
	struct claim *claim = event->claim ? to_claim(event->claim) : NULL;

	lockdep_assert_held(&gpusched_mutex);
	if (claim && event->type == GPUSCHED_EVENT_EVICTING) {
		kill_pid(claim->owner, SIGTERM, 1);
		kill_pid(claim->owner, SIGCONT, 1);
	} else if (claim && event->type == GPUSCHED_EVENT_KILLING) {
		kill_pid(claim->owner, SIGKILL, 1);
	} else if (claim) {
		wake_up_interruptible_all(&claim->changed);
	}
	gpusched_publish(event);
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.unlocked_ioctl = gpusched_device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "gpusched",
	.fops = &device_fops,
	.mode = 0660,
};

static int __init gpusched_init(void)
{
	int err;

	gs_init(&gpusched_core, notify);
	err = gpusched_netlink_init();
	if (err)
		return err;
	err = misc_register(&device);
	if (err)
		gpusched_netlink_exit();
	return err;
}

/* Each claim pins the module, so none is left by now. */
static void __exit gpusched_exit(void)
{
	misc_deregister(&device);
	gpusched_netlink_exit();
	gpusched_owner_exit();
	cancel_delayed_work_sync(&tick_work);
}

module_init(gpusched_init);
module_exit(gpusched_exit);

MODULE_DESCRIPTION("Grants GPUs to processes, and takes them back when those die");
MODULE_LICENSE("GPL");
