// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "load.h"
#include "rig.h"

struct rig rig;

static void start_module(int cards)
{
	char *folder = rig.broker.directory;

	snprintf(folder, sizeof(rig.broker.directory), "%s/rig.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	must(mkdtemp(folder) && !chdir(folder));
	reload_module();
	must(!gpusched_arbiter_open(NULL, 0, &rig.arbiter));
	for (int i = 0; i < cards; i++)
		must(!add_card(i, CARD_MEMORY, NULL));
}

static void start_broker(int cards)
{
	char *build = realpath(getenv("BUILD") ?: "build", NULL);

	must(build && !setenv("BUILD", build, 1) && !test_broker_start(&rig.broker, cards));
	free(build);
	must(!chdir(rig.broker.directory) && !chmod("socket", 0666));
	setenv("GPUSCHED_SOCKET", "/proc/self/cwd/socket", 1);
	must(!gpusched_arbiter_open(NULL, 0, &rig.arbiter));
}

void rig_start(int cards)
{
	rig.is_module = !strcmp(getenv("ARBITER") ?: "", "module");
	if (rig.is_module)
		start_module(cards);
	else
		start_broker(cards);
	must(gpusched_arbiter_is_module(rig.arbiter) == rig.is_module);
	/* By this path other users reach the folder, though those above it are private. */
	must(!chmod(".", 0777) && !setenv("TMPDIR", "/proc/self/cwd", 1));
}

void rig_stop(void)
{
	kill_peers();
	gpusched_arbiter_close(rig.arbiter);
	test_broker_kill(&rig.broker);
	remove_tree(rig.broker.directory);
}

int add_card(uint32_t serial, uint64_t memory, uint32_t *id)
{
	struct gpusched_card card = {
		.is_virtual = true, .has_uuid = true, .memory = memory, .name = "test card"
	};

	memset(card.uuid_bytes, 0xc0, sizeof(card.uuid_bytes));
	memcpy(card.uuid_bytes, &serial, sizeof(serial));
	return gpusched_card_add(rig.arbiter, &card, id);
}

void set_policy(struct gpusched_policy_args *policy)
{
	must(!gpusched_policy_set(rig.arbiter, policy));
}

struct gpusched_claim *hold(const struct gpusched_claim_options *options)
{
	struct gpusched_claim *claim;

	must(!gpusched_claim_acquire(options, GPUSCHED_NO_WAIT, &claim));
	return claim;
}

struct gpusched_claim *enqueue(const struct gpusched_claim_options *options)
{
	struct gpusched_claim *claim;

	must(!gpusched_claim_submit(options, &claim) && waits(claim));
	return claim;
}

int try_claim(const struct gpusched_claim_options *options)
{
	struct gpusched_claim *claim;
	int err = gpusched_claim_acquire(options, GPUSCHED_NO_WAIT, &claim);

	if (!err)
		release(claim);
	return err;
}

void release(struct gpusched_claim *claim)
{
	uint64_t id = gpusched_claim_id(claim);

	gpusched_claim_release(claim);
	await(!entry_of(id).size);
}

uint64_t granted(struct gpusched_claim *claim)
{
	uint64_t cards = 0;

	must(!gpusched_claim_wait(claim, patient_deadline()));
	for (size_t i = 0; i < gpusched_claim_card_count(claim); i++)
		cards |= 1ULL << gpusched_claim_card(claim, i)->id;
	return cards;
}

struct gpusched_claim_state state_of(struct gpusched_claim *claim)
{
	struct gpusched_claim_state state;

	memset(&state, 0xa5, sizeof(state));
	gpusched_claim_inspect(claim, &state);
	return state;
}

bool waits(struct gpusched_claim *claim)
{
	return state_of(claim).phase == GPUSCHED_PHASE_WAITING;
}

bool is_asked(struct gpusched_claim *claim)
{
	return state_of(claim).flags & GPUSCHED_STATE_YIELD_ASKED;
}

struct gpusched_claim_entry entry_of(uint64_t id)
{
	struct gpusched_claim_entry entry = {};
	struct gpusched_arbiter *arbiter;
	struct gpusched_status *status;

	/* A handle of its own, since peers ask too. */
	must(!gpusched_arbiter_open(NULL, 0, &arbiter) && !gpusched_status_read(arbiter, &status));
	for (size_t i = 0; i < status->claim_count; i++)
		if (status->claims[i]->state.id == id)
			entry = *status->claims[i];
	gpusched_status_free(status);
	gpusched_arbiter_close(arbiter);
	return entry;
}

struct gpusched_counters counters(void)
{
	struct gpusched_counters totals;
	struct gpusched_status *status;

	must(!gpusched_status_read(rig.arbiter, &status));
	totals = status->counters;
	gpusched_status_free(status);
	return totals;
}

struct gpusched_claim *hold_and_tell(const struct gpusched_claim_options *options)
{
	struct gpusched_claim *claim = hold(options);

	tell(parent, (int64_t)gpusched_claim_id(claim));
	return claim;
}

void hold_until_told(const void *options)
{
	hold_and_tell(options);
	hear(parent);
}
