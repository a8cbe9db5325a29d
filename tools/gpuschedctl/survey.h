/* SPDX-License-Identifier: MIT */
/* A snapshot, and what goes on outside the arbiter: lock files and the cards' real use. */
#ifndef CTL_SURVEY_H
#define CTL_SURVEY_H

#include "lock_files.h"
#include "nvml.h"
#include "snapshot.h"
#include "table.h"

struct survey {
	struct gpusched_arbiter *arbiter;
	struct snapshot snapshot;
	struct lock_files locks;
	struct card_use use[GPUSCHED_MAX_CARDS]; /* in the order of the snapshot's cards */
};

/* Gives NULL, with a message, if the arbiter doesn't answer. */
struct survey *survey_read(struct gpusched_arbiter *arbiter);
struct survey *survey_take(struct gpusched_arbiter *arbiter);
void survey_free(struct survey *survey);

/* Whether a process on a card is known to have neither a claim on it nor its lock file. */
bool survey_is_unclaimed(const struct survey *survey, uint32_t card, pid_t pid);

/* The parts of the status that people read. */
void show_summary(const struct survey *survey, const struct screen *screen);
void show_cards(const struct survey *survey, const struct screen *screen);
void show_claims(const struct survey *survey, const struct screen *screen);

void print_survey_json(const struct survey *survey);

#endif
