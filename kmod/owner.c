// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ties a claim to its owner's life. A dying process closes its files before the
 * GPU driver has freed its memory, and a forked child may keep them open for
 * ever. So death is taken from the wait queue that a pidfd sleeps on.
 */
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "module.h"

/* Claims whose owner may have died. A wake-up doesn't prove that it has. */
static LIST_HEAD(suspects);
static DEFINE_SPINLOCK(suspects_lock);

static void reap(struct work_struct *work);
static DECLARE_WORK(reap_work, reap);

/* Runs under tasklist_lock, so it can't take the mutex. */
static int owner_changed(wait_queue_entry_t *watch, unsigned int mode, int sync, void *key)
{
	struct claim *claim = container_of(watch, struct claim, watch);
	unsigned long flags;

	spin_lock_irqsave(&suspects_lock, flags);
	list_move_tail(&claim->suspect, &suspects);
	spin_unlock_irqrestore(&suspects_lock, flags);
	queue_work(system_highpri_wq, &reap_work);
	return 0;
}

/* Gives an ended claim that the calling process owns. */
struct claim *gpusched_claim_alloc(void)
{
	struct claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);

	if (!claim)
		return NULL;
	init_waitqueue_head(&claim->changed);
	INIT_LIST_HEAD(&claim->suspect);
	claim->owner = get_pid(task_tgid(current));
	init_waitqueue_func_entry(&claim->watch, owner_changed);
	add_wait_queue(&claim->owner->wait_pidfd, &claim->watch);
	return claim;
}

static void claim_free(struct claim *claim)
{
	lockdep_assert_held(&gpusched_mutex);
	remove_wait_queue(&claim->owner->wait_pidfd, &claim->watch);
	spin_lock_irq(&suspects_lock);
	list_del(&claim->suspect);
	spin_unlock_irq(&suspects_lock);
	put_pid(claim->owner);
	if (claim->orphan)
		module_put(THIS_MODULE);
	kfree(claim);
}

static bool is_dead(struct pid *owner)
{
	bool dead;

	rcu_read_lock();
	dead = compat_process_exited(pid_task(owner, PIDTYPE_TGID));
	rcu_read_unlock();
	return dead;
}

/* True from before an exiting process closes its files. */
static bool is_dying(struct pid *owner)
{
	struct task_struct *leader;
	bool dying;

	rcu_read_lock();
	leader = pid_task(owner, PIDTYPE_TGID);
	dying = !leader || (READ_ONCE(leader->signal->flags) & SIGNAL_GROUP_EXIT) ||
		!atomic_read(&leader->signal->live);
	rcu_read_unlock();
	return dying;
}

/* The last close is a release, unless it is part of a holder's death. */
void gpusched_claim_close(struct claim *claim)
{
	u64 now = gpusched_lock();
	bool dying = claim->core.phase != GPUSCHED_PHASE_ENDED && is_dying(claim->owner);

	if (dying && claim->core.phase == GPUSCHED_PHASE_HELD) {
		claim->orphan = true;
		__module_get(THIS_MODULE);
	} else {
		gs_claim_end(&gpusched_core, &claim->core,
			     dying ? GPUSCHED_WHY_OWNER_DIED : GPUSCHED_WHY_RELEASED, now);
		claim_free(claim);
	}
	gpusched_unlock();
}

static struct claim *pop_suspect(void)
{
	struct claim *claim;

	spin_lock_irq(&suspects_lock);
	claim = list_first_entry_or_null(&suspects, struct claim, suspect);
	if (claim)
		list_del_init(&claim->suspect);
	spin_unlock_irq(&suspects_lock);
	return claim;
}

static void reap(struct work_struct *work)
{
	struct claim *claim;

	do {
		u64 now = gpusched_lock();

		claim = pop_suspect();
		if (claim && is_dead(claim->owner)) {
			gs_claim_end(&gpusched_core, &claim->core, GPUSCHED_WHY_OWNER_DIED, now);
			if (claim->orphan)
				claim_free(claim);
		}
		gpusched_unlock();
		cond_resched();
	} while (claim);
}

/* reap() runs on for a moment after it has dropped the last reference to the module. */
void gpusched_owner_exit(void)
{
	cancel_work_sync(&reap_work);
}
