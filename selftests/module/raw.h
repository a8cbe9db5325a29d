/* SPDX-License-Identifier: GPL-2.0 */
/* The module through its bare ioctls, with no library. These tests run only in a guest. */
#ifndef RAW_H
#define RAW_H

#include <fcntl.h>
#include <kselftest_harness.h>
#include <linux/gpusched.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "conformance/load.h"
#include "conformance/peer.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 200

#define ARGS(name, ...)                                                                            \
	(&(struct gpusched_##name){ .size = sizeof(struct gpusched_##name), __VA_ARGS__ })
#define CLAIM_ARGS(...) ARGS(claim_args, .terms = { __VA_ARGS__ })

static int device;

/* Gives the errno, or 0. */
static inline int call(int fd, unsigned long command, void *args)
{
	return ioctl(fd, command, args) ? errno : 0;
}

static inline void add_card(int serial)
{
	struct gpusched_card_entry *card = ARGS(card_entry, .memory = 16ULL << 30);

	snprintf(card->uuid, sizeof(card->uuid), "card %d", serial);
	must(!call(device, GPUSCHED_IOC_ADD_CARD, card));
}

static inline int claim(struct gpusched_claim_args *args)
{
	must(!call(device, GPUSCHED_IOC_CLAIM, args));
	return args->fd;
}

static inline int claim_a_card(void)
{
	return claim(CLAIM_ARGS(.min_cards = 1));
}

static inline int wait_until(int fd, uint64_t deadline)
{
	return call(fd, GPUSCHED_IOC_WAIT, ARGS(wait_args, .deadline_ns = deadline));
}

static inline uint32_t count_claims(void)
{
	struct gpusched_status_args *status = ARGS(status_args);

	must(!call(device, GPUSCHED_IOC_STATUS, status));
	return status->num_claims;
}

static inline void open_fresh_module(void)
{
	reload_module();
	device = open(GPUSCHED_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	must(device >= 0);
	add_card(0);
}

#define MODULE_WITH_A_CARD(name)                                                                   \
	FIXTURE(name){};                                                                           \
	FIXTURE_SETUP(name)                                                                        \
	{                                                                                          \
		open_fresh_module();                                                               \
	}                                                                                          \
	FIXTURE_TEARDOWN(name)                                                                     \
	{                                                                                          \
		kill_peers();                                                                      \
	}

#endif
