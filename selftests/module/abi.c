// SPDX-License-Identifier: GPL-2.0
/* The rules of the ABI. The debug guest also runs this as a 32-bit program. */
#include <sys/resource.h>

#include "raw.h"

MODULE_WITH_A_CARD(abi)

static const struct {
	unsigned long command;
	size_t size, fixed_size;
	bool on_claim;
} structs[] = {
	{ GPUSCHED_IOC_CLAIM, sizeof(struct gpusched_claim_args), 752, false },
	{ GPUSCHED_IOC_STATUS, sizeof(struct gpusched_status_args), 200, false },
	{ GPUSCHED_IOC_GET_POLICY, sizeof(struct gpusched_policy_args), 2216, false },
	{ GPUSCHED_IOC_SET_POLICY, sizeof(struct gpusched_policy_args), 2216, false },
	{ GPUSCHED_IOC_EVICT, sizeof(struct gpusched_target_args), 16, false },
	{ GPUSCHED_IOC_ADD_CARD, sizeof(struct gpusched_card_entry), 200, false },
	{ GPUSCHED_IOC_REMOVE_CARD, sizeof(struct gpusched_target_args), 16, false },
	{ GPUSCHED_IOC_DRAIN, sizeof(struct gpusched_target_args), 16, false },
	{ GPUSCHED_IOC_RESUME, sizeof(struct gpusched_target_args), 16, false },
	{ GPUSCHED_IOC_WAIT, sizeof(struct gpusched_wait_args), 360, true },
	{ GPUSCHED_IOC_YIELD, sizeof(struct gpusched_yield_args), 632, true },
};

TEST_F(abi, checks_the_size_and_address_of_each_struct)
{
	int held = claim_a_card();

	for (size_t i = 0; i < ARRAY_SIZE(structs); i++) {
		int fd = structs[i].on_claim ? held : device;
		unsigned long command = structs[i].command;
		uint32_t words[2048] = { structs[i].size - 1 };

		EXPECT_EQ(structs[i].fixed_size, structs[i].size);
		EXPECT_EQ(EINVAL, call(fd, command, words));
		words[0] = sizeof(words);
		EXPECT_EQ(E2BIG, call(fd, command, words));
		words[0] = structs[i].size + 4;
		words[structs[i].size / 4] = 1;
		EXPECT_EQ(E2BIG, call(fd, command, words));
		EXPECT_EQ(EFAULT, call(fd, command, NULL));
		EXPECT_EQ(ENOTTY, call(structs[i].on_claim ? device : held, command, words));

		/* The second word is the flags, in all but CLAIM, which zeros make invalid. */
		words[0] = structs[i].size;
		words[1] = 1U << 31;
		EXPECT_EQ(EINVAL, call(fd, command, words));
	}
	EXPECT_EQ(ENOTTY, call(device, GPUSCHED_IOC_CLAIM - 1, NULL));
	EXPECT_EQ(ENOTTY, call(held, GPUSCHED_IOC_RELEASE + 1, NULL));
	EXPECT_EQ(EINVAL, call(held, GPUSCHED_IOC_RELEASE, &held));
}

TEST_F(abi, serves_a_newer_header_that_leaves_its_new_fields_zero)
{
	struct {
		struct gpusched_claim_args known;
		uint64_t newer, beyond;
	} args = { { .size = sizeof(args) - 8, .terms.min_cards = 1 }, 0, 77 };
	struct {
		struct gpusched_card_entry known;
		uint64_t newer;
	} cards[2];

	ASSERT_EQ(0, call(device, GPUSCHED_IOC_CLAIM, &args));
	EXPECT_EQ(GPUSCHED_PHASE_HELD, args.known.state.phase);
	EXPECT_EQ(77, args.beyond);

	add_card(1);
	memset(cards, 0xa5, sizeof(cards));
	ASSERT_EQ(0, call(device, GPUSCHED_IOC_STATUS,
			  ARGS(status_args, .cards = (uintptr_t)cards,
			       .card_size = sizeof(cards[0]), .num_cards = 2)));
	EXPECT_EQ(1, cards[0].known.holders);
	EXPECT_EQ(0, cards[0].newer);
	EXPECT_STREQ("card 1", cards[1].known.uuid);
}

TEST_F(abi, refuses_malformed_terms)
{
	struct gpusched_claim_args *bad[] = {
		CLAIM_ARGS(.min_cards = 1),
		CLAIM_ARGS(.min_cards = 1),
		CLAIM_ARGS(.min_cards = 0),
		CLAIM_ARGS(.min_cards = 2, .max_cards = 1),
		CLAIM_ARGS(.min_cards = 1, .flags = GPUSCHED_CLAIM_ALL),
		CLAIM_ARGS(.min_cards = 1, .flags = GPUSCHED_CLAIM_CAN_YIELD << 1),
		CLAIM_ARGS(.min_cards = 1, .priority = GPUSCHED_PRIORITY_URGENT + 1),
		CLAIM_ARGS(.min_cards = 1, .reserved = 1),
		CLAIM_ARGS(.min_cards = 1, .candidates.reserved = 1),
		CLAIM_ARGS(.min_cards = 1, .candidates.count = GPUSCHED_MAX_CARDS + 1),
	};

	memset(bad[0]->terms.name, 'x', GPUSCHED_NAME_SIZE);
	memset(bad[1]->terms.group, 'x', GPUSCHED_GROUP_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(EINVAL, call(device, GPUSCHED_IOC_CLAIM, bad[i]));
		EXPECT_EQ(-1, bad[i]->fd);
	}
	EXPECT_EQ(0, count_claims());
}

TEST_F(abi, refuses_malformed_cards_and_policies)
{
	struct gpusched_card_entry *endless = ARGS(card_entry);
	struct gpusched_policy_args *bad[] = {
		ARGS(policy_args),
		ARGS(policy_args, .num_rules = GPUSCHED_MAX_CARDS + 1),
		ARGS(policy_args, .num_rules = 2),
		ARGS(policy_args, .num_rules = 1, .rules = { { .groups = 1 } }),
		ARGS(policy_args, .num_rules = 1, .rules = { { .min_priority = 5 } }),
		ARGS(policy_args, .num_permits = GPUSCHED_MAX_PERMITS + 1),
		ARGS(policy_args, .num_permits = 1,
		     .permits = { { 3, 0, GPUSCHED_PRIORITY_HIGH } }),
		ARGS(policy_args, .open_priority = GPUSCHED_PRIORITY_BACKGROUND),
	};

	memset(bad[0]->groups[GPUSCHED_MAX_GROUPS - 1], 'x', GPUSCHED_GROUP_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(EINVAL, call(device, GPUSCHED_IOC_SET_POLICY, bad[i]));
	memset(endless->uuid, 'x', sizeof(endless->uuid));
	EXPECT_EQ(EINVAL, call(device, GPUSCHED_IOC_ADD_CARD, endless));
	EXPECT_EQ(EINVAL,
		  call(device, GPUSCHED_IOC_ADD_CARD, ARGS(card_entry, .name = "no identity")));
	EXPECT_EQ(ENOENT, call(device, GPUSCHED_IOC_DRAIN, ARGS(target_args, .id = 1ULL << 32)));
}

TEST_F(abi, writes_no_more_claims_than_there_is_room_for)
{
	struct gpusched_claim_entry claims[2];
	struct gpusched_status_args *status =
		ARGS(status_args, .claims = (uintptr_t)claims, .claim_size = sizeof(claims[0]),
		     .num_claims = 1);

	claim_a_card();
	claim_a_card();
	memset(claims, 0xa5, sizeof(claims));
	ASSERT_EQ(0, call(device, GPUSCHED_IOC_STATUS, status));
	EXPECT_EQ(2, status->num_claims);
	EXPECT_EQ(getpid(), claims[0].pid);
	EXPECT_EQ(0xa5a5a5a5, claims[1].size);
	status->claims = 8;
	status->num_cards = 0;
	EXPECT_EQ(EFAULT, call(device, GPUSCHED_IOC_STATUS, status));
}

TEST_F(abi, leaves_no_claim_when_it_cannot_hand_one_over)
{
	struct gpusched_claim_args *args = mmap(NULL, sizeof(*args), PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rlimit none = {};

	*args = *CLAIM_ARGS(.min_cards = 1);
	ASSERT_EQ(0, mprotect(args, sizeof(*args), PROT_READ));
	EXPECT_EQ(EFAULT, call(device, GPUSCHED_IOC_CLAIM, args));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	EXPECT_EQ(EMFILE, call(device, GPUSCHED_IOC_CLAIM, CLAIM_ARGS(.min_cards = 1)));
	EXPECT_EQ(0, count_claims());
}

TEST_F(abi, keeps_a_claim_from_cards_that_it_gave_back)
{
	struct gpusched_yield_args *first =
		ARGS(yield_args, .avoid_ns = 1000 * SECOND, .avoid = { .count = 1, .ids = { 0 } });
	struct gpusched_yield_args *second =
		ARGS(yield_args, .deadline_ns = patient_deadline(), .avoid_ns = 50 * MILLISECOND,
		     .avoid = { .count = 1, .ids = { 1 } });
	int fd = claim_a_card(), behind = claim_a_card();
	uint64_t start;

	EXPECT_EQ(ETIMEDOUT, call(fd, GPUSCHED_IOC_YIELD, first));
	EXPECT_EQ(GPUSCHED_WHY_AVOIDING, first->state.why);
	EXPECT_EQ(ETIMEDOUT, wait_until(behind, 0));
	close(behind);
	add_card(1);
	EXPECT_EQ(0, wait_until(fd, 0));
	start = monotonic_ns();
	EXPECT_EQ(0, call(fd, GPUSCHED_IOC_YIELD, second));
	EXPECT_LE(start + 50 * MILLISECOND, monotonic_ns());
}

TEST_F(abi, admits_claims_from_at_most_256_users)
{
	int first = claim_a_card();

	for (uid_t user = 1; user < GPUSCHED_MAX_USERS; user++) {
		ASSERT_EQ(0, seteuid(0) || seteuid(user));
		claim_a_card();
	}
	ASSERT_EQ(0, seteuid(0) || seteuid(GPUSCHED_MAX_USERS));
	EXPECT_EQ(EDQUOT, call(device, GPUSCHED_IOC_CLAIM, CLAIM_ARGS(.min_cards = 1)));
	close(first);
	EXPECT_EQ(0, call(device, GPUSCHED_IOC_CLAIM, CLAIM_ARGS(.min_cards = 1)));
}

TEST_HARNESS_MAIN
