// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for a GPU driver that takes long to free a dead process's memory.
 * Closing a read-only descriptor of /dev/slow_release blocks until the test lets
 * it go on. On a writable one, a read waits for such a close to have begun, and
 * a write lets it end.
 */
#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

static DECLARE_COMPLETION(begun);
static DECLARE_COMPLETION(may_end);

static int slow_release(struct inode *inode, struct file *file)
{
	if (file->f_mode & FMODE_WRITE)
		return 0;
	complete(&begun);
	wait_for_completion_timeout(&may_end, 100 * HZ);
	return 0;
}

static ssize_t await_release(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	return wait_for_completion_interruptible(&begun);
}

static ssize_t end_release(struct file *file, const char __user *data, size_t size, loff_t *offset)
{
	complete(&may_end);
	return size;
}

static const struct file_operations fops = {
	.owner = THIS_MODULE,
	.read = await_release,
	.write = end_release,
	.release = slow_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "slow_release",
	.fops = &fops,
};

module_misc_device(device);

MODULE_DESCRIPTION("A test device whose release is slow");
MODULE_LICENSE("GPL");
