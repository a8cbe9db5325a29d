// SPDX-License-Identifier: MIT
/*
 * Several clients talk to a broker, which is restarted in between. A step is a
 * byte for the action and the client, a byte of length, and that many bytes.
 */
#include <stdlib.h>
#include <sys/socket.h>
#include "broker_sandbox.h"
#include "claims/raw_client.h"
#include "common/util.h"

#define CLIENTS 4

enum action {
	RAW_BYTES,
	RECONNECT,
	RESTART,
	FIRST_REQUEST
};

static const struct {
	uint32_t type;
	size_t size;
} requests[] = {
	{ GPUSCHED_IOC_CLAIM, sizeof(struct claim_request) },
	{ GPUSCHED_IOC_RELEASE, sizeof(struct gpusched_target_args) },
	{ GPUSCHED_IOC_WAIT, 0 },
	{ GPUSCHED_IOC_YIELD, sizeof(struct gpusched_yield_args) },
	{ GPUSCHED_IOC_RENEW, 0 },
	{ GPUSCHED_IOC_STATUS, sizeof(struct gpusched_status_args) },
	{ MESSAGE_LISTEN, 0 },
	{ GPUSCHED_IOC_GET_POLICY, sizeof(struct gpusched_policy_args) },
	{ GPUSCHED_IOC_SET_POLICY, sizeof(struct gpusched_policy_args) },
	{ GPUSCHED_IOC_EVICT, sizeof(struct gpusched_target_args) },
	{ GPUSCHED_IOC_ADD_CARD, sizeof(struct gpusched_card_entry) },
	{ GPUSCHED_IOC_REMOVE_CARD, sizeof(struct gpusched_target_args) },
	{ GPUSCHED_IOC_DRAIN, sizeof(struct gpusched_target_args) },
	{ GPUSCHED_IOC_RESUME, sizeof(struct gpusched_target_args) },
};

/* Pairs of an offset and a value, over zeros: most of a valid request is zero. */
static void send_request(int fd, size_t kind, const uint8_t *pairs, size_t size)
{
	union {
		uint8_t bytes[REQUEST_BODY_MAX];
		struct claim_request claim;
	} body = { { 0 } };

	if (requests[kind].type == GPUSCHED_IOC_CLAIM)
		body.claim.terms.min_cards = 1;
	for (size_t i = 0; i + 1 < size; i += 2)
		body.bytes[pairs[i]] = pairs[i + 1];
	raw_send(fd, requests[kind].type, body.bytes, requests[kind].size, -1);
}

/* Whatever its clients did, a broker must accept the file that it wrote, with every holder. */
static struct gpusched_broker *restart(struct gpusched_broker *broker)
{
	uint64_t first_holder = broker->core.holders.head ? broker->core.holders.head->id : 0;

	gpusched_broker_close(broker);
	broker = sandbox_open();
	if (!broker || (first_holder && !gs_claim_find(&broker->core, first_holder)))
		abort();
	return broker;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gpusched_broker *broker = sandbox_open();
	int clients[CLIENTS] = { -1, -1, -1, -1 };

	while (size >= 2) {
		size_t action = data[0] / CLIENTS % (FIRST_REQUEST + ARRAY_SIZE(requests));
		size_t length = min_size(data[1], size - 2);
		int *client = &clients[data[0] % CLIENTS];

		if (*client < 0)
			*client = sandbox_connect(broker);
		if (action == RAW_BYTES)
			send(*client, data + 2, length, MSG_DONTWAIT | MSG_NOSIGNAL);
		else if (action == RECONNECT)
			close_once(client);
		else if (action == RESTART)
			broker = restart(broker);
		else
			send_request(*client, action - FIRST_REQUEST, data + 2, length);
		sandbox_run(broker);
		data += 2 + length;
		size -= 2 + length;
	}
	gpusched_broker_close(restart(broker));
	for (int i = 0; i < CLIENTS; i++)
		close_once(&clients[i]);
	sandbox_remove_files();
	return 0;
}
