// SPDX-License-Identifier: MIT
/* Finds the host's one arbiter, and carries requests to it. */
#include "claims/arbiter.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include "claims/environment.h"
#include "common/error.h"
#include "common/util.h"

#define MODULE_IN_SYSFS "/sys/class/misc/gpusched"
#define NODE_FLAGS (O_RDWR | O_CLOEXEC | O_NOCTTY)

static int set_address(struct arbiter_address *address, const char *path, bool is_module)
{
	size_t size = strlen(path) + 1;

	if (size > sizeof(address->path))
		return fail(ENAMETOOLONG, "the arbiter's path is longer than %d bytes", PATH_MAX);
	memcpy(address->path, path, size);
	address->is_module = is_module;
	address->on_demand = false;
	return 0;
}

/* What we may not look at counts as there, so that no second arbiter starts beside it. */
static bool exists(const char *path)
{
	return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

int arbiter_locate(struct arbiter_address *address, int *node)
{
	const char *socket = environment_or("GPUSCHED_SOCKET", NULL);

	*node = socket ? -1 : open(GPUSCHED_MODULE_NODE, NODE_FLAGS);
	if (socket)
		return set_address(address, socket, false);
	if (*node >= 0 || (errno != ENOENT && exists(GPUSCHED_MODULE_NODE)))
		return set_address(address, GPUSCHED_MODULE_NODE, true);
	if (exists(GPUSCHED_SYSTEM_SOCKET))
		return set_address(address, GPUSCHED_SYSTEM_SOCKET, false);
	if (access(MODULE_IN_SYSFS, F_OK) == 0)
		return set_address(address, GPUSCHED_MODULE_NODE, true);
	/* Its socket is missing while it starts or restarts, which takes seconds with many cards.
	 */
	if (exists(SYSTEM_FOLDER))
		return set_address(address, GPUSCHED_SYSTEM_SOCKET, false);
	address->is_module = false;
	address->on_demand = true;
	return gpusched_user_socket(geteuid(), address->path, sizeof(address->path));
}

int arbiter_new(const struct arbiter_address *address, int node, struct gpusched_arbiter **result)
{
	struct gpusched_arbiter *arbiter = malloc(sizeof(*arbiter));

	if (!arbiter) {
		close_once(&node);
		return fail(ENOMEM, "out of memory for an arbiter's handle");
	}
	memset(arbiter, 0, offsetof(struct gpusched_arbiter, address));
	set_address(&arbiter->address, address->path, address->is_module);
	arbiter->address.on_demand = address->on_demand;
	arbiter->fd = node;
	arbiter->lifeline = -1;
	arbiter->watcher = -1;
	arbiter->patience = CALL_PATIENCE;
	if (!address->is_module) {
		arbiter->pid = getpid();
		arbiter->uid = geteuid();
		/* Tokens need only differ among one user's processes. */
		if (getrandom(&arbiter->next_token, sizeof(arbiter->next_token), GRND_NONBLOCK) < 0)
			arbiter->next_token = monotonic_ns() << 22 ^ (uint64_t)arbiter->pid << 42;
	}
	*result = arbiter;
	return 0;
}

static int open_node(struct gpusched_arbiter *arbiter)
{
	const char *path = arbiter->address.path;

	arbiter->fd = open(path, NODE_FLAGS);
	if (arbiter->fd >= 0)
		return 0;
	if (errno == EACCES || errno == EPERM)
		return fail(EACCES, "can't open %s: %m; is this user in the group gpusched?", path);
	if (errno == ENOENT)
		return fail(ENODEV, "the module is loaded, but %s is missing; %s", path,
			    "a container must be given that device");
	if (errno == ENODEV || errno == ENXIO)
		return fail(ENODEV, "%s exists, but the module isn't loaded", path);
	return fail(errno, "can't open %s: %m", path);
}

static bool worth_retrying(int error, uint64_t give_up)
{
	if (!link_may_recover(error) || monotonic_ns() >= give_up)
		return false;
	wait_readable(-1, monotonic_ns() + RETRY_INTERVAL);
	return true;
}

int arbiter_connect(struct gpusched_arbiter *arbiter)
{
	uint64_t give_up;
	int error;

	if (arbiter->fd >= 0)
		return 0;
	if (arbiter->address.is_module)
		return open_node(arbiter);
	give_up = monotonic_ns() + arbiter->patience;
	do
		error = link_connect(arbiter);
	while (worth_retrying(error, give_up));
	return error;
}

int arbiter_exchange(struct gpusched_arbiter *arbiter, uint32_t type, const void *request,
		     size_t size, struct message *reply)
{
	uint64_t give_up = monotonic_ns() + arbiter->patience;
	int error;

	do {
		error = arbiter->fd < 0 ? link_connect(arbiter) : 0;
		if (!error)
			error = link_call(arbiter, type, request, size, reply);
	} while (worth_retrying(error, give_up));
	return error;
}

int arbiter_call(struct gpusched_arbiter *arbiter, uint32_t command, void *arguments, size_t size,
		 int *result)
{
	struct message reply;
	int error;

	if (arbiter->address.is_module) {
		error = arbiter_connect(arbiter);
		if (error)
			return error;
		*result = ioctl(arbiter->fd, command, arguments) == 0 ? 0 : -errno;
		if (*result == -ENOTTY)
			return fail(EPROTO, "%s is not gpusched's device", arbiter->address.path);
		return 0;
	}
	error = arbiter_exchange(arbiter, command, arguments, size, &reply);
	if (error)
		return error;
	memcpy(arguments, reply.body, min_size(size, reply.header.length));
	*result = reply.header.result;
	return 0;
}

static int address_of(const char *path, struct arbiter_address *address, int *node)
{
	struct stat status;

	if (!path)
		return arbiter_locate(address, node);
	if (stat(path, &status) != 0)
		return fail(errno == ENOENT ? ENODEV : errno, "no arbiter at %s: %m", path);
	if (!S_ISCHR(status.st_mode) && !S_ISSOCK(status.st_mode))
		return fail(EPROTO, "%s is neither a device nor a socket", path);
	return set_address(address, path, S_ISCHR(status.st_mode));
}

int gpusched_arbiter_open(const char *path, unsigned int flags, struct gpusched_arbiter **result)
{
	struct arbiter_address address = { 0 };
	struct gpusched_arbiter *arbiter;
	int error, node = -1;

	*result = NULL;
	if (flags & ~GPUSCHED_START_BROKER)
		return fail(EINVAL, "unknown arbiter flags %#x", flags);
	error = address_of(path, &address, &node);
	if (!error)
		error = arbiter_new(&address, node, &arbiter);
	if (error)
		return error;
	arbiter->may_start = flags & GPUSCHED_START_BROKER;
	error = arbiter_connect(arbiter);
	if (error)
		gpusched_arbiter_close(arbiter);
	else
		*result = arbiter;
	return error;
}

void gpusched_arbiter_close(struct gpusched_arbiter *arbiter)
{
	if (!arbiter)
		return;
	link_disconnect(arbiter);
	close_once(&arbiter->lifeline);
	free(arbiter->input);
	free(arbiter);
}

bool gpusched_arbiter_is_module(const struct gpusched_arbiter *arbiter)
{
	return arbiter->address.is_module;
}

bool gpusched_arbiter_is_on_demand(const struct gpusched_arbiter *arbiter)
{
	return arbiter->address.on_demand;
}

const char *gpusched_arbiter_path(const struct gpusched_arbiter *arbiter)
{
	return arbiter->address.path;
}
