// SPDX-License-Identifier: MIT
/* A client's life, and the framing of what it sends. */
#include <stdlib.h>
#include <sys/socket.h>
#include "broker/broker.h"

static void on_owner_death(struct gpusched_broker *broker, struct source *source)
{
	client_retire(broker, container_of(source, struct client, pidfd), GPUSCHED_WHY_OWNER_DIED);
}

/* A client that has not read its last reply is not served, which bounds what is kept for it. */
static bool serve_input(struct gpusched_broker *broker, struct client *client)
{
	struct message_header header;
	size_t done = 0;

	while (!output_pending(client) && client->input_size - done >= sizeof(header)) {
		memcpy(&header, client->input + done, sizeof(header));
		if (header.length > REQUEST_BODY_MAX || header.result || header.reserved)
			return false;
		if (client->input_size - done < sizeof(header) + header.length)
			break;
		done += sizeof(header);
		if (!request_serve(broker, client, header.type, client->input + done,
				   header.length) ||
		    client->hung_up)
			return false;
		done += header.length;
	}
	client->input_size -= done;
	memmove(client->input, client->input + done, client->input_size);
	return true;
}

/* Once it has been greeted, the kernel discards any descriptor that a client sends. */
static bool read_input(struct client *client)
{
	unsigned char *end = client->input + client->input_size;
	size_t room = sizeof(client->input) - client->input_size;
	ssize_t size = client->greeted ? recv(client->socket.fd, end, room, 0)
				       : receive_with_fd(client->socket.fd, end, room, 0,
							 &client->pidfd.fd);

	if (size > 0)
		client->input_size += size;
	return size > 0 || (size < 0 && errno == EAGAIN);
}

static void on_socket(struct gpusched_broker *broker, struct source *source)
{
	struct client *client = container_of(source, struct client, socket);
	bool open = true;

	if (output_pending(client))
		output_drain(broker, client);
	else
		open = read_input(client);
	if (!open || client->hung_up || !serve_input(broker, client))
		client_disconnect(broker, client);
}

struct client *client_new(struct gpusched_broker *broker, const struct identity *owner)
{
	struct client *client = calloc(1, sizeof(*client));

	if (!client)
		return NULL;
	client->socket = (struct source){ -1, on_socket };
	client->pidfd = (struct source){ -1, on_owner_death };
	client->owner = *owner;
	TAILQ_INSERT_TAIL(&broker->clients, client, link);
	broker->client_count++;
	return client;
}

/* After a failure the client is gone, and the socket is still the caller's. */
int client_attach(struct gpusched_broker *broker, struct client *client, int socket)
{
	int error;

	client->socket.fd = socket;
	error = broker_watch(broker, &client->socket);
	if (error) {
		client->socket.fd = -1;
		client_retire(broker, client, GPUSCHED_WHY_NONE);
	}
	return error;
}

static void close_connection(struct gpusched_broker *broker, struct client *client)
{
	if (client->listening)
		TAILQ_REMOVE(&broker->listeners, client, listener_link);
	client->listening = false;
	output_discard(broker, client);
	broker_unwatch(broker, &client->socket);
}

/*
 * A holder keeps its cards until its pidfd reports its death: a dying process's
 * socket closes before the driver has freed its memory.
 */
void client_disconnect(struct gpusched_broker *broker, struct client *client)
{
	if (client->claim && client->claim->core.phase == GPUSCHED_PHASE_HELD)
		close_connection(broker, client);
	else if (client->claim && owner_is_exiting(client->pidfd.fd))
		client_retire(broker, client, GPUSCHED_WHY_OWNER_DIED);
	else
		client_retire(broker, client, GPUSCHED_WHY_RELEASED);
}

void client_retire(struct gpusched_broker *broker, struct client *client, enum gpusched_why why)
{
	if (client->retired)
		return;
	client->retired = true;
	close_connection(broker, client);
	claim_drop(broker, client, why);
	broker_unwatch(broker, &client->pidfd);
	broker->unwatched_count -= client->unwatched;
	broker->client_count--;
	TAILQ_REMOVE(&broker->clients, client, link);
	TAILQ_INSERT_TAIL(&broker->retired, client, link);
}

void clients_free_retired(struct gpusched_broker *broker)
{
	struct client *client = TAILQ_FIRST(&broker->retired);

	TAILQ_INIT(&broker->retired);
	while (client) {
		struct client *next = TAILQ_NEXT(client, link);

		free(client);
		client = next;
	}
}

bool client_is_admin(const struct gpusched_broker *broker, const struct client *client)
{
	return client->owner.uid == 0 || client->owner.uid == broker->uid;
}
