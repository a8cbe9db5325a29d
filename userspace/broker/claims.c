// SPDX-License-Identifier: MIT
/* The broker's side of a claim, and what it does when the core changes one. */
#include <signal.h>
#include <stdlib.h>
#include "broker/broker.h"

/* Events kept for a listener, beside those that its socket holds. */
#define LISTENER_BACKLOG (256 * sizeof(struct gpusched_event_entry))

static void publish_event(struct gpusched_broker *broker, const struct gs_event *event)
{
	struct gpusched_event_entry entry;
	struct client *listener;

	gs_describe_event(&broker->core, event, &entry);
	TAILQ_FOREACH(listener, &broker->listeners, listener_link) {
		listener->missed_events |= listener->output_end >= LISTENER_BACKLOG;
		if (!listener->missed_events)
			output_send(broker, listener, MESSAGE_EVENT, 0, &entry, sizeof(entry));
	}
}

static void signal_owner(const struct broker_claim *claim, int signal)
{
	const struct client *client = claim->client;

	if (client->pidfd.fd >= 0)
		owner_signal(client->pidfd.fd, &client->owner, signal);
}

static void mark_changed(struct gpusched_broker *broker, struct broker_claim *claim)
{
	if (!claim->changed)
		TAILQ_INSERT_TAIL(&broker->changed, claim, changed_link);
	claim->changed = true;
}

void broker_notify(struct gs_core *core, const struct gs_event *event)
{
	struct gpusched_broker *broker = container_of(core, struct gpusched_broker, core);
	struct broker_claim *claim;

	if (!TAILQ_EMPTY(&broker->listeners))
		publish_event(broker, event);
	if (!event->claim) {
		broker->settings_changed = true;
		return;
	}
	claim = container_of(event->claim, struct broker_claim, core);
	mark_changed(broker, claim);
	broker->cards_used = true;
	broker->last_busy = broker->now;
	if (event->type == GPUSCHED_EVENT_ENDED && event->cards &&
	    event->claim->why == GPUSCHED_WHY_OWNER_DIED) {
		broker->settings_changed = true; /* the cards remember it */
	} else if (event->type == GPUSCHED_EVENT_EVICTING) {
		signal_owner(claim, SIGTERM);
		signal_owner(claim, SIGCONT);
	} else if (event->type == GPUSCHED_EVENT_KILLING) {
		signal_owner(claim, SIGKILL);
		claim->overdue = true;
	}
}

void claim_report(struct gpusched_broker *broker, struct client *client, uint32_t type, int result)
{
	struct claim_report report;
	const struct gpusched_card_set *held = &report.state.cards;

	gs_describe_state(&broker->core, &client->claim->core, &report.state, broker->now);
	for (uint32_t i = 0; i < held->count; i++)
		gs_describe_card(gs_card_from(&broker->core, held->ids[i]), &report.cards[i],
				 broker->now);
	output_send(broker, client, type, result, &report,
		    sizeof(report.state) + held->count * sizeof(report.cards[0]));
}

/* Those that let go come first, so that the file never shows a card with two holders. */
static void record_changes(struct gpusched_broker *broker)
{
	struct broker_claim *claim;

	record_totals(broker);
	if (broker->settings_changed)
		record_settings(broker);
	TAILQ_FOREACH(claim, &broker->changed, changed_link)
		if (claim->core.phase != GPUSCHED_PHASE_HELD)
			record_claim(broker, claim);
	TAILQ_FOREACH(claim, &broker->changed, changed_link)
		if (claim->core.phase == GPUSCHED_PHASE_HELD)
			record_claim(broker, claim);
}

void broker_commit(struct gpusched_broker *broker, const struct client *asker)
{
	struct broker_claim *claim;

	if (TAILQ_EMPTY(&broker->changed) && !broker->settings_changed)
		return;
	record_changes(broker);
	broker->settings_changed = false;
	while ((claim = TAILQ_FIRST(&broker->changed))) {
		TAILQ_REMOVE(&broker->changed, claim, changed_link);
		claim->changed = false;
		if (claim->client == asker || claim->client->socket.fd < 0)
			continue;
		if (output_pending(claim->client))
			claim->client->owed_report = true;
		else
			claim_report(broker, claim->client, MESSAGE_CHANGED, 0);
	}
}

void claim_drop(struct gpusched_broker *broker, struct client *client, enum gpusched_why why)
{
	struct broker_claim *claim = client->claim;

	if (!claim)
		return;
	gs_claim_end(&broker->core, &claim->core, why, broker->now);
	mark_changed(broker, claim);
	broker_commit(broker, client);
	client->claim = NULL;
	free(claim);
}

static struct client *find_by_token(struct gpusched_broker *broker, struct client *asker,
				    uint64_t token)
{
	struct client *client;

	if (asker->claim && asker->claim->token == token)
		return asker;
	TAILQ_FOREACH(client, &broker->clients, link)
		if (client->claim && client->claim->token == token &&
		    client->owner.inner_pid == asker->owner.inner_pid &&
		    (client->owner.uid == asker->owner.uid ||
		     (asker->owner.start_time && client->owner.pid == asker->owner.pid &&
		      client->owner.start_time == asker->owner.start_time)))
			return client;
	return NULL;
}

void claim_release(struct gpusched_broker *broker, struct client *client, uint64_t token)
{
	struct client *holder = find_by_token(broker, client, token);

	if (holder == client)
		claim_drop(broker, client, GPUSCHED_WHY_RELEASED);
	else if (holder)
		client_retire(broker, holder, GPUSCHED_WHY_RELEASED);
}

static void adopt(struct gpusched_broker *broker, struct client *client, struct client *earlier)
{
	client->claim = earlier->claim;
	client->claim->client = client;
	earlier->claim = NULL;
	client_retire(broker, earlier, GPUSCHED_WHY_NONE);
	mark_changed(broker, client->claim);
	/* The last broker may have had no way to reach it. */
	if (client->claim->overdue)
		signal_owner(client->claim, SIGKILL);
}

static bool covers(const struct gpusched_permit *permit, void *caller)
{
	const struct client *client = caller;

	if (permit->kind == GPUSCHED_PERMIT_UID)
		return permit->id == client->owner.uid;
	return peer_in_group(client->socket.fd, permit->id);
}

/* A refused claim stays with the connection, ended, so that the reply can say why. */
static int submit(struct gpusched_broker *broker, struct client *client,
		  const struct claim_request *request)
{
	struct broker_claim *claim = calloc(1, sizeof(*claim));
	int error = 0;

	if (!claim)
		return -ENOMEM;
	claim->client = client;
	claim->token = request->token;
	claim->slot = NO_SLOT;
	if (!client_is_admin(broker, client))
		error = gs_policy_check(&broker->core, request->terms.priority, covers, client);
	if (!error && broker->state.image)
		error = state_take_slot(&broker->state, &claim->slot);
	if (error) {
		free(claim);
		return error;
	}
	client->claim = claim;
	mark_changed(broker, claim);
	return gs_claim_submit(&broker->core, &claim->core, &request->terms, client->owner.uid,
			       broker->now);
}

int claim_serve(struct gpusched_broker *broker, struct client *client,
		const struct claim_request *request)
{
	struct client *earlier = NULL;

	if ((request->flags & ~CLAIM_RESUME) || request->reserved)
		return -EINVAL;
	if (client->claim && client->claim->core.phase != GPUSCHED_PHASE_ENDED)
		return -EBUSY;
	claim_drop(broker, client, GPUSCHED_WHY_RELEASED);
	if (request->flags & CLAIM_RESUME)
		earlier = find_by_token(broker, client, request->token);
	if (!earlier || !earlier->claim->core.id)
		return submit(broker, client, request);
	adopt(broker, client, earlier);
	return 0;
}
