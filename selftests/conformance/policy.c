// SPDX-License-Identifier: GPL-2.0
/* Groups, reservations, and what each user may do. */
#include "suite.h"

ARBITER_WITH_CARDS(policy, 3)

#define GUEST_USER 61001
#define GUEST_GROUP 61002

#define TWO_GROUPS                                                                                 \
	POLICY(.groups = { "seal", [5] = "window" }, .num_rules = 2,                               \
	       .rules = { { 1, 0, 1 }, { 2, 0, 1 | 1 << 5 } })

TEST_F(policy, groups_name_sets_of_cards)
{
	set_policy(TWO_GROUPS);
	EXPECT_EQ(-ENXIO, try_claim(OPTIONS(.group = "seal", ON(0))));
	EXPECT_EQ(0b110, granted(hold(OPTIONS(.group = "seal", .min_cards = GPUSCHED_EVERY_CARD))));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS(.group = "window")));
}

TEST_F(policy, changes_reach_those_who_wait)
{
	struct gpusched_claim *seal, *window;

	set_policy(TWO_GROUPS);
	hold(OPTIONS(ON(1, 2), .min_cards = 2));
	seal = enqueue(OPTIONS(.group = "seal"));
	window = enqueue(OPTIONS(.group = "window"));
	set_policy(
		POLICY(.groups = { [3] = "seal" }, .num_rules = 1, .rules = { { 0, 0, 1 << 3 } }));
	EXPECT_EQ(0b001, granted(seal));
	EXPECT_EQ(-ENXIO, gpusched_claim_wait(window, patient_deadline()));
	EXPECT_EQ(GPUSCHED_WHY_UNKNOWN_GROUP, state_of(window).why);
}

TEST_F(policy, reserves_cards_for_a_priority_and_above)
{
	set_policy(POLICY(.num_rules = 1, .rules = { { 2, GPUSCHED_PRIORITY_HIGH, 0 } }));
	EXPECT_EQ(0b011, granted(hold(OPTIONS(.min_cards = GPUSCHED_EVERY_CARD))));
	EXPECT_EQ(-EAGAIN, try_claim(OPTIONS()));
	EXPECT_EQ(0, try_claim(OPTIONS(.priority = GPUSCHED_HIGH)));
	EXPECT_EQ(0, try_claim(OPTIONS(.priority = GPUSCHED_URGENT)));
}

TEST_F(policy, uses_reserved_cards_first_for_those_who_may_have_them)
{
	set_policy(POLICY(.num_rules = 1, .rules = { { 2, GPUSCHED_PRIORITY_HIGH, 0 } }));
	EXPECT_EQ(0b100, granted(hold(OPTIONS(.priority = GPUSCHED_HIGH))));
}

TEST_F(policy, is_set_whole_or_not_at_all)
{
	struct gpusched_policy_args *unknown_card = TWO_GROUPS, *same_name = TWO_GROUPS;
	struct gpusched_policy_args *kept = POLICY();

	set_policy(POLICY(.groups = { "old" }));
	unknown_card->rules[1].id = 7;
	strcpy(same_name->groups[5], "seal");
	EXPECT_EQ(-ENOENT, gpusched_policy_set(rig.arbiter, unknown_card));
	EXPECT_EQ(-EINVAL, gpusched_policy_set(rig.arbiter, same_name));
	ASSERT_EQ(0, gpusched_policy_get(rig.arbiter, kept));
	EXPECT_STREQ("old", kept->groups[0]);
	EXPECT_EQ(0, kept->num_rules);
}

TEST_F(policy, refuses_an_edit_of_a_stale_copy)
{
	struct gpusched_policy_args *copy = POLICY();

	ASSERT_EQ(0, gpusched_policy_get(rig.arbiter, copy));
	set_policy(TWO_GROUPS);
	EXPECT_EQ(-ESTALE, gpusched_policy_set(rig.arbiter, copy));
}

TEST_F(policy, can_be_set_again_after_a_card_has_gone)
{
	struct gpusched_policy_args *copy = POLICY();

	set_policy(TWO_GROUPS);
	ASSERT_EQ(0, gpusched_card_remove(rig.arbiter, 1));
	ASSERT_EQ(0, gpusched_policy_get(rig.arbiter, copy));
	EXPECT_EQ(1, copy->num_rules);
	EXPECT_EQ(0, gpusched_policy_set(rig.arbiter, copy));
}

static void try_each_priority(const void *unused)
{
	int highest = GPUSCHED_URGENT, err;

	(void)unused;
	become_user(GUEST_USER, GUEST_GROUP);
	while ((err = try_claim(OPTIONS(.priority = highest))) == -EACCES)
		highest--;
	must(!err);
	tell(parent, highest);
}

static int64_t highest_under(uint32_t kind, uint32_t id, uint32_t max_priority)
{
	set_policy(POLICY(.open_priority = GPUSCHED_PRIORITY_NORMAL, .num_permits = 1,
			  .permits = { { kind, id, max_priority } }));
	return hear(spawn(try_each_priority, NULL));
}

TEST_F(policy, limits_who_may_use_high_and_urgent)
{
	NEEDS_ROOT();
	EXPECT_EQ(GPUSCHED_URGENT, hear(spawn(try_each_priority, NULL)));
	EXPECT_EQ(GPUSCHED_HIGH,
		  highest_under(GPUSCHED_PERMIT_UID, GUEST_USER, GPUSCHED_PRIORITY_HIGH));
	EXPECT_EQ(GPUSCHED_URGENT,
		  highest_under(GPUSCHED_PERMIT_GID, GUEST_GROUP, GPUSCHED_PRIORITY_URGENT));
	EXPECT_EQ(GPUSCHED_NORMAL,
		  highest_under(GPUSCHED_PERMIT_UID, GUEST_GROUP, GPUSCHED_PRIORITY_URGENT));
	EXPECT_EQ(0, try_claim(OPTIONS(.priority = GPUSCHED_URGENT)));
}

static void try_to_administer(const void *others_claim)
{
	struct gpusched_claim *own;

	become_user(GUEST_USER, GUEST_GROUP);
	must(!gpusched_arbiter_open(NULL, 0, &rig.arbiter));
	must(add_card(100, GIB, NULL) == -EPERM);
	must(gpusched_card_remove(rig.arbiter, 1) == -EPERM);
	must(gpusched_card_drain(rig.arbiter, 1, true) == -EPERM);
	must(gpusched_card_drain(rig.arbiter, 1, false) == -EPERM);
	must(gpusched_policy_set(rig.arbiter, POLICY()) == -EPERM);
	must(gpusched_evict(rig.arbiter, *(const uint64_t *)others_claim) == -EPERM);
	own = enqueue(OPTIONS(ON(0)));
	must(!gpusched_evict(rig.arbiter, gpusched_claim_id(own)));
}

TEST_F(policy, leaves_other_users_only_their_own_claims_to_change)
{
	uint64_t id;

	NEEDS_ROOT();
	id = gpusched_claim_id(hold(OPTIONS(ON(0))));
	set_policy(POLICY(.claims_per_user = 1));
	EXPECT_EQ(0, reap(spawn(try_to_administer, &id)));
}

TEST_HARNESS_MAIN
