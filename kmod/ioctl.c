// SPDX-License-Identifier: GPL-2.0-only
/* The table of ioctls, who may make each, and the copying of their structs. */
#include <linux/capability.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "module.h"

#define ON_CLAIM BIT(0)
#define FOR_OWNER BIT(1)
#define FOR_ADMIN BIT(2)

struct operation {
	int (*run)(struct call *call);
	/* No struct has grown yet. When one does, this needs its first size beside it. */
	u32 size;
	u32 flags;
};

#define OPERATION(name, function, struct_size, who)                                                \
	[GPUSCHED_IOC_##name - GPUSCHED_IOC_CLAIM] = { gpusched_do_##function, struct_size, who }

static const struct operation operations[] = {
	OPERATION(CLAIM, claim, sizeof(struct gpusched_claim_args), 0),
	OPERATION(STATUS, status, sizeof(struct gpusched_status_args), 0),
	OPERATION(GET_POLICY, get_policy, sizeof(struct gpusched_policy_args), 0),
	OPERATION(EVICT, evict, sizeof(struct gpusched_target_args), 0),
	OPERATION(SET_POLICY, set_policy, sizeof(struct gpusched_policy_args), FOR_ADMIN),
	OPERATION(ADD_CARD, add_card, sizeof(struct gpusched_card_entry), FOR_ADMIN),
	OPERATION(REMOVE_CARD, remove_card, sizeof(struct gpusched_target_args), FOR_ADMIN),
	OPERATION(DRAIN, drain, sizeof(struct gpusched_target_args), FOR_ADMIN),
	OPERATION(RESUME, resume, sizeof(struct gpusched_target_args), FOR_ADMIN),
	OPERATION(WAIT, wait, sizeof(struct gpusched_wait_args), ON_CLAIM),
	OPERATION(YIELD, yield, sizeof(struct gpusched_yield_args), ON_CLAIM | FOR_OWNER),
	OPERATION(RENEW, renew, 0, ON_CLAIM | FOR_OWNER),
	OPERATION(RELEASE, release, 0, ON_CLAIM | FOR_OWNER),
};

/* Copies the struct back, and gives @result unless that fails. */
int gpusched_reply(const struct call *call, int result)
{
	return copy_to_user(call->user_args, call->args, call->size) ? -EFAULT : result;
}

static int run_with_struct(const struct operation *operation, struct call *call)
{
	struct gpusched_claim_args room; /* for all but the policy */
	u32 size;
	int err;

	if (get_user(size, (u32 __user *)call->user_args))
		return -EFAULT;
	if (size < operation->size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	call->size = operation->size;
	call->args = call->size <= sizeof(room) ? &room : kmalloc(call->size, GFP_KERNEL_ACCOUNT);
	if (!call->args)
		return -ENOMEM;
	err = copy_struct_from_user(call->args, call->size, call->user_args, size);
	if (!err)
		err = operation->run(call);
	if (call->args != &room)
		kfree(call->args);
	return err;
}

static long dispatch(struct claim *claim, unsigned int cmd, unsigned long arg)
{
	struct call call = { .claim = claim, .user_args = (void __user *)arg };
	unsigned int index = cmd - GPUSCHED_IOC_CLAIM;
	const struct operation *operation;

	if (index >= ARRAY_SIZE(operations))
		return -ENOTTY;
	operation = &operations[array_index_nospec(index, ARRAY_SIZE(operations))];
	if (!claim != !(operation->flags & ON_CLAIM))
		return -ENOTTY;
	if ((operation->flags & FOR_OWNER) && claim->owner != task_tgid(current))
		return -EPERM;
	if ((operation->flags & FOR_ADMIN) && !capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (operation->size)
		return run_with_struct(operation, &call);
	return arg ? -EINVAL : operation->run(&call);
}

long gpusched_device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return dispatch(NULL, cmd, arg);
}

long gpusched_claim_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return dispatch(file->private_data, cmd, arg);
}
