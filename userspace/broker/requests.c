// SPDX-License-Identifier: MIT
/* One table of requests, as the module has one of ioctls. */
#include "broker/broker.h"
#include "broker/lifeline.h"
#include "common/util.h"

/* The inode number of the initial pid namespace, which is the same on every Linux. */
#define INITIAL_PID_NAMESPACE 0xeffffffcu

union request {
	struct hello hello;
	struct claim_request claim;
	struct gpusched_yield_args yield;
	struct gpusched_target_args target;
	struct gpusched_status_args status;
	struct gpusched_policy_args policy;
	struct gpusched_card_entry card;
};

enum request_trait {
	FOR_ADMIN = 1 << 0,
	NEEDS_CLAIM = 1 << 1,
	ECHOES = 1 << 2,  /* the reply is the request, with its results filled in */
	REPORTS = 1 << 3, /* the reply is the state of the connection's claim */
};

/* From a handler that has sent its own reply. */
#define ANSWERED 1

struct call {
	struct gpusched_broker *broker;
	struct client *client;
	uint32_t type;
	union request request;
};

static int serve_claim(struct call *call)
{
	return claim_serve(call->broker, call->client, &call->request.claim);
}

static int serve_wait(struct call *call)
{
	return gs_claim_outcome(&call->client->claim->core);
}

static int serve_yield(struct call *call)
{
	return gs_claim_yield(&call->broker->core, &call->client->claim->core, &call->request.yield,
			      call->broker->now);
}

static int serve_renew(struct call *call)
{
	return gs_claim_renew(&call->broker->core, &call->client->claim->core, call->broker->now);
}

static int serve_release(struct call *call)
{
	if (call->request.target.flags)
		return -EINVAL;
	claim_release(call->broker, call->client, call->request.target.id);
	return 0;
}

static int serve_status(struct call *call)
{
	if (call->request.status.flags)
		return -EINVAL;
	return status_serve(call->broker, call->client, &call->request.status) ?: ANSWERED;
}

static int serve_listen(struct call *call)
{
	if (!call->client->listening)
		TAILQ_INSERT_TAIL(&call->broker->listeners, call->client, listener_link);
	call->client->listening = true;
	return 0;
}

static int serve_get_policy(struct call *call)
{
	if (call->request.policy.flags)
		return -EINVAL;
	call->request.policy = call->broker->core.policy;
	return 0;
}

static int serve_set_policy(struct call *call)
{
	return gs_policy_set(&call->broker->core, &call->request.policy, call->broker->now);
}

static int serve_add_card(struct call *call)
{
	return gs_card_add(&call->broker->core, &call->request.card, call->broker->now);
}

static int serve_card(struct call *call)
{
	struct gpusched_broker *broker = call->broker;
	uint64_t id = call->request.target.id;

	if (call->request.target.flags)
		return -EINVAL;
	if (call->type == GPUSCHED_IOC_REMOVE_CARD)
		return gs_card_remove(&broker->core, id, broker->now);
	return gs_card_drain(&broker->core, id, call->type == GPUSCHED_IOC_DRAIN, broker->now);
}

static int serve_evict(struct call *call)
{
	struct gs_claim *claim = gs_claim_find(&call->broker->core, call->request.target.id);

	if (call->request.target.flags)
		return -EINVAL;
	if (!claim)
		return -ENOENT;
	if (claim->uid != call->client->owner.uid && !client_is_admin(call->broker, call->client))
		return -EPERM;
	gs_claim_evict(&call->broker->core, claim, call->broker->now);
	return 0;
}

#define SIZE(member) sizeof(((union request *)0)->member)

static const struct handler {
	uint32_t type;
	unsigned int traits;
	size_t size;
	int (*serve)(struct call *call);
} handlers[] = {
	{ GPUSCHED_IOC_CLAIM, REPORTS, SIZE(claim), serve_claim },
	{ GPUSCHED_IOC_RELEASE, 0, SIZE(target), serve_release },
	{ GPUSCHED_IOC_WAIT, NEEDS_CLAIM | REPORTS, 0, serve_wait },
	{ GPUSCHED_IOC_YIELD, NEEDS_CLAIM | REPORTS, SIZE(yield), serve_yield },
	{ GPUSCHED_IOC_RENEW, NEEDS_CLAIM | REPORTS, 0, serve_renew },
	{ GPUSCHED_IOC_STATUS, 0, SIZE(status), serve_status },
	{ MESSAGE_LISTEN, 0, 0, serve_listen },
	{ GPUSCHED_IOC_GET_POLICY, ECHOES, SIZE(policy), serve_get_policy },
	{ GPUSCHED_IOC_EVICT, 0, SIZE(target), serve_evict },
	{ GPUSCHED_IOC_SET_POLICY, FOR_ADMIN | ECHOES, SIZE(policy), serve_set_policy },
	{ GPUSCHED_IOC_ADD_CARD, FOR_ADMIN | ECHOES, SIZE(card), serve_add_card },
	{ GPUSCHED_IOC_REMOVE_CARD, FOR_ADMIN, SIZE(target), serve_card },
	{ GPUSCHED_IOC_DRAIN, FOR_ADMIN, SIZE(target), serve_card },
	{ GPUSCHED_IOC_RESUME, FOR_ADMIN, SIZE(target), serve_card },
};

/* A newer client's struct is taken if what this version doesn't know is zero. */
static int decode(union request *request, size_t known, const unsigned char *body, size_t size)
{
	if (size < known)
		return -EINVAL;
	for (size_t i = known; i < size; i++)
		if (body[i])
			return -E2BIG;
	memcpy(request, body, known);
	return 0;
}

static bool needs_lifeline(const struct gpusched_broker *broker, const struct identity *owner)
{
	return broker->state.image &&
	       (!owner->start_time || broker->pid_namespace != INITIAL_PID_NAMESPACE);
}

static int greet(struct gpusched_broker *broker, struct client *client, const struct hello *hello)
{
	struct identity *owner = &client->owner;
	int lifeline = -1;
	int error = owner_identify(client->pidfd.fd, broker->pid_level, owner);

	if (!error)
		error = broker_watch(broker, &client->pidfd);
	if (error)
		return error;
	owner->inner_pid = hello->pid;
	owner->pid_namespace = hello->pid_namespace;
	owner->user_namespace = hello->user_namespace;
	/* The one that it holds is in its claim's record, and so must not be replaced. */
	if (lifeline_check(broker->lifeline_path, hello->lifeline) == LIFELINE_HELD)
		owner->lifeline = hello->lifeline;
	else if (needs_lifeline(broker, owner))
		lifeline = lifeline_make(broker->lifeline_path, &owner->lifeline);
	client->greeted = true;
	output_send_fd(broker, client, MESSAGE_HELLO, &owner->lifeline, sizeof(owner->lifeline),
		       lifeline);
	close_once(&lifeline);
	return 0;
}

static bool serve_hello(struct call *call, const void *body, size_t size)
{
	struct hello *hello = &call->request.hello;
	int error;

	if (call->type != MESSAGE_HELLO)
		return false;
	if (decode(&call->request, sizeof(*hello), body, size) ||
	    hello->version != PROTOCOL_VERSION)
		error = -EPROTONOSUPPORT;
	else
		error = greet(call->broker, call->client, hello);
	if (error)
		output_send(call->broker, call->client, MESSAGE_HELLO, error, NULL, 0);
	return !error;
}

static int run(const struct handler *handler, struct call *call)
{
	int result;

	if ((handler->traits & FOR_ADMIN) && !client_is_admin(call->broker, call->client))
		return -EPERM;
	if ((handler->traits & NEEDS_CLAIM) && !call->client->claim)
		return -ENOENT;
	result = handler->serve(call);
	if ((handler->traits & FOR_ADMIN) && !result)
		call->broker->customized = true;
	return result;
}

bool request_serve(struct gpusched_broker *broker, struct client *client, uint32_t type,
		   const void *body, size_t size)
{
	const struct handler *handler = handlers;
	const struct broker_claim *claim;
	uint64_t next_id = broker->core.next_claim_id;
	struct call call;
	int result;

	call.broker = broker;
	call.client = client;
	call.type = type;
	if (!client->greeted)
		return serve_hello(&call, body, size);
	while (handler < handlers + ARRAY_SIZE(handlers) && handler->type != type)
		handler++;
	result = handler == handlers + ARRAY_SIZE(handlers)
			 ? -ENOTTY
			 : decode(&call.request, handler->size, body, size);
	if (result) {
		output_send(broker, client, type, result, NULL, 0);
		return true;
	}

	result = run(handler, &call);
	broker_commit(broker, handler->traits & REPORTS ? client : NULL);
	claim = client->claim;
	if ((handler->traits & REPORTS) && claim)
		claim_report(broker, client, type, result);
	else if (result != ANSWERED)
		output_send(broker, client, type, result, &call.request,
			    handler->traits & ECHOES ? handler->size : 0);
	/* A client that gave up before it learnt of its new claim would never release it. */
	if (client->hung_up && claim && claim->core.id == next_id)
		claim_drop(broker, client, GPUSCHED_WHY_RELEASED);
	return true;
}
