// SPDX-License-Identifier: MIT
#include "broker_sandbox.h"

#include <gpusched/discovery.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "claims/raw_client.h"

static char folder[256];

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
void __wrap_owner_signal(int pidfd, const struct identity *identity, int signal)
{
	(void)pidfd, (void)identity, (void)signal;
}

void sandbox_remove_files(void)
{
	unlink(sandbox_path(""));
	unlink(sandbox_path(".state"));
	unlink(sandbox_path(".owners"));
}

static void remove_folder(void)
{
	sandbox_remove_files();
	rmdir(folder);
}

const char *sandbox_path(const char *suffix)
{
	static char path[sizeof(folder) + 32];

	if (!folder[0]) {
		snprintf(folder, sizeof(folder), "%s/fuzz.XXXXXX", getenv("TMPDIR") ?: "/tmp");
		if (!mkdtemp(folder) || atexit(remove_folder) != 0)
			abort();
	}
	snprintf(path, sizeof(path), "%s/socket%s", folder, suffix);
	return path;
}

struct gpusched_broker *sandbox_open(void)
{
	struct gpusched_card cards[2];
	struct gpusched_broker_options options = { .size = sizeof(options),
						   .socket = sandbox_path(""),
						   .cards = cards,
						   .card_count = 2,
						   .flags = GPUSCHED_BROKER_RECORD };
	struct gpusched_broker *broker;
	int error;

	gpusched_virtual_card(0, &cards[0]);
	gpusched_virtual_card(1, &cards[1]);
	error = gpusched_broker_open(&options, &broker);
	if (error && error != -EBADMSG)
		abort();
	return broker;
}

int sandbox_connect(struct gpusched_broker *broker)
{
	int fd = raw_connect(sandbox_path(""));

	if (fd < 0 || !raw_greet(fd, getpid(), PROTOCOL_VERSION))
		abort();
	sandbox_run(broker);
	return fd;
}

static void check_card(const struct gs_core *core, unsigned int slot)
{
	uint64_t room = core->cards[slot].entry.memory;
	unsigned int holders = 0;
	bool whole = false;

	for (const struct gs_claim *claim = core->holders.head; claim; claim = claim->next) {
		if (!(claim->held >> slot & 1) || (claim->terms.flags & GPUSCHED_CLAIM_NO_LOCK))
			continue;
		whole |= !claim->terms.memory;
		if ((++holders > 1 && whole) || claim->terms.memory > room)
			abort();
		room -= claim->terms.memory;
	}
}

void sandbox_run(struct gpusched_broker *broker)
{
	while (wait_readable(gpusched_broker_fd(broker), GPUSCHED_NO_WAIT) == 0)
		if (gpusched_broker_dispatch(broker, 0) != 0)
			abort();
	for (unsigned int slot = 0; slot < GPUSCHED_MAX_CARDS; slot++)
		check_card(&broker->core, slot);
}
