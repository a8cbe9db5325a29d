// SPDX-License-Identifier: GPL-2.0
/* For test scripts: prints the cards that discovery finds, netlink lists, or a claim is granted. */
#include <err.h>
#include <gpusched/discovery.h>
#include <gpusched/status.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_card(const struct gpusched_card *card)
{
	printf("%s|%s|%u|%" PRIu64 "|%s\n", card->uuid, card->pci, card->render_minor,
	       card->memory >> 20, card->name);
}

static void discover(unsigned int flags)
{
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
	int count = gpusched_discover(flags, cards, GPUSCHED_CARDS_MAX);

	if (count < 0)
		errx(1, "%s", gpusched_last_error());
	for (int i = 0; i < count; i++)
		print_card(&cards[i]);
}

static void claim(void)
{
	struct gpusched_claim *held;

	if (gpusched_claim_acquire(NULL, GPUSCHED_NO_WAIT, &held) != 0)
		errx(1, "%s", gpusched_last_error());
	for (size_t i = 0; i < gpusched_claim_card_count(held); i++)
		print_card(gpusched_claim_card(held, i));
	gpusched_claim_release(held);
}

static void dump(void)
{
	struct gpusched_status *status;
	struct gpusched_card card;

	if (gpusched_status_dump(&status) != 0)
		errx(1, "%s", gpusched_last_error());
	for (size_t i = 0; i < status->card_count; i++) {
		gpusched_card_from_entry(status->cards[i], &card);
		print_card(&card);
	}
	for (size_t i = 0; i < status->claim_count; i++)
		puts(status->claims[i]->terms.name);
	gpusched_status_free(status);
}

static void register_cards(void)
{
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
	int count = gpusched_discover(GPUSCHED_DISCOVER_DRM_ONLY, cards, GPUSCHED_CARDS_MAX);
	struct gpusched_arbiter *arbiter;
	int error = count < 0 ? count : gpusched_arbiter_open(NULL, 0, &arbiter);

	for (int i = 0; !error && i < count; i++)
		error = gpusched_card_add(arbiter, &cards[i], NULL);
	if (error)
		errx(1, "%s", gpusched_last_error());
	gpusched_arbiter_close(arbiter);
}

int main(int argc, char **argv)
{
	const char *what = argc == 2 ? argv[1] : "";

	if (strcmp(what, "cuda") == 0)
		discover(0);
	else if (strcmp(what, "all") == 0)
		discover(GPUSCHED_DISCOVER_DRM_ONLY);
	else if (strcmp(what, "claim") == 0)
		claim();
	else if (strcmp(what, "dump") == 0)
		dump();
	else if (strcmp(what, "register") == 0)
		register_cards();
	else
		errx(2, "usage: claims-list cuda|all|claim|dump|register");
	return 0;
}
