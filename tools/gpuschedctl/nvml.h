/* SPDX-License-Identifier: MIT */
/* What NVIDIA's management library knows of a card's real use, where it is installed. */
#ifndef CTL_NVML_H
#define CTL_NVML_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MAX_CARD_USERS 256

struct card_user {
	pid_t pid;
	uint64_t memory; /* 0 if the driver won't say */
};

struct card_use {
	bool known;
	uint64_t memory;
	unsigned int user_count;
	struct card_user users[MAX_CARD_USERS];
};

/* @uuid has its "GPU-". Without NVML, or for a card that it doesn't know, @use->known is false. */
void nvml_read(const char *uuid, struct card_use *use);

#endif
