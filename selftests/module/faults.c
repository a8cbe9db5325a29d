// SPDX-License-Identifier: GPL-2.0
/*
 * Fails each allocation and each copy to or from user space in turn, through
 * /proc/thread-self/fail-nth. This needs the debug guest.
 */
#include <linux/genetlink.h>
#include <sys/socket.h>

#include "raw.h"

MODULE_WITH_A_CARD(faults)

static int fail_nth;

static void write_setting(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);

	must(write(fd, value, strlen(value)) > 0);
	close(fd);
}

static void arm(int nth)
{
	char text[16];

	if (!fail_nth) {
		write_setting("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
		write_setting("/sys/kernel/debug/failslab/verbose", "0");
		write_setting("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N");
		write_setting("/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem", "N");
		write_setting("/sys/kernel/debug/fail_page_alloc/min-order", "0");
		write_setting("/sys/kernel/debug/fail_page_alloc/verbose", "0");
		write_setting("/sys/kernel/debug/fail_usercopy/verbose", "0");
		fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	}
	must(pwrite(fail_nth, text, snprintf(text, sizeof(text), "%d", nth), 0) > 0);
}

/* Tells whether the fault came. One that is still armed may hit these two calls instead. */
static bool disarm(void)
{
	char left[16] = {};
	bool came = pread(fail_nth, left, sizeof(left) - 1, 0) > 0 && left[0] == '0';

	while (pwrite(fail_nth, "0", 1, 0) != 1)
		;
	return came;
}

/* Runs @attempt with the first fault, the second and so on. Gives how many there were. */
static int fail_each(int (*attempt)(void), void (*check)(int err))
{
	for (int nth = 1;; nth++) {
		bool came;
		int err;

		arm(nth);
		err = attempt();
		came = disarm();
		must(came ? !err || err == ENOMEM || err == EFAULT : !err);
		if (check)
			check(err);
		if (!came)
			return nth - 1;
	}
}

static struct gpusched_claim_args claim_args;
static int held;

static int attempt_claim(void)
{
	claim_args = *CLAIM_ARGS(.min_cards = 1);
	return call(device, GPUSCHED_IOC_CLAIM, &claim_args);
}

static void check_claim(int err)
{
	must(count_claims() == !err);
	must(err || (claim_args.state.phase == GPUSCHED_PHASE_HELD && !close(claim_args.fd)));
}

TEST_F(faults, in_claim_leave_no_claim)
{
	int count = fail_each(attempt_claim, check_claim);

	TH_LOG("%d faults", count);
	EXPECT_LE(5, count);
}

static int attempt_status(void)
{
	static struct gpusched_claim_entry claims[64];
	static struct gpusched_card_entry card;

	return call(device, GPUSCHED_IOC_STATUS,
		    ARGS(status_args, .cards = (uintptr_t)&card, .card_size = sizeof(card),
			 .num_cards = 1, .claims = (uintptr_t)claims,
			 .claim_size = sizeof(claims[0]), .num_claims = ARRAY_SIZE(claims)));
}

static int attempt_policy(void)
{
	struct gpusched_policy_args *policy = ARGS(policy_args);

	return call(device, GPUSCHED_IOC_GET_POLICY, policy)
		       ?: call(device, GPUSCHED_IOC_SET_POLICY, policy);
}

static int attempt_cards(void)
{
	static int serial;
	struct gpusched_card_entry *card = ARGS(card_entry);

	snprintf(card->uuid, sizeof(card->uuid), "new %d", serial++);
	return call(device, GPUSCHED_IOC_ADD_CARD, card) ?:
		       call(device, GPUSCHED_IOC_DRAIN, ARGS(target_args, .id = card->id)) ?:
		       call(device, GPUSCHED_IOC_RESUME, ARGS(target_args, .id = card->id)) ?:
		       call(device, GPUSCHED_IOC_REMOVE_CARD, ARGS(target_args, .id = card->id));
}

static int attempt_yield(void)
{
	return call(held, GPUSCHED_IOC_YIELD, ARGS(yield_args)) ?: wait_until(held, 0);
}

static void check_still_held(int err)
{
	(void)err;
	must(!wait_until(held, 0) && count_claims() == 2);
}

TEST_F(faults, in_other_calls_leave_the_holder_alone)
{
	int (*const attempts[])(void) = { attempt_status, attempt_policy, attempt_yield,
					  attempt_cards };

	held = claim_a_card();
	claim_a_card();
	attempt_status();
	for (size_t i = 0; i < ARRAY_SIZE(attempts); i++) {
		int count = fail_each(attempts[i], check_still_held);

		TH_LOG("%d faults", count);
		EXPECT_LE(4, count);
	}
}

static int listener, warnings;

/* The test guest has few groups, so joining all that exist finds ours without a look-up. */
static void listen_to_all_groups(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK };

	listener = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_GENERIC);
	must(!bind(listener, (struct sockaddr *)&address, sizeof(address)));
	for (int group = 1; group < 32; group++)
		setsockopt(listener, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group));
}

static int attempt_event(void)
{
	return call(device, GPUSCHED_IOC_DRAIN, ARGS(target_args));
}

static void check_event_or_warning(int err)
{
	char message[1024];

	if (!err && recv(listener, message, sizeof(message), 0) < 0) {
		must(errno == ENOBUFS);
		warnings++;
	}
	must(!call(device, GPUSCHED_IOC_RESUME, ARGS(target_args)));
	while (recv(listener, message, sizeof(message), 0) > 0)
		;
}

TEST_F(faults, in_sending_an_event_are_told_to_the_listener)
{
	listen_to_all_groups();
	fail_each(attempt_event, check_event_or_warning);
	EXPECT_LE(2, warnings);
}

TEST_F(faults, in_loading_leave_the_module_loadable)
{
	int nth = 0, failures = 0;

	close(device);
	for (bool came = true; came;) {
		int err;

		await(!unload_module());
		arm(++nth);
		err = load_module();
		came = disarm();
		failures += !!err;
		ASSERT_TRUE(came || !err);
	}
	TH_LOG("%d faults, of which %d failed the load", nth - 1, failures);
	EXPECT_LT(0, failures);
	open_fresh_module();
	EXPECT_EQ(0, wait_until(claim_a_card(), 0));
}

TEST_HARNESS_MAIN
