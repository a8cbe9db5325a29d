/* SPDX-License-Identifier: MIT */
/* The module's generic netlink family, through libnl. */
#ifndef CLAIMS_NETLINK_H
#define CLAIMS_NETLINK_H

#include <linux/gpusched.h>

struct netlink;

int netlink_listen(struct netlink **result);
int netlink_fd(const struct netlink *netlink);
/* Never blocks. Returns 0, -EAGAIN or -ENOBUFS without a message, or another -errno. */
int netlink_read_event(struct netlink *netlink, struct gpusched_event_entry *event);
void netlink_close(struct netlink *netlink);

#endif
