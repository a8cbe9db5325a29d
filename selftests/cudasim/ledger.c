// SPDX-License-Identifier: MIT
/*
 * How much of a card all processes use. Each locks a range of the card's file,
 * one byte longer than what it uses. Such a lock ends with the last descriptor,
 * so a forked child pins its dead parent's memory, as with the real driver.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim.h"

#define SLOTS 64
#define SLOT_BYTES ((off_t)1 << 48)

static int set_lock(CUcontext card, short type, off_t start, off_t length)
{
	struct flock range = {
		.l_type = type,
		.l_start = card->ledger_slot * SLOT_BYTES + start,
		.l_len = length,
	};

	return fcntl(card->ledger, F_OFD_SETLK, &range);
}

CUresult ledger_open(CUcontext card)
{
	char path[PATH_MAX];

	if (!settings.directory)
		return CUDA_SUCCESS;
	snprintf(path, sizeof(path), "%s/nvidia%u", settings.directory, card->number);
	card->ledger = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (card->ledger < 0)
		return misuse(CUDA_ERROR_OPERATING_SYSTEM, "%s: %s", path, strerror(errno));
	for (card->ledger_slot = 0; card->ledger_slot < SLOTS; card->ledger_slot++)
		if (!set_lock(card, F_WRLCK, 0, 1))
			return CUDA_SUCCESS;
	ledger_close(card);
	return misuse(CUDA_ERROR_OUT_OF_MEMORY, "more than %d processes use the card", SLOTS);
}

void ledger_close(CUcontext card)
{
	if (card->ledger >= 0)
		close(card->ledger);
	card->ledger = -1;
}

void ledger_record(CUcontext card, size_t used_bytes)
{
	off_t length = (off_t)used_bytes + 1;

	card->used_bytes = used_bytes;
	if (card->ledger < 0)
		return;
	set_lock(card, F_WRLCK, 0, length);
	set_lock(card, F_UNLCK, length, SLOT_BYTES - length);
}

size_t ledger_total(CUcontext card)
{
	size_t total = card->used_bytes;

	for (off_t slot = 0; card->ledger >= 0 && slot < SLOTS; slot++) {
		struct flock other = { .l_type = F_WRLCK,
				       .l_start = slot * SLOT_BYTES,
				       .l_len = 1 };

		if (!fcntl(card->ledger, F_OFD_GETLK, &other) && other.l_type != F_UNLCK)
			total += other.l_len - 1;
	}
	return total;
}
