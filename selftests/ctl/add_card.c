// SPDX-License-Identifier: MIT
/* Registers a card with the name in argv[1], which no real driver would give. */
#include <err.h>
#include <gpusched/arbiter.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct gpusched_card card = { .pci = "0000:3b:00.0" };
	struct gpusched_arbiter *arbiter;

	snprintf(card.name, sizeof(card.name), "%s", argv[argc - 1]);
	if (gpusched_arbiter_open(NULL, 0, &arbiter) || gpusched_card_add(arbiter, &card, NULL))
		errx(1, "%s", gpusched_last_error());
	gpusched_arbiter_close(arbiter);
	return 0;
}
