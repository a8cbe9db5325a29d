// SPDX-License-Identifier: GPL-2.0
/* Events, and pids and uids as each namespace sees them. */
#include <sched.h>

#include "suite.h"

ARBITER_WITH_CARDS(events, 2)

static struct gpusched_events *listen_now(void)
{
	struct gpusched_events *events;

	must(!gpusched_events_open(rig.arbiter, &events));
	return events;
}

static struct gpusched_event_entry next_event(struct gpusched_events *events)
{
	struct gpusched_event_entry event;

	memset(&event, 0xa5, sizeof(event));
	must(!gpusched_events_read(events, patient_deadline(), &event));
	return event;
}

TEST_F(events, tell_the_story_in_order)
{
	struct gpusched_events *events = listen_now();
	struct gpusched_claim *holder = hold(OPTIONS(ON(1), .flags = GPUSCHED_CAN_YIELD));
	struct gpusched_claim *urgent = enqueue(OPTIONS(ON(1), .priority = GPUSCHED_URGENT));
	uint64_t low = gpusched_claim_id(holder), high = gpusched_claim_id(urgent), seq = 0;
	const struct {
		uint32_t type;
		uint64_t claim;
		uint32_t cards;
	} story[] = {
		{ GPUSCHED_EVENT_GRANTED, low, 1 },	{ GPUSCHED_EVENT_QUEUED, high, 0 },
		{ GPUSCHED_EVENT_YIELD_ASKED, low, 1 }, { GPUSCHED_EVENT_YIELDED, low, 1 },
		{ GPUSCHED_EVENT_GRANTED, high, 1 },	{ GPUSCHED_EVENT_ENDED, high, 1 },
		{ GPUSCHED_EVENT_GRANTED, low, 1 },	{ GPUSCHED_EVENT_CARD_DRAINED, 0, 1 },
	};

	gpusched_claim_yield(holder, GPUSCHED_NO_WAIT);
	release(urgent);
	ASSERT_EQ(0, gpusched_card_drain(rig.arbiter, 1, true));
	for (size_t i = 0; i < ARRAY_SIZE(story); i++) {
		struct gpusched_event_entry event = next_event(events);

		EXPECT_EQ(story[i].type, event.type);
		EXPECT_EQ(story[i].claim, event.claim);
		EXPECT_EQ(story[i].cards, event.cards.count);
		EXPECT_EQ(story[i].cards, event.cards.ids[0]);
		EXPECT_TRUE(!i || event.seq == seq + 1);
		seq = event.seq;
	}
}

TEST_F(events, say_that_an_owner_died)
{
	struct peer holder = spawn(hold_until_told, OPTIONS());
	uint64_t id = hear(holder);
	struct gpusched_events *events = listen_now();
	struct gpusched_event_entry event;

	kill(holder.pid, SIGKILL);
	event = next_event(events);
	EXPECT_EQ(GPUSCHED_EVENT_ENDED, event.type);
	EXPECT_EQ(id, event.claim);
	EXPECT_EQ(GPUSCHED_WHY_OWNER_DIED, event.why);
}

TEST_F(events, do_not_wait_for_a_slow_listener_which_learns_what_it_missed)
{
	struct gpusched_events *events = listen_now();
	struct gpusched_event_entry event;
	int read = 0, sent = 0, err;

	/* More than any socket's buffer holds. */
	for (; sent < 8000; sent++)
		ASSERT_EQ(0, gpusched_card_drain(rig.arbiter, 0, sent % 2 == 0));
	while (!(err = gpusched_events_read(events, patient_deadline(), &event)))
		ASSERT_GT(sent, ++read);
	EXPECT_EQ(-ENOBUFS, err);
	while (gpusched_events_read(events, GPUSCHED_NO_WAIT, &event) != -EAGAIN)
		;
	set_policy(POLICY());
	await(next_event(events).type == GPUSCHED_EVENT_POLICY_SET);
}

ARBITER_WITH_CARDS(namespaces, 2)

static void write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	must(file && fputs(text, file) >= 0 && !fclose(file));
}

static void relay_to_parent(const void *body)
{
	struct peer inner = spawn(*(void (*const *)(const void *))body, NULL);

	tell(parent, inner.pid);
	for (;;) {
		tell(parent, hear(inner));
		tell(inner, hear(parent));
	}
}

/* In there, the test's user is 4242. It tells 0 if this machine won't allow that. */
static void contain(const void *body)
{
	char map[32];

	snprintf(map, sizeof(map), "4242 %u 1", geteuid());
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET)) {
		tell(parent, 0);
		return;
	}
	write_text("/proc/self/uid_map", map);
	relay_to_parent(body);
}

#define SPAWN_CONTAINED(peer, inner_pid, function)                                                 \
	do {                                                                                       \
		void (*body)(const void *) = function;                                             \
                                                                                                   \
		(peer) = spawn(contain, &body);                                                    \
		(inner_pid) = hear(peer);                                                          \
		if (!(inner_pid))                                                                  \
			SKIP(return, "namespaces are not allowed here");                           \
	} while (0)

static void look_from_inside(const void *unused)
{
	struct gpusched_claim *claim = hold(OPTIONS());
	struct gpusched_claim_entry own = entry_of(gpusched_claim_id(claim));

	(void)unused;
	must(own.pid == 1 && own.uid == 4242);
	tell(parent, (int64_t)own.state.id);
	own = entry_of(hear(parent));
	must(own.size && own.pid == 0);
	tell(parent, try_claim(OPTIONS()));
	hear(parent);
}

TEST_F(namespaces, each_see_their_own_pids_and_uids_and_still_exclude_each_other)
{
	struct gpusched_claim_entry inner;
	struct gpusched_claim *waiter;
	struct peer container;
	int64_t pid;

	SPAWN_CONTAINED(container, pid, look_from_inside);
	inner = entry_of(hear(container));
	EXPECT_EQ(pid, inner.pid);
	EXPECT_EQ(geteuid(), inner.uid);
	tell(container, (int64_t)gpusched_claim_id(hold(OPTIONS())));
	EXPECT_EQ(-EAGAIN, hear(container));

	/* Only SIGKILL reaches the first process of a namespace. */
	waiter = enqueue(OPTIONS());
	set_policy(POLICY(.grace_ms = 10));
	ASSERT_EQ(0, gpusched_evict(rig.arbiter, inner.state.id));
	EXPECT_EQ(0b01, granted(waiter));
}

static void listen_from_inside(const void *unused)
{
	struct gpusched_events *events;

	(void)unused;
	must(!gpusched_arbiter_open(NULL, 0, &rig.arbiter));
	events = listen_now();
	tell(parent, 0);
	hear(parent);
	tell(parent, (int64_t)next_event(events).claim);
	hear(parent);
}

TEST_F(namespaces, all_get_events)
{
	struct peer container;
	int64_t pid, id;

	SPAWN_CONTAINED(container, pid, listen_from_inside);
	hear(container);
	id = (int64_t)gpusched_claim_id(hold(OPTIONS()));
	tell(container, 0);
	EXPECT_EQ(id, hear(container));
}

TEST_HARNESS_MAIN
