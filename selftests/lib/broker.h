/* SPDX-License-Identifier: MIT */
/* A private gpuschedd for a test. Link selftests/lib/broker.c and libgpusched. */
#ifndef SELFTESTS_LIB_BROKER_H
#define SELFTESTS_LIB_BROKER_H

#include <sys/types.h>

struct test_broker {
	char directory[256];
	char socket[272];
	unsigned int cards;
	pid_t pid;
};

/*
 * Starts a broker with virtual cards in a new folder, and waits until it answers.
 * Points GPUSCHED_SOCKET at it and TMPDIR at the folder, and unsets the variables
 * that shape a claim. The broker dies with the calling thread. Returns 0 or -1.
 */
int test_broker_start(struct test_broker *broker, unsigned int cards);

/* SIGKILL, which leaves its files behind. */
void test_broker_kill(struct test_broker *broker);

/* Kills it if it runs, and starts another with the same arguments. Returns 0 or -1. */
int test_broker_restart(struct test_broker *broker);

/* Kills it, removes the folder, and points TMPDIR at the folder's parent. */
void test_broker_stop(struct test_broker *broker);

/* Removes a folder with all that is in it. */
void remove_tree(const char *path);

#endif
