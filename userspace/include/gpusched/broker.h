/* SPDX-License-Identifier: MIT */
/* A broker inside a program: gpuschedd, or a supervisor that shares out the cards it holds. */
#ifndef GPUSCHED_BROKER_H
#define GPUSCHED_BROKER_H

#include <gpusched/claim.h>

/**
 * enum gpusched_broker_option - bits of &gpusched_broker_options.flags
 * @GPUSCHED_BROKER_RECORD: keep claims, cards and rules in files beside the socket,
 *	and take over what an earlier broker left there
 * @GPUSCHED_BROKER_KEEP_IDS: the cards keep their @id, and are not numbered from 0
 * @GPUSCHED_BROKER_ON_DEMAND: serve only this user, and finish after a while without claims
 */
enum gpusched_broker_option {
	GPUSCHED_BROKER_RECORD = 1 << 0,
	GPUSCHED_BROKER_KEEP_IDS = 1 << 1,
	GPUSCHED_BROKER_ON_DEMAND = 1 << 2,
};

/**
 * struct gpusched_broker_options - what a broker serves, and where
 * @size: sizeof this struct
 * @socket: the path to listen on
 * @cards: the cards to start with; a supervisor sets @memory to its budget, and
 *	passes on @last_holder_died
 * @card_count: their count
 * @flags: bits of &enum gpusched_broker_option
 * @mode: the socket's permissions; 0 means 0660
 * @group: the socket's group, or NULL to leave it
 * @idle_ns: how long a broker started on demand outlasts its last claim; 0 means a minute
 */
struct gpusched_broker_options {
	size_t size;
	const char *socket;
	const struct gpusched_card *cards;
	size_t card_count;
	uint32_t flags;
	uint32_t mode;
	const char *group;
	uint64_t idle_ns;
};

struct gpusched_broker;

/**
 * gpusched_broker_open() - start to listen
 * @options: what to serve
 * @broker: receives the broker, which has no thread and handles no signal
 *
 * Return: 0, -EADDRINUSE if a broker serves that path, or another -errno.
 */
GPUSCHED_API int gpusched_broker_open(const struct gpusched_broker_options *options,
				      struct gpusched_broker **broker);

/**
 * gpusched_broker_fd() - a descriptor that is readable when there is work to dispatch
 * @broker: the broker, which owns the descriptor
 */
GPUSCHED_API int gpusched_broker_fd(const struct gpusched_broker *broker);

/**
 * gpusched_broker_dispatch() - serve what is ready
 * @broker: the broker
 * @timeout_ms: how long to wait for work: 0 not at all, -1 until some comes or a signal does
 *
 * Return: 0, 1 when a broker started on demand has finished, or -errno.
 */
GPUSCHED_API int gpusched_broker_dispatch(struct gpusched_broker *broker, int timeout_ms);

/**
 * gpusched_broker_close() - stop a broker and free it
 * @broker: the broker, or NULL
 *
 * It removes its socket, unless recorded claims are left for the next broker.
 */
GPUSCHED_API void gpusched_broker_close(struct gpusched_broker *broker);

#endif
