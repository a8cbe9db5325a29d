// SPDX-License-Identifier: MIT
/* What a broker sends. It never waits for a client to read. */
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include "broker/broker.h"
#include "common/util.h"

/* Kept for all clients together. Past it, those that have most unread are cut off. */
#define OUTPUT_LIMIT (64 * MIB)

void output_discard(struct gpusched_broker *broker, struct client *client)
{
	broker->output_total -= client->output_end;
	free(client->output);
	client->output = NULL;
	client->output_start = 0;
	client->output_end = 0;
}

/* This may run inside a call to the core, so the loop is left to find the closed socket. */
static void hang_up(struct gpusched_broker *broker, struct client *client)
{
	client->hung_up = true;
	output_discard(broker, client);
	shutdown(client->socket.fd, SHUT_RDWR);
}

static void await(struct gpusched_broker *broker, struct client *client, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = &client->socket };

	epoll_ctl(broker->epoll, EPOLL_CTL_MOD, client->socket.fd, &event);
}

static void enforce_limit(struct gpusched_broker *broker, const struct client *spared)
{
	while (broker->output_total - spared->output_end > OUTPUT_LIMIT) {
		struct client *client, *largest = NULL;

		TAILQ_FOREACH(client, &broker->clients, link)
			if (client != spared &&
			    (!largest || client->output_end > largest->output_end))
				largest = client;
		if (!largest)
			return;
		hang_up(broker, largest);
	}
}

static void keep(struct gpusched_broker *broker, struct client *client, const void *bytes,
		 size_t size)
{
	unsigned char *output;

	if (!size || client->hung_up)
		return;
	output = realloc(client->output, client->output_end + size);
	if (!output) {
		hang_up(broker, client);
		return;
	}
	if (!client->output_end)
		await(broker, client, EPOLLOUT);
	memcpy(output + client->output_end, bytes, size);
	broker->output_total += size;
	client->output = output;
	client->output_end += size;
	enforce_limit(broker, client);
}

static void send_message(struct gpusched_broker *broker, struct client *client,
			 struct message_header *header, const void *body, int passed)
{
	struct iovec parts[] = { { header, sizeof(*header) }, { (void *)body, header->length } };
	ssize_t sent = -EAGAIN;
	size_t done;

	if (client->socket.fd < 0 || client->hung_up)
		return;
	if (!output_pending(client))
		sent = send_with_fd(client->socket.fd, parts, ARRAY_SIZE(parts), passed);
	if (sent < 0 && (sent != -EAGAIN || passed >= 0)) {
		hang_up(broker, client);
		return;
	}
	done = sent < 0 ? 0 : (size_t)sent;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (done < parts[i].iov_len)
			keep(broker, client, (char *)parts[i].iov_base + done,
			     parts[i].iov_len - done);
		done -= min_size(done, parts[i].iov_len);
	}
}

void output_send(struct gpusched_broker *broker, struct client *client, uint32_t type, int result,
		 const void *body, size_t size)
{
	struct message_header header = { .type = type, .length = (uint32_t)size, .result = result };

	send_message(broker, client, &header, body, -1);
}

void output_send_fd(struct gpusched_broker *broker, struct client *client, uint32_t type,
		    const void *body, size_t size, int passed)
{
	struct message_header header = { .type = type, .length = (uint32_t)size };

	send_message(broker, client, &header, body, passed);
}

void output_drain(struct gpusched_broker *broker, struct client *client)
{
	ssize_t sent = send(client->socket.fd, client->output + client->output_start,
			    output_pending(client), MSG_NOSIGNAL | MSG_DONTWAIT);

	if (sent < 0) {
		if (errno != EAGAIN)
			hang_up(broker, client);
		return;
	}
	client->output_start += sent;
	if (output_pending(client))
		return;
	output_discard(broker, client);
	await(broker, client, EPOLLIN);
	if (client->missed_events)
		output_send(broker, client, MESSAGE_OVERRUN, 0, NULL, 0);
	if (client->owed_report && client->claim)
		claim_report(broker, client, MESSAGE_CHANGED, 0);
	client->missed_events = false;
	client->owed_report = false;
}
