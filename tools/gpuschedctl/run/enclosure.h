/* SPDX-License-Identifier: MIT */
/* What a command under `run` has to itself: a broker for its cards, and a TMPDIR. */
#ifndef CTL_RUN_ENCLOSURE_H
#define CTL_RUN_ENCLOSURE_H

#include <gpusched/broker.h>
#include <limits.h>

struct enclosure {
	char tmpdir[PATH_MAX];
	char control[96]; /* a folder for the socket, whose path has at most 107 bytes */
	struct gpusched_broker *broker;
	int renewals; /* readable after `gpuschedctl renew` */
	size_t card_count;
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
};

/* Gives 0, or -errno with a message; close it in either case. */
int enclosure_open(struct enclosure *enclosure, const struct gpusched_claim *claim);
void enclosure_close(struct enclosure *enclosure);

/* Sets the environment of the process that becomes the command. */
int enclosure_enter(const struct enclosure *enclosure);

#endif
