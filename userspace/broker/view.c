// SPDX-License-Identifier: MIT
/* The status, with pids and uids as the asker's namespaces see them. */
#include <fcntl.h>
#include <linux/nsfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include "broker/broker.h"
#include "common/util.h"

#define OVERFLOW_UID 65534
#define UID_RANGES_MAX 340

struct view {
	const struct identity *asker;
	bool same_pids, same_uids;
	struct pid_chain chain; /* the asker's; empty if the broker can't see it */
	size_t range_count;
	struct {
		uint32_t inner, outer, count;
	} ranges[UID_RANGES_MAX];
};

/* Read from another namespace, the file's second column has the reader's ids. */
static void read_uid_map(struct view *view)
{
	char path[64], line[64];
	FILE *map;

	snprintf(path, sizeof(path), "/proc/%d/uid_map", view->chain.pids[0]);
	map = fopen(path, "re");
	if (!map)
		return;
	while (view->range_count < UID_RANGES_MAX && fgets(line, sizeof(line), map)) {
		char *next = line;

		view->ranges[view->range_count].inner = strtoul(next, &next, 10);
		view->ranges[view->range_count].outer = strtoul(next, &next, 10);
		view->ranges[view->range_count++].count = strtoul(next, &next, 10);
	}
	fclose(map);
}

static void view_init(struct view *view, const struct gpusched_broker *broker,
		      const struct client *client)
{
	const struct identity *asker = &client->owner;
	bool seen;

	view->asker = asker;
	view->range_count = 0;
	view->same_uids = !asker->user_namespace || asker->user_namespace == broker->user_namespace;
	view->same_pids = asker->pid_namespace ? asker->pid_namespace == broker->pid_namespace
					       : asker->pid == asker->inner_pid;
	if (view->same_pids && view->same_uids)
		return;
	seen = pidfd_chain(client->pidfd.fd, &view->chain);
	if (!seen)
		view->chain.levels = 0;
	else if (!view->same_uids)
		read_uid_map(view);
}

static uint32_t uid_in_view(const struct view *view, uint32_t uid)
{
	if (view->same_uids)
		return uid;
	for (size_t i = 0; i < view->range_count; i++)
		if (uid - view->ranges[i].outer < view->ranges[i].count)
			return view->ranges[i].inner + (uid - view->ranges[i].outer);
	return OVERFLOW_UID;
}

static uint64_t ancestor_namespace(const struct pid_chain *chain, size_t levels_up)
{
	struct stat status = { 0 };
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", chain->pids[0]);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && levels_up--) {
		int parent = ioctl(fd, NS_GET_PARENT);

		close_once(&fd);
		fd = parent;
	}
	if (fd >= 0)
		fstat(fd, &status);
	close_once(&fd);
	return status.st_ino;
}

static pid_t pid_in_view(const struct view *view, const struct client *owner)
{
	uint64_t namespace = view->asker->pid_namespace;
	struct pid_chain chain;
	size_t levels;

	if (view->same_pids)
		return owner->owner.pid;
	if (namespace && owner->owner.pid_namespace == namespace)
		return owner->owner.inner_pid;
	levels = view->chain.levels;
	if (!namespace || !levels || !pidfd_chain(owner->pidfd.fd, &chain) || chain.levels < levels)
		return 0;
	/* A chain starts at the namespace of /proc, which contains all that it shows. */
	if (levels == 1 || ancestor_namespace(&chain, chain.levels - levels) == namespace)
		return chain.pids[levels - 1];
	return 0;
}

static void list_claims(const struct gpusched_broker *broker, const struct client *asker,
			struct gpusched_claim_entry *entries, size_t count)
{
	struct gs_claim *claim = NULL;
	struct view view;

	view_init(&view, broker, asker);
	for (size_t i = 0; i < count; i++) {
		claim = gs_claim_next(&broker->core, claim);
		gs_describe_claim(&broker->core, claim, &entries[i], broker->now);
		entries[i].pid =
			pid_in_view(&view, container_of(claim, struct broker_claim, core)->client);
		entries[i].uid = uid_in_view(&view, claim->uid);
	}
}

int status_serve(struct gpusched_broker *broker, struct client *asker,
		 const struct gpusched_status_args *request)
{
	const struct gs_core *core = &broker->core;
	size_t card_count = min_size(request->num_cards, gs_count(core->present));
	size_t claim_count = min_size(request->num_claims, core->num_claims);
	struct gpusched_status_args *answer;
	struct gpusched_card_entry *cards;
	size_t size = sizeof(*answer) + card_count * sizeof(*cards) +
		      claim_count * sizeof(struct gpusched_claim_entry);

	answer = size <= REPLY_BODY_MAX ? malloc(size) : NULL;
	if (!answer)
		return -ENOMEM;
	*answer = (struct gpusched_status_args){
		.size = sizeof(*answer),
		.card_size = sizeof(*cards),
		.claim_size = sizeof(struct gpusched_claim_entry),
		.num_cards = (uint32_t)card_count,
		.num_claims = (uint32_t)claim_count,
		.now_ns = broker->now,
		.event_seq = core->event_seq,
		.counters = core->counters,
	};
	cards = (struct gpusched_card_entry *)(answer + 1);
	for (size_t i = 0; i < card_count; i++)
		gs_describe_card(gs_card_from(core, i ? (uint64_t)cards[i - 1].id + 1 : 0),
				 &cards[i], broker->now);
	if (claim_count)
		list_claims(broker, asker, (struct gpusched_claim_entry *)(cards + card_count),
			    claim_count);
	output_send(broker, asker, GPUSCHED_IOC_STATUS, 0, answer, size);
	free(answer);
	return 0;
}
