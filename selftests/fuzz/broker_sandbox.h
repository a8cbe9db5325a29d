/* SPDX-License-Identifier: MIT */
/* A broker inside a fuzzer, with a folder of its own. It signals no process. */
#ifndef BROKER_SANDBOX_H
#define BROKER_SANDBOX_H

#include "broker/broker.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A path in the folder: the socket's, with @suffix. Valid until the next call. */
const char *sandbox_path(const char *suffix);
void sandbox_remove_files(void);

/* With two cards. NULL if it refuses its state file. */
struct gpusched_broker *sandbox_open(void);

/* A greeted connection. */
int sandbox_connect(struct gpusched_broker *broker);

/* Serves all that is ready, and aborts if a card then has more holders than fit. */
void sandbox_run(struct gpusched_broker *broker);

#endif
