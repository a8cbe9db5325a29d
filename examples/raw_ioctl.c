// SPDX-License-Identifier: MIT
/*
 * Claims a card from the module with nothing but ioctls, and holds it until
 * standard input ends. Unlike the library, it heeds neither CUDA_VISIBLE_DEVICES
 * nor bellperson's lock files.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/gpusched.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_SECONDS 60

/* Gives the claim, which is a descriptor of its own. This doesn't wait. */
static int join_queue(int device)
{
	struct gpusched_claim_args args = {
		.size = sizeof(args),
		.terms = { .min_cards = 1, .name = "raw-ioctl" },
	};

	if (ioctl(device, GPUSCHED_IOC_CLAIM, &args) == 0)
		return args.fd;
	if (errno == ENXIO)
		errx(1, "the claim can never be met: enum gpusched_why %u", args.state.why);
	err(1, "GPUSCHED_IOC_CLAIM");
}

static uint32_t wait_for_card(int claim)
{
	struct gpusched_wait_args args = { .size = sizeof(args) };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	args.deadline_ns = (now.tv_sec + PATIENCE_SECONDS) * 1000000000ULL + now.tv_nsec;
	/* The deadline is absolute and the claim keeps its place, so a signal costs nothing. */
	while (ioctl(claim, GPUSCHED_IOC_WAIT, &args) != 0)
		if (errno != EINTR)
			err(1, "GPUSCHED_IOC_WAIT");
	return args.state.cards.ids[0];
}

/* The UUID is what CUDA knows a card by. */
static void print_card(int device, uint32_t id)
{
	static struct gpusched_card_entry cards[GPUSCHED_MAX_CARDS];
	struct gpusched_status_args args = {
		.size = sizeof(args),
		.cards = (uintptr_t)cards,
		.card_size = sizeof(cards[0]),
		.claim_size = sizeof(struct gpusched_claim_entry),
		.num_cards = GPUSCHED_MAX_CARDS,
	};

	if (ioctl(device, GPUSCHED_IOC_STATUS, &args) != 0)
		err(1, "GPUSCHED_IOC_STATUS");
	for (uint32_t i = 0; i < args.num_cards; i++)
		if (cards[i].id == id)
			printf("Holding card %u, %s\n", id, cards[i].uuid);
	fflush(stdout);
}

int main(void)
{
	int device = open(GPUSCHED_DEVICE_PATH, O_RDWR | O_CLOEXEC), claim;
	char input[256];

	if (device < 0)
		err(1, GPUSCHED_DEVICE_PATH);
	claim = join_queue(device);
	print_card(device, wait_for_card(claim));

	while (read(STDIN_FILENO, input, sizeof(input)) > 0)
		;

	if (ioctl(claim, GPUSCHED_IOC_RELEASE, 0) != 0)
		err(1, "GPUSCHED_IOC_RELEASE");
	puts("Released");
	return 0;
}
