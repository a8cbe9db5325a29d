// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/gpusched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "load.h"
#include "peer.h"

int load_module(void)
{
	const char *path = getenv("MODULE");
	int fd, err;

	must(getenv("GUEST_KERNEL") && path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
	close(fd);
	return err;
}

int unload_module(void)
{
	must(getenv("GUEST_KERNEL"));
	return syscall(SYS_delete_module, "gpusched", O_NONBLOCK) && errno != ENOENT ? -errno : 0;
}

void reload_module(void)
{
	/* This never succeeds if the last test left a claim behind. */
	await(!unload_module());
	must(!load_module());
	must(!chmod(GPUSCHED_DEVICE_PATH, 0666));
}
