/* SPDX-License-Identifier: MIT */
/*
 * The broker is one thread around one epoll set, and never blocks on a client.
 * The core notes which claims a call changed; broker_commit() then records
 * them, and only after that tells their owners.
 */
#ifndef BROKER_BROKER_H
#define BROKER_BROKER_H

#include <gpusched/broker.h>
#include <sys/queue.h>
#include "broker/state_file.h"
#include "claims/descriptors.h"
#include "claims/protocol.h"
#include "core/core.h"

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* A descriptor in the epoll set. */
struct source {
	int fd;
	void (*ready)(struct gpusched_broker *broker, struct source *source);
};

struct broker_claim {
	struct gs_claim core;
	struct client *client;
	uint64_t token;
	size_t slot;
	bool changed;
	bool overdue; /* its grace period is over */
	TAILQ_ENTRY(broker_claim) changed_link;
};

/* A connection and the process behind it. A holder's outlasts the connection. */
struct client {
	struct source socket, pidfd;
	struct identity owner;
	struct broker_claim *claim;
	bool greeted, listening, retired;
	bool unwatched;	    /* restored without a pidfd */
	bool owed_report;   /* its claim changed while its output was stuck */
	bool missed_events; /* and has yet to be told */
	bool hung_up;
	TAILQ_ENTRY(client) link, listener_link;
	unsigned char *output;
	size_t output_start, output_end;
	size_t input_size;
	unsigned char input[sizeof(struct message_header) + REQUEST_BODY_MAX];
};

TAILQ_HEAD(client_list, client);

struct gpusched_broker {
	struct gs_core core;
	uint32_t flags;
	uid_t uid;
	uint64_t now;

	char *path, *lifeline_path;
	mode_t mode;
	gid_t group;
	ino_t socket_inode;
	int epoll;
	struct source named, abstract, timer;
	bool accept_paused;
	uint64_t timer_setting, next_chores;
	uint64_t idle_ns, last_busy;
	bool finished;

	uint64_t pid_namespace, user_namespace;
	size_t pid_level; /* of its namespace, below that of /proc */

	struct client_list clients, listeners, retired; /* the oldest first */
	size_t client_count, unwatched_count, descriptor_limit;
	size_t output_total;
	TAILQ_HEAD(, broker_claim) changed;

	struct state_file state; /* in use once .image is set */
	uint64_t given_cards;
	bool customized, settings_changed, cards_used;
};

/* broker.c */
int broker_watch(struct gpusched_broker *broker, struct source *source);
void broker_unwatch(struct gpusched_broker *broker, struct source *source);

/* listener.c */
int listener_prepare(const struct gpusched_broker *broker);
int listener_open(struct gpusched_broker *broker);
bool listener_was_deleted(const struct gpusched_broker *broker);
int listener_bind(struct gpusched_broker *broker);
void listener_pause(struct gpusched_broker *broker, bool paused);
void listener_close(struct gpusched_broker *broker, bool keep_socket);

/* client.c */
struct client *client_new(struct gpusched_broker *broker, const struct identity *owner);
int client_attach(struct gpusched_broker *broker, struct client *client, int socket);
void client_disconnect(struct gpusched_broker *broker, struct client *client);
/* Ends its claim, if it has one. Its memory lasts until clients_free_retired(). */
void client_retire(struct gpusched_broker *broker, struct client *client, enum gpusched_why why);
void clients_free_retired(struct gpusched_broker *broker);
bool client_is_admin(const struct gpusched_broker *broker, const struct client *client);

/* output.c: what the socket doesn't take at once is kept. A failure shows as a hang-up. */
void output_send(struct gpusched_broker *broker, struct client *client, uint32_t type, int result,
		 const void *body, size_t size);
void output_send_fd(struct gpusched_broker *broker, struct client *client, uint32_t type,
		    const void *body, size_t size, int passed);
void output_drain(struct gpusched_broker *broker, struct client *client);
void output_discard(struct gpusched_broker *broker, struct client *client);

static inline size_t output_pending(const struct client *client)
{
	return client->output_end - client->output_start;
}

/* requests.c: false if the connection must be closed. */
bool request_serve(struct gpusched_broker *broker, struct client *client, uint32_t type,
		   const void *body, size_t size);

/* claims.c */
void broker_notify(struct gs_core *core, const struct gs_event *event);
/* @asker gets no notice, since its reply follows. */
void broker_commit(struct gpusched_broker *broker, const struct client *asker);
int claim_serve(struct gpusched_broker *broker, struct client *client,
		const struct claim_request *request);
void claim_release(struct gpusched_broker *broker, struct client *client, uint64_t token);
void claim_drop(struct gpusched_broker *broker, struct client *client, enum gpusched_why why);
void claim_report(struct gpusched_broker *broker, struct client *client, uint32_t type, int result);

/* recovery.c */
void record_settings(struct gpusched_broker *broker);
void record_claim(struct gpusched_broker *broker, struct broker_claim *claim);
void record_totals(struct gpusched_broker *broker);
int recover(struct gpusched_broker *broker);
void check_lifelines(struct gpusched_broker *broker);

/* view.c */
int status_serve(struct gpusched_broker *broker, struct client *asker,
		 const struct gpusched_status_args *request);

#endif
