// SPDX-License-Identifier: MIT
#include "session.h"

#include <gpusched/status.h>
#include "common/error.h"
#include "common/util.h"
#include "gpuschedctl/parse.h"
#include "gpuschedctl/text.h"
#include "output.h"

struct plan {
	struct gpusched_claim_options claim;
	uint32_t candidates[GPUSCHED_CARDS_MAX];
	const char *why_cpu; /* if we know better than the runtime */
};

static void add_candidate(struct plan *plan, uint32_t id)
{
	for (size_t i = 0; i < plan->claim.candidate_count; i++)
		if (plan->candidates[i] == id)
			return;
	plan->candidates[plan->claim.candidate_count++] = id;
}

static int choose_named(struct plan *plan, const struct card_names *cards,
			const struct gpusched_status *status)
{
	struct gpusched_card_entry entries[GPUSCHED_CARDS_MAX];

	for (size_t i = 0; i < status->card_count; i++)
		entries[i] = *status->cards[i];
	for (size_t i = 0; i < cards->count; i++) {
		int index = parse_card(cards->names[i], entries, status->card_count);

		if (index < 0)
			return index;
		add_candidate(plan, entries[index].id);
	}
	if (!plan->claim.min_cards)
		plan->claim.min_cards = plan->claim.candidate_count;
	return 0;
}

/* Virtual cards stand for the CPU. Work there must neither wait for a GPU nor keep one idle. */
static int choose_for_backend(struct plan *plan, enum gpusched_backend backend,
			      const struct gpusched_status *status)
{
	uint32_t kind =
		backend == GPUSCHED_BACKEND_CPU ? GPUSCHED_CARD_VIRTUAL : GPUSCHED_CARD_CUDA;

	for (size_t i = 0; i < status->card_count; i++)
		if (status->cards[i]->flags & kind)
			add_candidate(plan, status->cards[i]->id);
	if (plan->claim.candidate_count)
		return 0;
	if (backend == GPUSCHED_BACKEND_CUDA)
		return fail(ENODEV,
			    "--backend cuda: no CUDA GPU is registered; see 'gpuschedctl doctor'");
	plan->claim.flags |= GPUSCHED_NO_GPU;
	return 0;
}

static int choose_cards(struct plan *plan, const struct session_request *request)
{
	struct gpusched_arbiter *arbiter;
	struct gpusched_status *status;
	int error = gpusched_arbiter_open(NULL, GPUSCHED_START_BROKER, &arbiter);

	if (error)
		return error;
	error = gpusched_status_read(arbiter, &status);
	gpusched_arbiter_close(arbiter);
	if (error)
		return error;
	if (request->cards.count)
		error = choose_named(plan, &request->cards, status);
	else
		error = choose_for_backend(plan, request->backend, status);
	gpusched_status_free(status);
	return error;
}

/* The environment gives the defaults, and options override them. */
static int make_plan(struct plan *plan, const struct session_request *request, const char *name)
{
	struct gpusched_claim_options *claim = &plan->claim;
	int error;

	*plan = (struct plan){ .claim.size = sizeof(*claim) };
	error = gpusched_claim_defaults(claim);
	if (error < 0)
		return error;
	if (error)
		say("warning: %s", gpusched_last_error());

	claim->candidates = plan->candidates;
	claim->priority = (int)request->priority - GPUSCHED_PRIORITY_NORMAL;
	claim->memory = request->memory;
	claim->name = request->name ? request->name : name;
	if (request->gpus || request->cards.count) {
		claim->flags &= ~(GPUSCHED_NO_LOCK | GPUSCHED_OR_FEWER);
		claim->min_cards = claim->max_cards = request->gpus;
	} else if (request->one_by_default && !(claim->flags & GPUSCHED_NO_LOCK)) {
		claim->min_cards = claim->max_cards = 1;
	}
	if (request->backend == GPUSCHED_BACKEND_CUDA)
		claim->flags &= ~GPUSCHED_NO_GPU;
	if (claim->flags & GPUSCHED_NO_GPU) {
		plan->why_cpu = "BELLMAN_NO_GPU is set";
		return 0;
	}
	if (request->backend == GPUSCHED_BACKEND_AUTO && !request->cards.count)
		return 0;
	return choose_cards(plan, request);
}

static int submit(struct session *session, struct plan *plan, const struct session_request *request)
{
	int error = gpusched_claim_submit(&plan->claim, &session->claim);

	/* No card could ever serve, as with an empty CUDA_VISIBLE_DEVICES. Busy ones are waited
	 * for. */
	if (error == -ENXIO && request->backend != GPUSCHED_BACKEND_CUDA && !request->gpus &&
	    !request->cards.count && !request->memory) {
		if (request->backend == GPUSCHED_BACKEND_AUTO)
			say("%s", gpusched_last_error());
		plan->why_cpu = "there is no card to claim";
		plan->claim.flags |= GPUSCHED_NO_GPU;
		error = gpusched_claim_submit(&plan->claim, &session->claim);
	}
	if (!error && gpusched_claim_notice(session->claim))
		say("%s", gpusched_claim_notice(session->claim));
	return error;
}

static int await_grant(struct gpusched_claim *claim, uint64_t wait_ns)
{
	int error = gpusched_claim_wait(claim, GPUSCHED_NO_WAIT);
	struct gpusched_claim_state state;

	if (error != -EAGAIN || !wait_ns)
		return error;
	if (gpusched_claim_inspect(claim, &state) == GPUSCHED_WAITING)
		say("claim %llu waits: %s", (unsigned long long)gpusched_claim_id(claim),
		    gpusched_why_text(state.why));
	return gpusched_claim_wait(claim, wait_ns == GPUSCHED_FOREVER ? wait_ns
								      : monotonic_ns() + wait_ns);
}

int session_claim(struct session *session, const struct session_request *request,
		  const char *default_name, bool can_yield)
{
	struct plan plan;
	int error = make_plan(&plan, request, default_name);

	if (can_yield)
		plan.claim.flags |= GPUSCHED_CAN_YIELD;
	if (!error)
		error = submit(session, &plan, request);
	session->why_cpu = plan.why_cpu;
	return error ? error : await_grant(session->claim, request->wait_ns);
}

int session_start(struct session *session, const struct session_request *request)
{
	const struct gpusched_runtime_options options = {
		.size = sizeof(options),
		.backend = request->backend,
		.devices = request->devices,
		.cpu_threads = request->threads,
		.memory_budget = request->memory,
	};
	int error = gpusched_runtime_open(session->claim, &options, &session->runtime);

	if (!error && !session->quiet && gpusched_runtime_fallback(session->runtime))
		say("computing on the CPU: %s",
		    session->why_cpu ?: gpusched_runtime_fallback(session->runtime));
	return error;
}

int session_open(struct session *session, const struct session_request *request,
		 const char *default_name)
{
	int error;

	*session = (struct session){ 0 };
	error = session_claim(session, request, default_name, true)
			?: session_start(session, request);
	if (error)
		session_close(session);
	return error;
}

void session_close(struct session *session)
{
	struct text message = { "" };

	text_append(&message, "%s", gpusched_last_error());
	if (session->runtime)
		gpusched_runtime_close(session->runtime);
	gpusched_claim_release(session->claim);
	*session = (struct session){ 0 };
	gpusched_private_fail("%s", message.s);
}

const char *session_device_name(const struct session *session)
{
	if (gpusched_runtime_backend(session->runtime) == GPUSCHED_BACKEND_CPU)
		return "CPU";
	return gpusched_claim_card(session->claim, 0)->name;
}
