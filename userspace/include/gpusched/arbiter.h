/* SPDX-License-Identifier: MIT */
/*
 * The arbiter, which is the module or a broker: finding it, and changing its
 * cards and rules. A handle serves one thread at a time.
 *
 * Changes need CAP_SYS_ADMIN in the initial namespace, or for a broker its own
 * user or root, and fail with -EPERM otherwise.
 */
#ifndef GPUSCHED_ARBITER_H
#define GPUSCHED_ARBITER_H

#include <gpusched/claim.h>
#include <linux/gpusched.h>

#define GPUSCHED_MODULE_NODE GPUSCHED_DEVICE_PATH
#define GPUSCHED_SYSTEM_SOCKET "/run/gpusched/socket"

/* For gpusched_arbiter_open(): start a broker on demand if the host has no arbiter. */
#define GPUSCHED_START_BROKER 1u

struct gpusched_arbiter;

/**
 * gpusched_arbiter_open() - reach an arbiter
 * @path: a device node or a broker's socket; or NULL for the first that exists of
 *	$GPUSCHED_SOCKET, the module, the system's broker and the user's own
 * @flags: 0 or %GPUSCHED_START_BROKER
 * @arbiter: receives the handle
 *
 * Return: 0; -ENODEV if there is none; -EACCES if the caller may not use it;
 * -ECONNREFUSED if a socket has no broker behind it; -EPROTO if it is no arbiter.
 */
GPUSCHED_API int gpusched_arbiter_open(const char *path, unsigned int flags,
				       struct gpusched_arbiter **arbiter);

/**
 * gpusched_arbiter_close() - free a handle
 * @arbiter: the handle, or NULL
 */
GPUSCHED_API void gpusched_arbiter_close(struct gpusched_arbiter *arbiter);

/**
 * gpusched_arbiter_is_module() - tell the module from a broker
 * @arbiter: the handle
 */
GPUSCHED_API bool gpusched_arbiter_is_module(const struct gpusched_arbiter *arbiter);

/**
 * gpusched_arbiter_is_on_demand() - whether this is the broker that serves one user alone
 * @arbiter: the handle
 */
GPUSCHED_API bool gpusched_arbiter_is_on_demand(const struct gpusched_arbiter *arbiter);

/**
 * gpusched_arbiter_path() - the device node or socket that a handle uses
 * @arbiter: the handle
 */
GPUSCHED_API const char *gpusched_arbiter_path(const struct gpusched_arbiter *arbiter);

/**
 * gpusched_user_socket() - where a user's broker listens once started on demand
 * @uid: the user
 * @path: receives /tmp/gpusched-UID/socket, with $GPUSCHED_RUNTIME_DIR for /tmp if set
 * @size: room at @path
 *
 * Return: 0 or -ENAMETOOLONG.
 */
GPUSCHED_API int gpusched_user_socket(uint32_t uid, char *path, size_t size);

/**
 * gpusched_card_add() - register a card
 * @arbiter: the handle
 * @card: as discovery gave it; @id and the text of the UUID are not read
 * @id: receives its number, also with -EEXIST; may be NULL
 *
 * Return: 0, -EEXIST if it is registered already, or -ENOSPC.
 */
GPUSCHED_API int gpusched_card_add(struct gpusched_arbiter *arbiter,
				   const struct gpusched_card *card, uint32_t *id);

/**
 * gpusched_card_remove() - unregister a card, and refuse the waiters that needed it
 * @arbiter: the handle
 * @id: its number
 *
 * Return: 0, -ENOENT, or -EBUSY while it is held.
 */
GPUSCHED_API int gpusched_card_remove(struct gpusched_arbiter *arbiter, uint32_t id);

/**
 * gpusched_card_drain() - stop or resume granting a card; its holders keep it
 * @arbiter: the handle
 * @id: its number
 * @drained: true to stop
 *
 * Return: 0 or -ENOENT.
 */
GPUSCHED_API int gpusched_card_drain(struct gpusched_arbiter *arbiter, uint32_t id, bool drained);

/**
 * gpusched_evict() - end a claim's owner: SIGTERM and SIGCONT, then SIGKILL after the grace period
 * @arbiter: the handle
 * @claim_id: the claim; a user may evict their own
 *
 * Return: 0, or -ENOENT if there is no such claim.
 */
GPUSCHED_API int gpusched_evict(struct gpusched_arbiter *arbiter, uint64_t claim_id);

/**
 * gpusched_policy_get() - read the groups, reservations, permits and limits
 * @arbiter: the handle
 * @policy: receives them; the caller sets its @size
 *
 * Return: 0 or -errno.
 */
GPUSCHED_API int gpusched_policy_get(struct gpusched_arbiter *arbiter,
				     struct gpusched_policy_args *policy);

/**
 * gpusched_policy_set() - replace the policy, whole or not at all
 * @arbiter: the handle
 * @policy: the new one, with its @size set; receives its @generation
 *
 * Return: 0, -EINVAL, -ENOENT for an unknown card, or -ESTALE.
 */
GPUSCHED_API int gpusched_policy_set(struct gpusched_arbiter *arbiter,
				     struct gpusched_policy_args *policy);

#endif
