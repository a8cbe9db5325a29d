/* SPDX-License-Identifier: MIT */
/*
 * SOCKET.state: what the next broker needs if this one is killed.
 *
 * The file is mapped, so a record costs no system call. It need not outlast a
 * power cut, as no holder does. Each record has two copies: the spare is
 * written, and then one word is switched to it, so a kill never leaves half.
 */
#ifndef BROKER_STATE_FILE_H
#define BROKER_STATE_FILE_H

#include <linux/gpusched.h>
#include "broker/owner.h"

#define STATE_MAGIC 0x6465686373757067 /* "gpusched" */
#define STATE_VERSION 1
#define NO_SLOT SIZE_MAX

/* Each record starts with a checksum of its rest. */
struct settings_record {
	uint64_t checksum;
	uint64_t given_cards; /* a checksum of the cards that the broker was started with */
	uint32_t customized;  /* the administrator has changed something since */
	uint32_t next_card_id;
	uint64_t card_count;
	struct gpusched_card_entry cards[GPUSCHED_MAX_CARDS];
	struct gpusched_policy_args policy;
};

struct claim_record {
	uint64_t checksum;
	uint64_t token;
	struct identity owner;
	struct gpusched_claim_entry entry;
};

/* A word named current is 0 for no record, else 1 plus the index of the valid copy. */
struct state_slot {
	uint64_t current;
	struct claim_record copies[2];
};

struct state_image {
	uint64_t magic;
	char boot_id[40];
	uint64_t version;
	uint64_t next_claim_id;
	uint64_t event_seq;
	struct gpusched_counters counters;
	uint64_t current;
	struct settings_record copies[2];
	struct state_slot slots[];
};

struct state_file {
	char *path;
	int fd; /* holds the flock that makes a broker the only one */
	struct state_image *image;
	size_t slot_count;
	size_t *free_slots;
	size_t free_count;
};

/* Locks the file, or gives -EADDRINUSE. One from another boot is emptied; a damaged one refused. */
int state_open(struct state_file *state);
/* @keep is false to remove it. */
void state_close(struct state_file *state, bool keep);

bool state_was_deleted(const struct state_file *state);
void state_write_anew(struct state_file *state);

/* These give NULL where there is none. */
const struct settings_record *state_settings(const struct state_file *state);
const struct claim_record *state_claim(const struct state_file *state, size_t slot);

/* Fill in what the first call gives, and then make the second. */
struct settings_record *state_draft_settings(struct state_file *state);
void state_commit_settings(struct state_file *state);
struct claim_record *state_draft_claim(struct state_file *state, size_t slot);
void state_commit_claim(struct state_file *state, size_t slot);

int state_take_slot(struct state_file *state, size_t *slot);
void state_free_slot(struct state_file *state, size_t slot);

#endif
