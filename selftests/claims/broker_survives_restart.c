// SPDX-License-Identifier: GPL-2.0
/* A broker is killed, and the next one carries on from its state file. */
#include <fcntl.h>
#include <gpusched/broker.h>
#include <gpusched/discovery.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "broker/state_file.h"
#include "conformance/suite.h"
#include "neighbours.h"

ARBITER_WITH_CARDS(restart, 2)

TEST_F(restart, knows_a_stopped_holder_and_sees_it_die)
{
	struct peer holder = spawn(hold_until_told, EVERY_CARD);
	uint64_t id = hear(holder);
	struct gpusched_claim *next;

	kill(holder.pid, SIGSTOP);
	restart_broker();
	EXPECT_EQ(holder.pid, entry_of(id).pid);
	restart_broker();
	next = enqueue(OPTIONS());
	EXPECT_GT(gpusched_claim_id(next), id);
	kill(holder.pid, SIGKILL);
	EXPECT_EQ(0b01, granted(next));
	EXPECT_TRUE(gpusched_claim_card(next, 0)->last_holder_died);
}

TEST_F(restart, frees_the_cards_of_a_holder_that_died_meanwhile)
{
	struct peer holder = spawn(hold_until_told, EVERY_CARD);

	hear(holder);
	test_broker_kill(&rig.broker);
	kill(holder.pid, SIGKILL);
	await(has_ended(holder.pid));
	restart_broker();
	EXPECT_EQ(1, counters().deaths);
	restart_broker();
	EXPECT_TRUE(gpusched_claim_card(hold(EVERY_CARD), 1)->last_holder_died);
}

TEST_F(restart, keeps_the_order_of_more_waiters_than_the_file_first_had_room_for)
{
	struct gpusched_claim *claims[40];

	claims[0] = hold(EVERY_CARD);
	for (size_t i = 1; i < ARRAY_SIZE(claims); i++)
		claims[i] = enqueue(EVERY_CARD);
	restart_broker();
	for (size_t i = ARRAY_SIZE(claims) - 1; i > 0; i--)
		await(state_of(claims[i]).why == GPUSCHED_WHY_BUSY);
	for (size_t i = 1; i < ARRAY_SIZE(claims); i++) {
		release(claims[i - 1]);
		EXPECT_EQ(0b11, granted(claims[i]));
		EXPECT_EQ(i + 1, gpusched_claim_id(claims[i]));
	}
}

TEST_F(restart, gets_a_release_made_while_no_broker_ran)
{
	struct gpusched_claim *claim = hold(EVERY_CARD);

	test_broker_kill(&rig.broker);
	gpusched_claim_release(claim);
	restart_broker();
	await(try_claim(EVERY_CARD) == 0);
	EXPECT_EQ(0, counters().deaths);
}

TEST_F(restart, gets_a_yield_made_while_no_broker_ran)
{
	struct gpusched_claim *holder = hold(OPTIONS(.min_cards = 2, .flags = GPUSCHED_CAN_YIELD));
	struct gpusched_claim *urgent = enqueue(OPTIONS(.priority = GPUSCHED_URGENT));

	test_broker_kill(&rig.broker);
	EXPECT_EQ(-EAGAIN, gpusched_claim_yield(holder, GPUSCHED_NO_WAIT));
	restart_broker();
	await(waits(holder));
	EXPECT_EQ(0b01, granted(urgent));
	release(urgent);
	EXPECT_EQ(0b11, granted(holder));
}

TEST_F(restart, reaches_a_holder_through_the_same_descriptor)
{
	struct gpusched_claim *holder = hold(
		OPTIONS(.min_cards = 2, .flags = GPUSCHED_CAN_YIELD | GPUSCHED_IGNORE_LOCK_FILES));
	int fd = gpusched_claim_fd(holder), phase;

	restart_broker();
	enqueue(OPTIONS(.priority = GPUSCHED_URGENT));
	do {
		ASSERT_TRUE(is_ready(fd, POLLIN, PATIENCE));
		phase = gpusched_claim_update(holder);
	} while (phase == GPUSCHED_HELD);
	EXPECT_EQ(GPUSCHED_ASKED_TO_YIELD, phase);
	EXPECT_FALSE(is_ready(fd, POLLIN, 0));
}

static atomic_int on_card, urgent_turns;
static atomic_bool stopping;

static void *yield_when_asked(void *claim)
{
	while (!stopping) {
		must(on_card++ == 0);
		usleep(100);
		on_card--;
		if (gpusched_claim_should_yield(claim))
			must(!gpusched_claim_yield(claim, GPUSCHED_FOREVER));
	}
	gpusched_claim_release(claim);
	return NULL;
}

static void *claim_urgently(void *unused)
{
	for (; !stopping; usleep(1000)) {
		struct gpusched_claim *claim;

		must(!gpusched_claim_acquire(OPTIONS(.priority = GPUSCHED_URGENT, ON(0)),
					     patient_deadline(), &claim));
		must(on_card++ == 0);
		usleep(100);
		on_card--;
		urgent_turns++;
		gpusched_claim_release(claim);
	}
	return unused;
}

TEST_F(restart, in_the_midst_of_yields_never_grants_a_card_twice)
{
	pthread_t holder, rival;

	must(!pthread_create(&holder, NULL, yield_when_asked,
			     hold(OPTIONS(.flags = GPUSCHED_CAN_YIELD, ON(0)))));
	must(!pthread_create(&rival, NULL, claim_urgently, NULL));
	for (int i = 0; i < 20; i++) {
		int before = urgent_turns;

		await(urgent_turns > before + 2);
		restart_broker();
	}
	stopping = true;
	pthread_join(holder, NULL);
	pthread_join(rival, NULL);
	await(try_claim(EVERY_CARD) == 0);
	EXPECT_GE(counters().yields, 1);
}

TEST_F(restart, keeps_cards_drains_and_the_policy_and_reuses_no_number)
{
	struct gpusched_policy_args policy = { .size = sizeof(policy) };
	uint32_t id;

	ASSERT_EQ(0, add_card(7, GIB, &id) || gpusched_card_remove(rig.arbiter, id));
	ASSERT_EQ(0, gpusched_card_drain(rig.arbiter, 0, true));
	set_policy(POLICY(.groups = { "fast" }, .num_rules = 1,
			  .rules = { { .id = 1, .groups = 1 } }));
	restart_broker();
	ASSERT_EQ(0, gpusched_policy_get(rig.arbiter, &policy));
	EXPECT_STREQ("fast", policy.groups[0]);
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(0))));
	EXPECT_EQ(0b10, granted(hold(OPTIONS(.group = "fast"))));
	ASSERT_EQ(0, add_card(8, GIB, &id));
	EXPECT_EQ(3, id);
}

TEST_F(restart, keeps_a_claim_without_a_lock_whose_card_was_removed)
{
	struct gpusched_claim *claim = hold(OPTIONS(.min_cards = 2, .flags = GPUSCHED_NO_LOCK));

	ASSERT_EQ(0, gpusched_card_remove(rig.arbiter, 0));
	restart_broker();
	EXPECT_EQ(1, entry_of(gpusched_claim_id(claim)).state.cards.count);
	EXPECT_EQ(GPUSCHED_HELD, gpusched_claim_update(claim));
}

TEST_F(restart, takes_other_cards_only_once_no_claim_is_left)
{
	struct gpusched_claim *claim = hold(OPTIONS());

	rig.broker.cards = 3;
	restart_broker();
	EXPECT_EQ(-ENXIO, try_claim(OPTIONS(ON(2))));
	release(claim);
	restart_broker();
	EXPECT_EQ(0, try_claim(OPTIONS(ON(2))));
}

TEST_F(restart, tells_a_listener_that_it_may_have_missed_events)
{
	struct gpusched_event_entry event;
	struct gpusched_events *events;

	ASSERT_EQ(0, gpusched_events_open(rig.arbiter, &events));
	restart_broker();
	EXPECT_EQ(-ENOBUFS, gpusched_events_read(events, patient_deadline(), &event));
	hold(OPTIONS());
	ASSERT_EQ(0, gpusched_events_read(events, patient_deadline(), &event));
	EXPECT_EQ(GPUSCHED_EVENT_GRANTED, event.type);
	gpusched_events_close(events);
}

TEST_F(restart, after_sigterm_finds_the_holders_too)
{
	struct peer holder = spawn(hold_until_told, EVERY_CARD);

	hear(holder);
	kill(rig.broker.pid, SIGTERM);
	ASSERT_EQ(0, reap((struct peer){ .pid = rig.broker.pid }));
	rig.broker.pid = 0;
	EXPECT_EQ(0, access("socket", F_OK));
	restart_broker();
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
}

TEST_F(restart, without_its_file_learns_of_holders_as_they_return)
{
	struct gpusched_claim *returns = hold(OPTIONS(ON(0))), *too_late = hold(OPTIONS(ON(1)));

	test_broker_kill(&rig.broker);
	ASSERT_EQ(0, unlink("socket.state"));
	restart_broker();
	hold(OPTIONS(ON(1)));
	EXPECT_EQ(GPUSCHED_HELD, gpusched_claim_update(returns));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(ON(0))));
	EXPECT_EQ(-ECONNRESET, gpusched_claim_update(too_late));
}

static void flip_bit(off_t offset)
{
	int fd = open("socket.state", O_RDWR | O_CLOEXEC);
	char byte;

	must(pread(fd, &byte, 1, offset) == 1);
	byte ^= 4;
	must(pwrite(fd, &byte, 1, offset) == 1 && close(fd) == 0);
}

static int open_second_broker(void)
{
	struct gpusched_broker_options options = { .size = sizeof(options),
						   .socket = "socket",
						   .flags = GPUSCHED_BROKER_RECORD };
	struct gpusched_broker *broker;
	int error = gpusched_broker_open(&options, &broker);

	gpusched_broker_close(broker);
	return error;
}

TEST_F(restart, refuses_a_damaged_or_foreign_file_and_leaves_it_as_it_is)
{
	static const struct {
		off_t offset;
		const char *complaint;
	} damages[] = {
		{ offsetof(struct state_image, magic), "is not a broker's state file" },
		{ offsetof(struct state_image, version), "has version 5" },
		{ offsetof(struct state_image, slots[0].current), "is damaged" },
		{ offsetof(struct state_image, slots[0].copies[0].owner.pid), "is damaged" },
	};

	hold(EVERY_CARD);
	EXPECT_EQ(-EADDRINUSE, open_second_broker());
	test_broker_kill(&rig.broker);
	for (size_t i = 0; i < ARRAY_SIZE(damages); i++) {
		flip_bit(damages[i].offset);
		EXPECT_EQ(-EBADMSG, open_second_broker());
		EXPECT_NE(NULL, strstr(gpusched_last_error(), damages[i].complaint));
		flip_bit(damages[i].offset);
	}
	restart_broker();
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
}

TEST_F(restart, forgets_the_claims_of_an_earlier_boot)
{
	hold(EVERY_CARD);
	test_broker_kill(&rig.broker);
	flip_bit(offsetof(struct state_image, boot_id));
	restart_broker();
	EXPECT_EQ(0, try_claim(EVERY_CARD));
}

static void be_broker_in_container(const void *unused __attribute__((unused)))
{
	enter_container();
	restart_broker();
	hear(parent);
}

static pid_t start_container_with_broker(void)
{
	return (pid_t)hear(spawn(be_broker_in_container, NULL));
}

TEST_F(restart, in_a_container_keeps_track_of_a_holder_that_it_cannot_see)
{
	struct gpusched_claim *next;
	struct peer holder;
	pid_t container;

	if (!can_make_containers())
		SKIP(return, "this user can't make pid and mount namespaces");
	test_broker_kill(&rig.broker);
	container = start_container_with_broker();
	holder = spawn(hold_until_told, EVERY_CARD);
	EXPECT_EQ(holder.pid, entry_of(hear(holder)).pid);
	kill(holder.pid, SIGSTOP);
	kill(container, SIGKILL);
	await(has_ended(container));

	container = start_container_with_broker();
	next = enqueue(OPTIONS());
	EXPECT_EQ(-ETIMEDOUT, gpusched_claim_wait(next, gpusched_deadline_after(0.3)));
	kill(holder.pid, SIGKILL);
	EXPECT_EQ(0b01, granted(next));
	kill(container, SIGKILL);
	await(has_ended(container));
}

TEST_HARNESS_MAIN
