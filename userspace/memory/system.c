// SPDX-License-Identifier: MIT
#include "memory/system.h"

#include <sys/mman.h>
#include "common/error.h"
#include "device/host_pages.h"

static int host_allocate(struct card *card, size_t size, void **address)
{
	(void)card;
	return host_pages_map(size, address);
}

static void host_release(struct card *card, void *address, size_t size)
{
	(void)card;
	host_pages_unmap(address, size);
}

static int locked_allocate(struct card *card, size_t size, void **address)
{
	int err = host_allocate(card, size, address);

	if (err || !mlock(*address, size))
		return err;
	err = fail(ENOMEM, "mlock failed: %m; see ulimit -l");
	host_pages_unmap(*address, size);
	return err;
}

/* The pages are ours and not the driver's, so they outlive a move to another card. */
static int pinned_allocate(struct card *card, size_t size, void **address)
{
	int err = host_pages_map(size, address);

	if (err)
		return err;
	err = card->ops->pin(card, *address, size);
	if (err)
		host_pages_unmap(*address, size);
	return err;
}

static void pinned_release(struct card *card, void *address, size_t size)
{
	card->ops->unpin(card, address);
	host_pages_unmap(address, size);
}

static int device_allocate(struct card *card, size_t size, void **address)
{
	return card->ops->allocate(size, address);
}

static void device_release(struct card *card, void *address, size_t size)
{
	card->ops->release(address, size);
}

const struct system_allocator host_allocator = {
	.name = "host",
	.allocate = host_allocate,
	.release = host_release,
};

const struct system_allocator locked_allocator = {
	.name = "locked",
	.allocate = locked_allocate,
	.release = host_release,
};

const struct system_allocator pinned_allocator = {
	.name = "pinned",
	.allocate = pinned_allocate,
	.release = pinned_release,
};

const struct system_allocator device_allocator = {
	.name = "device",
	.on_card = true,
	.allocate = device_allocate,
	.release = device_release,
};
