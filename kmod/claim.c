// SPDX-License-Identifier: GPL-2.0-only
/* A claim as a file: making one, and the calls on it. */
#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "compat.h"
#include "module.h"

static __poll_t claim_poll(struct file *file, poll_table *table)
{
	struct claim *claim = file->private_data;
	__poll_t events = 0;

	poll_wait(file, &claim->changed, table);
	mutex_lock(&gpusched_mutex);
	if (claim->core.phase == GPUSCHED_PHASE_HELD)
		events |= EPOLLIN | EPOLLRDNORM;
	if (claim->core.phase == GPUSCHED_PHASE_ENDED)
		events |= EPOLLHUP;
	if (claim->core.flags & GPUSCHED_STATE_YIELD_ASKED)
		events |= EPOLLPRI;
	mutex_unlock(&gpusched_mutex);
	return events;
}

static int claim_close(struct inode *inode, struct file *file)
{
	gpusched_claim_close(file->private_data);
	return 0;
}

static const struct file_operations claim_fops = {
	.owner = THIS_MODULE,
	.release = claim_close,
	.poll = claim_poll,
	.unlocked_ioctl = gpusched_claim_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.show_fdinfo = gpusched_show_fdinfo,
};

static bool covers_caller(const struct gpusched_permit *permit, void *unused)
{
	if (permit->kind == GPUSCHED_PERMIT_UID)
		return uid_eq(current_euid(), KUIDT_INIT(permit->id));
	return in_egroup_p(KGIDT_INIT(permit->id));
}

static int submit(struct claim *claim, struct gpusched_claim_args *args)
{
	u64 now = gpusched_lock();
	int err = gs_policy_check(&gpusched_core, args->terms.priority, covers_caller, NULL);

	if (err == -EACCES && capable(CAP_SYS_ADMIN))
		err = 0;
	if (!err)
		err = gs_claim_submit(&gpusched_core, &claim->core, &args->terms,
				      __kuid_val(current_euid()), now);
	gs_describe_state(&gpusched_core, &claim->core, &args->state, now);
	gpusched_unlock();
	return err;
}

static struct file *new_claim_file(void)
{
	struct claim *claim = gpusched_claim_alloc();
	struct file *file;

	if (!claim)
		return ERR_PTR(-ENOMEM);
	file = anon_inode_getfile("[gpusched]", &claim_fops, claim, O_RDONLY);
	if (IS_ERR(file))
		gpusched_claim_close(claim);
	return file;
}

int gpusched_do_claim(struct call *call)
{
	struct gpusched_claim_args *args = call->args;
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;
	int err;

	if (fd < 0)
		return fd;
	file = new_claim_file();
	if (IS_ERR(file)) {
		err = PTR_ERR(file);
		goto put_fd;
	}
	err = submit(file->private_data, args);
	args->fd = err ? -1 : fd;
	err = gpusched_reply(call, err);
	if (err)
		goto put_file;
	fd_install(fd, file);
	return 0;

put_file:
	fput(file);
put_fd:
	put_unused_fd(fd);
	return err;
}

/* The caller may be in a time namespace, with a clock of its own. */
static ktime_t host_deadline(u64 deadline_ns)
{
	ktime_t offset = compat_monotonic_offset();

	if (!deadline_ns)
		return 0;
	/* Half of ktime_t is 146 years, and no namespace's offset is larger. */
	return deadline_ns > KTIME_MAX / 2 ? KTIME_MAX : max_t(s64, deadline_ns - offset, 0);
}

/*
 * Called with the lock, which it drops. The claim is looked at last, so that a
 * grant wins over a signal or a time-out.
 */
static int wait_and_unlock(struct call *call, u64 now, u64 deadline_ns,
			   struct gpusched_claim_state *state)
{
	ktime_t deadline = host_deadline(deadline_ns);
	struct claim *claim = call->claim;
	DEFINE_WAIT(sleeper);
	int err;

	while (claim->core.phase == GPUSCHED_PHASE_WAITING && now < deadline &&
	       !signal_pending(current)) {
		gpusched_unlock();
		prepare_to_wait(&claim->changed, &sleeper, TASK_INTERRUPTIBLE);
		if (READ_ONCE(claim->core.phase) == GPUSCHED_PHASE_WAITING)
			schedule_hrtimeout_range(deadline == KTIME_MAX ? NULL : &deadline,
						 current->timer_slack_ns, HRTIMER_MODE_ABS);
		finish_wait(&claim->changed, &sleeper);
		now = gpusched_lock();
	}
	err = gs_claim_outcome(&claim->core);
	gs_describe_state(&gpusched_core, &claim->core, state, now);
	gpusched_unlock();
	if (err == -ETIMEDOUT && now < deadline)
		return -ERESTARTSYS;
	return gpusched_reply(call, err);
}

int gpusched_do_wait(struct call *call)
{
	struct gpusched_wait_args *args = call->args;

	if (args->flags)
		return -EINVAL;
	return wait_and_unlock(call, gpusched_lock(), args->deadline_ns, &args->state);
}

int gpusched_do_yield(struct call *call)
{
	struct gpusched_yield_args *args = call->args;
	u64 now = gpusched_lock();
	int err = gs_claim_yield(&gpusched_core, &call->claim->core, args, now);

	if (!err)
		return wait_and_unlock(call, now, args->deadline_ns, &args->state);
	gs_describe_state(&gpusched_core, &call->claim->core, &args->state, now);
	gpusched_unlock();
	return gpusched_reply(call, err);
}

int gpusched_do_renew(struct call *call)
{
	int err = gs_claim_renew(&gpusched_core, &call->claim->core, gpusched_lock());

	gpusched_unlock();
	return err;
}

int gpusched_do_release(struct call *call)
{
	gs_claim_end(&gpusched_core, &call->claim->core, GPUSCHED_WHY_RELEASED, gpusched_lock());
	gpusched_unlock();
	return 0;
}
