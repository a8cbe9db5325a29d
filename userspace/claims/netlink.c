// SPDX-License-Identifier: MIT
#include "claims/netlink.h"

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>
#include "claims/arbiter.h"
#include "claims/dynamic.h"
#include "common/error.h"
#include "common/util.h"

#define LIBNL "libnl-genl-3.so.200"
#define EVENT_BUFFER_SIZE (1 << 20)
#define DUMP_ATTEMPTS 100

#define LIBNL_FUNCTIONS(X)                                                                         \
	X(nl_socket_alloc);                                                                        \
	X(nl_socket_free);                                                                         \
	X(nl_socket_get_fd);                                                                       \
	X(nl_socket_modify_cb);                                                                    \
	X(nl_socket_add_membership);                                                               \
	X(nl_socket_disable_seq_check);                                                            \
	X(nl_socket_disable_auto_ack);                                                             \
	X(nl_socket_set_nonblocking);                                                              \
	X(nl_socket_set_buffer_size);                                                              \
	X(nl_recvmsgs_default);                                                                    \
	X(nl_geterror);                                                                            \
	X(nlmsg_hdr);                                                                              \
	X(nlmsg_find_attr);                                                                        \
	X(nla_memcpy);                                                                             \
	X(genl_connect);                                                                           \
	X(genl_ctrl_resolve);                                                                      \
	X(genl_ctrl_resolve_grp);                                                                  \
	X(genl_send_simple)

struct netlink {
	LIBNL_FUNCTIONS(DYNAMIC_FUNCTION);
	struct nl_sock *socket;
	int family;
};

/* Gathers one attribute of each message. */
struct harvest {
	struct netlink *netlink;
	int attribute;
	size_t entry_size;
	unsigned char *entries;
	size_t count, capacity;
	bool out_of_memory;
};

static int load(struct netlink *netlink)
{
	void *library = dynamic_open(LIBNL);
	bool found = library;

#define FIND(name) found = found && dynamic_find(library, netlink, name)
	LIBNL_FUNCTIONS(FIND);
#undef FIND
	if (!found)
		gpusched_private_fail("the module's netlink family needs libnl: %s", dlerror());
	if (library)
		dlclose(library);
	return found ? 0 : -ELIBACC;
}

static int libnl_failure(const struct netlink *netlink, int error)
{
	if (error == -NLE_OBJ_NOTFOUND)
		return fail(ENODEV, "netlink has no family gpusched: the module isn't loaded");
	return fail(EIO, "netlink: %s", netlink->nl_geterror(error));
}

void netlink_close(struct netlink *netlink)
{
	if (netlink && netlink->socket)
		netlink->nl_socket_free(netlink->socket);
	free(netlink);
}

static int connect_to_family(struct netlink *netlink)
{
	int error;

	netlink->socket = netlink->nl_socket_alloc();
	if (!netlink->socket)
		return fail(ENOMEM, "out of memory for a netlink socket");
	error = netlink->genl_connect(netlink->socket);
	if (error < 0)
		return libnl_failure(netlink, error);
	netlink->family = netlink->genl_ctrl_resolve(netlink->socket, GPUSCHED_GENL_NAME);
	return netlink->family < 0 ? libnl_failure(netlink, netlink->family) : 0;
}

static int netlink_open(struct netlink **result)
{
	struct netlink *netlink = calloc(1, sizeof(*netlink));
	int error;

	if (!netlink)
		return fail(ENOMEM, "out of memory for a netlink socket");
	error = load(netlink);
	if (!error)
		error = connect_to_family(netlink);
	if (error)
		netlink_close(netlink);
	else
		*result = netlink;
	return error;
}

static int gather(struct nl_msg *message, void *argument)
{
	struct harvest *harvest = argument;
	struct netlink *netlink = harvest->netlink;
	struct nlmsghdr *header = netlink->nlmsg_hdr(message);
	struct nlattr *payload = netlink->nlmsg_find_attr(header, GENL_HDRLEN, harvest->attribute);
	unsigned char *entry;

	if (header->nlmsg_type != netlink->family || !payload)
		return NL_SKIP;
	if (harvest->count == harvest->capacity) {
		size_t capacity = 2 * harvest->capacity + 1;

		entry = reallocarray(harvest->entries, capacity, harvest->entry_size);
		harvest->out_of_memory |= !entry;
		if (!entry)
			return NL_SKIP;
		harvest->entries = entry;
		harvest->capacity = capacity;
	}
	entry = harvest->entries + harvest->count++ * harvest->entry_size;
	memset(entry, 0, harvest->entry_size);
	netlink->nla_memcpy(entry, payload, (int)harvest->entry_size);
	return NL_OK;
}

/* Returns libnl's result. */
static int receive(struct harvest *harvest)
{
	struct netlink *netlink = harvest->netlink;

	harvest->count = 0;
	netlink->nl_socket_modify_cb(netlink->socket, NL_CB_VALID, NL_CB_CUSTOM, gather, harvest);
	return netlink->nl_recvmsgs_default(netlink->socket);
}

int netlink_listen(struct netlink **result)
{
	struct netlink *netlink;
	int error = netlink_open(&netlink);

	if (error)
		return error;
	error = netlink->genl_ctrl_resolve_grp(netlink->socket, GPUSCHED_GENL_NAME,
					       GPUSCHED_GENL_EVENTS);
	if (error >= 0)
		error = netlink->nl_socket_add_membership(netlink->socket, error);
	if (error >= 0)
		error = netlink->nl_socket_set_nonblocking(netlink->socket);
	if (error < 0) {
		error = libnl_failure(netlink, error);
		netlink_close(netlink);
		return error;
	}
	netlink->nl_socket_disable_seq_check(netlink->socket);
	netlink->nl_socket_set_buffer_size(netlink->socket, EVENT_BUFFER_SIZE, 0);
	*result = netlink;
	return 0;
}

int netlink_fd(const struct netlink *netlink)
{
	return netlink->nl_socket_get_fd(netlink->socket);
}

int netlink_read_event(struct netlink *netlink, struct gpusched_event_entry *event)
{
	struct harvest harvest = { .netlink = netlink,
				   .attribute = GPUSCHED_ATTR_EVENT,
				   .entry_size = sizeof(*event) };
	int error = receive(&harvest);

	if (harvest.count)
		memcpy(event, harvest.entries, sizeof(*event));
	free(harvest.entries);
	if (harvest.count)
		return 0;
	/* libnl reports the socket's ENOBUFS as NLE_NOMEM. Either way, an event is lost. */
	if (error == -NLE_NOMEM || harvest.out_of_memory)
		return -ENOBUFS;
	return error >= 0 || error == -NLE_AGAIN ? -EAGAIN : libnl_failure(netlink, error);
}

static int dump(struct harvest *harvest, int command)
{
	struct netlink *netlink = harvest->netlink;
	int error = -NLE_DUMP_INTR;

	for (int i = 0; i < DUMP_ATTEMPTS && error == -NLE_DUMP_INTR; i++) {
		error = netlink->genl_send_simple(netlink->socket, netlink->family, command,
						  GPUSCHED_GENL_VERSION, NLM_F_DUMP);
		if (error >= 0)
			error = receive(harvest);
	}
	if (harvest->out_of_memory)
		return fail(ENOMEM, "out of memory for a netlink dump");
	return error < 0 ? libnl_failure(netlink, error) : 0;
}

int gpusched_status_dump(struct gpusched_status **status)
{
	struct harvest cards = { .attribute = GPUSCHED_ATTR_CARD,
				 .entry_size = sizeof(struct gpusched_card_entry) };
	struct harvest claims = { .attribute = GPUSCHED_ATTR_CLAIM,
				  .entry_size = sizeof(struct gpusched_claim_entry) };
	int error = netlink_open(&cards.netlink);

	*status = NULL;
	if (error)
		return error;
	claims.netlink = cards.netlink;
	cards.netlink->nl_socket_disable_auto_ack(cards.netlink->socket);
	error = dump(&cards, GPUSCHED_CMD_GET_CARDS);
	if (!error)
		error = dump(&claims, GPUSCHED_CMD_GET_CLAIMS);
	if (!error)
		error = status_new(cards.count, claims.count, status);
	if (!error && cards.count)
		memcpy((*status)->cards[0], cards.entries, cards.count * cards.entry_size);
	if (!error && claims.count)
		memcpy((*status)->claims[0], claims.entries, claims.count * claims.entry_size);
	if (!error)
		(*status)->now_ns = monotonic_ns();
	free(cards.entries);
	free(claims.entries);
	netlink_close(cards.netlink);
	return error;
}
