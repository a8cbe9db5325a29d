/* SPDX-License-Identifier: MIT */
/* A claim that can yield, and the runtime on it. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include <gpusched/claim.h>
#include <gpusched/runtime.h>
#include <linux/gpusched.h>

struct card_names {
	const char *names[GPUSCHED_CARDS_MAX];
	size_t count;
};

struct session_request {
	enum gpusched_backend backend;
	uint64_t gpus;	     /* 0 for the named cards, else for what the environment says */
	bool one_by_default; /* in place of the environment's count */
	struct card_names cards;
	uint64_t memory;
	enum gpusched_priority priority;
	const char *name;
	uint64_t wait_ns;
	uint64_t threads;
	uint64_t devices; /* 0 for one on each card */
};

#define SESSION_DEFAULTS                                                                           \
	{                                                                                          \
		.priority = GPUSCHED_PRIORITY_NORMAL, .wait_ns = GPUSCHED_FOREVER                  \
	}

struct session {
	struct gpusched_claim *claim;
	struct gpusched_runtime *runtime;
	const char *why_cpu; /* if we know better than the runtime */
	bool quiet;
};

/* Says on standard error when it has to wait, and when it falls back to the CPU. */
int session_open(struct session *session, const struct session_request *request,
		 const char *default_name);
/* Its two halves, for a zeroed @session that the caller closes, also on failure. */
int session_claim(struct session *session, const struct session_request *request,
		  const char *default_name, bool can_yield);
int session_start(struct session *session, const struct session_request *request);
/* Keeps the last error's message. */
void session_close(struct session *session);

/* The first card's model, or "CPU". */
const char *session_device_name(const struct session *session);

#endif
