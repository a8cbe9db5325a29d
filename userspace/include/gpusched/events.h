/* SPDX-License-Identifier: MIT */
/* What happens at an arbiter: over generic netlink from the module, over its socket from a broker.
 */
#ifndef GPUSCHED_EVENTS_H
#define GPUSCHED_EVENTS_H

#include <gpusched/arbiter.h>

struct gpusched_events;

/**
 * gpusched_events_open() - listen from now on
 * @arbiter: says whom to listen to, and may be closed afterwards
 * @events: receives the listener, which serves one thread at a time
 *
 * Return: 0, -ELIBACC if the module is the arbiter and libnl is missing, or another -errno.
 */
GPUSCHED_API int gpusched_events_open(struct gpusched_arbiter *arbiter,
				      struct gpusched_events **events);

/**
 * gpusched_events_read() - take the next event
 * @events: the listener
 * @deadline: when to give up
 * @event: receives it
 *
 * A slow listener delays nobody: it loses events, and is told so.
 *
 * Return: 0; -EAGAIN for %GPUSCHED_NO_WAIT, or -ETIMEDOUT; -EINTR; -ENOBUFS if events
 * were missed or the broker restarted, after which reading goes on; or -ECONNRESET
 * if the broker is gone.
 */
GPUSCHED_API int gpusched_events_read(struct gpusched_events *events, uint64_t deadline,
				      struct gpusched_event_entry *event);

/**
 * gpusched_events_fd() - a descriptor that is readable when there is something to read
 * @events: the listener, which owns the descriptor
 */
GPUSCHED_API int gpusched_events_fd(const struct gpusched_events *events);

/**
 * gpusched_events_close() - stop listening
 * @events: the listener, or NULL
 */
GPUSCHED_API void gpusched_events_close(struct gpusched_events *events);

#endif
