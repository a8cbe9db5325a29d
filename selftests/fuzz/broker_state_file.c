// SPDX-License-Identifier: MIT
/*
 * A broker starts on a real state file with some bytes changed. The first byte of
 * the input says whether to mend the checksums, and to cut the file short. Then
 * come edits: a region, two bytes of offset, and a value.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "broker_sandbox.h"
#include "claims/checksum.h"
#include "claims/raw_client.h"

#define CLAIMS 4
#define MEND(record)                                                                               \
	((record)->checksum =                                                                      \
		 checksum(&(record)->checksum + 1, sizeof(*(record)) - sizeof(uint64_t)))

static union {
	struct state_image image;
	uint8_t bytes[sizeof(struct state_image) + 16 * sizeof(struct state_slot)];
} sound, edited;

/* Two holders and two waiters. */
static void make_sound_file(void)
{
	struct gpusched_broker *broker = sandbox_open();
	int clients[CLAIMS];

	for (int i = 0; i < CLAIMS; i++) {
		struct claim_request request = { .token = i, .terms.min_cards = 1 };

		clients[i] = sandbox_connect(broker);
		raw_send(clients[i], GPUSCHED_IOC_CLAIM, &request, sizeof(request), -1);
		sandbox_run(broker);
	}
	if (broker->core.num_claims != CLAIMS ||
	    pread(broker->state.fd, &sound, sizeof(sound.bytes), 0) != sizeof(sound.bytes))
		abort();
	gpusched_broker_close(broker);
	for (int i = 0; i < CLAIMS; i++)
		close(clients[i]);
}

static void edit(uint8_t region, size_t offset, uint8_t value)
{
	struct settings_record *settings = &edited.image.copies[sound.image.current - 1];

	if (region % 8 < CLAIMS)
		((uint8_t *)&edited.image.slots[region % 8])[offset % sizeof(struct state_slot)] =
			value;
	else if (region % 8 == CLAIMS)
		((uint8_t *)&settings->policy)[offset % sizeof(settings->policy)] = value;
	else if (region % 8 == CLAIMS + 1)
		((uint8_t *)settings)[offset % offsetof(struct settings_record, cards[3])] = value;
	else
		edited.bytes[offset % offsetof(struct state_image, copies)] = value;
}

static void write_file(size_t size)
{
	FILE *file = fopen(sandbox_path(".state"), "we");

	if (!file || fwrite(edited.bytes, 1, size, file) != size || fclose(file) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gpusched_status_args everything = { .num_cards = 64, .num_claims = 64 };
	struct gpusched_broker *broker;

	if (!sound.image.magic)
		make_sound_file();
	if (size < 3)
		return 0;
	memcpy(&edited, &sound, sizeof(edited));
	for (size_t i = 3; i + 4 <= size; i += 4)
		edit(data[i], data[i + 1] | data[i + 2] << 8, data[i + 3]);
	for (int copy = 0; copy < 2 && !(data[0] & 1); copy++) {
		MEND(&edited.image.copies[copy]);
		for (int slot = 0; slot < CLAIMS; slot++)
			MEND(&edited.image.slots[slot].copies[copy]);
	}
	write_file(data[0] & 2 ? (data[1] | data[2] << 8) % sizeof(edited.bytes)
			       : sizeof(edited.bytes));

	broker = sandbox_open();
	if (broker) {
		int client = sandbox_connect(broker);

		raw_send(client, GPUSCHED_IOC_STATUS, &everything, sizeof(everything), -1);
		sandbox_run(broker);
		gpusched_broker_close(broker);
		close(client);
	}
	sandbox_remove_files();
	return 0;
}
