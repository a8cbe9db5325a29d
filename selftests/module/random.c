// SPDX-License-Identifier: GPL-2.0
/*
 * Random ioctls from several processes at once: sound structs with a few words
 * spoiled, since pure noise never gets past the first check. $SEED picks others.
 */
#include "raw.h"

#define PROCESSES 4
#define CALLS 10000
#define SLOTS 12
#define COMMANDS (GPUSCHED_IOC_RELEASE - GPUSCHED_IOC_CLAIM + 1)

MODULE_WITH_A_CARD(random_ioctls)

union args {
	struct gpusched_claim_args claim;
	struct gpusched_status_args status;
	struct gpusched_policy_args policy;
	struct gpusched_target_args target;
	struct gpusched_card_entry card;
	struct gpusched_wait_args wait;
	struct gpusched_yield_args yield;
	uint32_t words[1024];
};

static uint32_t below(uint32_t bound)
{
	return (uint32_t)random() % bound;
}

static uint32_t odd_word(void)
{
	static const uint32_t edges[] = { 0, 1, 63, 64, 65, 4096, 4097, INT32_MAX, 1U << 31, ~0U };

	return below(3) ? edges[below(ARRAY_SIZE(edges))] : (uint32_t)random() >> below(31);
}

static uint32_t recent_card;
static uint64_t recent_claim;

static void fill_sound(unsigned long command, union args *args)
{
	uint32_t card = recent_card - below(recent_card < 4 ? recent_card + 1 : 4);

	if (command == GPUSCHED_IOC_CLAIM) {
		args->claim = *CLAIM_ARGS(.flags = below(8) << 1, .priority = below(5),
					  .min_cards = 1 + !below(4), .memory = below(3),
					  .lease_ns = below(2) * MILLISECOND,
					  .candidates = { !below(3), 0, { card } });
	} else if (command == GPUSCHED_IOC_STATUS) {
		args->status = *ARGS(
			status_args, .card_size = sizeof(args->card), .num_cards = below(4),
			.claim_size = sizeof(struct gpusched_claim_entry), .num_claims = below(50));
	} else if (command == GPUSCHED_IOC_GET_POLICY || command == GPUSCHED_IOC_SET_POLICY) {
		args->policy =
			*ARGS(policy_args, .yield_ms = below(5), .groups = { "g" },
			      .num_rules = below(2), .rules = { { card, below(5), below(2) } });
	} else if (command == GPUSCHED_IOC_ADD_CARD) {
		args->card = *ARGS(card_entry, .memory = below(6), .uuid = { 'a' + below(6) });
	} else if (command == GPUSCHED_IOC_WAIT) {
		args->wait = *ARGS(wait_args);
	} else if (command == GPUSCHED_IOC_YIELD) {
		args->yield = *ARGS(yield_args, .avoid_ns = below(5) * MILLISECOND,
				    .avoid = { below(2), 0, { card } });
	} else {
		args->target =
			*ARGS(target_args,
			      .id = command == GPUSCHED_IOC_EVICT ? recent_claim - below(9) : card);
	}
}

/* Nothing may make a call block, write over this program, or end it early. */
static void make_harmless(unsigned long command, union args *args)
{
	static char arrays[GPUSCHED_MAX_CARDS * 4096];

	if (command == GPUSCHED_IOC_WAIT || command == GPUSCHED_IOC_YIELD)
		args->wait.deadline_ns %= monotonic_ns();
	if (command == GPUSCHED_IOC_SET_POLICY)
		args->policy.grace_ms |= 1U << 30;
	if (command == GPUSCHED_IOC_STATUS) {
		args->status.cards = below(8) ? (uintptr_t)arrays : 0;
		args->status.claims = below(8) ? (uintptr_t)arrays : ~0ULL - below(4096);
	}
}

static bool is_documented(int err)
{
	static const int documented[] = { 0,	  ENOTTY, EFAULT,    EINVAL,   E2BIG, EPERM,
					  EDQUOT, ENOSPC, EEXIST,    ENOENT,   EBUSY, ENXIO,
					  EAGAIN, ESTALE, ETIMEDOUT, ECANCELED };

	for (size_t i = 0; i < ARRAY_SIZE(documented); i++)
		if (err == documented[i])
			return true;
	return false;
}

/* Gives the bit of a command that succeeded. */
static uint32_t make_a_call(int *claims)
{
	unsigned long command = GPUSCHED_IOC_CLAIM + (below(4) ? below(COMMANDS + 1) : 0);
	bool is_bare = command >= GPUSCHED_IOC_RENEW && below(8);
	int *slot = &claims[below(SLOTS)], err;
	union args args = {};

	fill_sound(command, &args);
	for (uint32_t size = args.words[0]; !below(2);)
		args.words[below(below(2) ? 14 : size / 4 + 2)] = odd_word();
	make_harmless(command, &args);
	err = call(command >= GPUSCHED_IOC_WAIT || !below(50) ? *slot : device, command,
		   is_bare ? NULL : &args);
	must(is_documented(err));
	if (!err && command == GPUSCHED_IOC_CLAIM) {
		close(*slot);
		*slot = args.claim.fd;
		recent_claim = args.claim.state.id;
	}
	if (!err && command == GPUSCHED_IOC_ADD_CARD)
		recent_card = args.card.id;
	return (uint32_t)!err << (command - GPUSCHED_IOC_CLAIM);
}

static void make_calls(const void *seed)
{
	uint32_t succeeded = 0;
	int claims[SLOTS];

	srandom(*(const unsigned int *)seed);
	for (int i = 0; i < SLOTS; i++)
		claims[i] = dup(device);
	for (int i = 0; i < CALLS; i++)
		succeeded |= make_a_call(claims);
	must(succeeded == (1U << COMMANDS) - 1);
}

TEST_F_TIMEOUT(random_ioctls, give_documented_errors_and_leave_the_module_sound, 800)
{
	unsigned int seed = strtoul(getenv("SEED") ?: "1", NULL, 0) * PROCESSES;
	struct peer peers[PROCESSES];

	signal(SIGTERM, SIG_IGN);
	ASSERT_EQ(0, call(device, GPUSCHED_IOC_SET_POLICY, ARGS(policy_args, .grace_ms = ~0U)));
	for (int i = 0; i < PROCESSES; i++, seed++)
		peers[i] = spawn(make_calls, &seed);
	for (int i = 0; i < PROCESSES; i++)
		EXPECT_EQ(0, reap(peers[i]));
	await(!count_claims());
	close(device);
	await(!unload_module());
}

TEST_HARNESS_MAIN
