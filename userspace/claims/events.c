// SPDX-License-Identifier: MIT
#include <gpusched/events.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include "claims/arbiter.h"
#include "claims/netlink.h"
#include "common/error.h"
#include "common/util.h"

/* Exactly one of the two is set. */
struct gpusched_events {
	struct netlink *netlink;
	struct gpusched_arbiter *broker;
};

static int subscribe(struct gpusched_arbiter *broker)
{
	struct message reply;
	int error = arbiter_exchange(broker, MESSAGE_LISTEN, NULL, 0, &reply);

	if (!error && reply.header.result)
		return fail(-reply.header.result, "the broker sends no events: %s",
			    strerror(-reply.header.result));
	return error;
}

static int listen_to_broker(struct gpusched_events *events, const struct arbiter_address *address)
{
	int error = arbiter_new(address, -1, &events->broker);

	if (error)
		return error;
	events->broker->read_exactly = true;
	events->broker->patience = CLAIM_PATIENCE;
	events->broker->watcher = epoll_create1(EPOLL_CLOEXEC);
	if (events->broker->watcher < 0)
		return fail(errno, "epoll_create1: %m");
	return subscribe(events->broker);
}

int gpusched_events_open(struct gpusched_arbiter *arbiter, struct gpusched_events **result)
{
	struct gpusched_events *events = calloc(1, sizeof(*events));
	int error;

	*result = NULL;
	if (!events)
		return fail(ENOMEM, "out of memory for a listener");
	if (arbiter->address.is_module)
		error = netlink_listen(&events->netlink);
	else
		error = listen_to_broker(events, &arbiter->address);
	if (error)
		gpusched_events_close(events);
	else
		*result = events;
	return error;
}

static int resubscribe(struct gpusched_arbiter *broker)
{
	if (subscribe(broker) != 0)
		return fail(ECONNRESET, "the broker is gone: %s", gpusched_last_error());
	return -ENOBUFS;
}

static int read_from_broker(struct gpusched_arbiter *broker, struct gpusched_event_entry *event)
{
	struct message message;
	int error = broker->fd < 0 ? -ECONNRESET : link_receive(broker, false, &message);

	if (error)
		return link_may_recover(error) ? resubscribe(broker) : error;
	if (message.header.type != MESSAGE_EVENT || message.header.length < sizeof(*event))
		return -ENOBUFS;
	memcpy(event, message.body, sizeof(*event));
	event->cards.count = min_size(event->cards.count, GPUSCHED_MAX_CARDS);
	return 0;
}

int gpusched_events_read(struct gpusched_events *events, uint64_t deadline,
			 struct gpusched_event_entry *event)
{
	for (;;) {
		int error = events->netlink ? netlink_read_event(events->netlink, event)
					    : read_from_broker(events->broker, event);

		if (error == -ENOBUFS)
			return fail(ENOBUFS, "events were missed");
		if (error != -EAGAIN)
			return error;
		if (deadline == GPUSCHED_NO_WAIT)
			return fail(EAGAIN, "there is no event");
		error = wait_readable(gpusched_events_fd(events), deadline);
		if (error)
			return fail(-error, "no event came: %s", strerror(-error));
	}
}

int gpusched_events_fd(const struct gpusched_events *events)
{
	return events->netlink ? netlink_fd(events->netlink) : events->broker->watcher;
}

void gpusched_events_close(struct gpusched_events *events)
{
	if (!events)
		return;
	if (events->broker)
		close_once(&events->broker->watcher);
	gpusched_arbiter_close(events->broker);
	netlink_close(events->netlink);
	free(events);
}
