/* SPDX-License-Identifier: MIT */
/*
 * Named buffers that move between the ranks of a job, in rounds:
 *
 *	a sender				a receiver
 *	gpusched_send(), any number
 *	gpusched_barrier()			gpusched_recv(), any number
 *	gpusched_get(), any number		gpusched_publish(), any number
 *	gpusched_round_finish()			gpusched_round_finish()
 *
 * A rank that is both goes: send, barrier, recv, publish, get, finish. Sending
 * never waits, whatever the size, so all may send to all before any receives.
 * Large buffers move when the receiver asks, straight to where it wants them,
 * while their owner waits in a round on any channel of the same domain.
 *
 * Any thread may make any call. These errors break the channel for all of its
 * ranks, with a message that names the rank at fault: -ECONNRESET (it died or
 * can't be reached), -EPIPE (it closed the channel early), -ETIMEDOUT, -EPROTO
 * (it broke the protocol) and -EIO (it failed in the middle of a transfer).
 * Once one is returned, the library touches none of the caller's memory.
 */
#ifndef GPUSCHED_TRANSFER_H
#define GPUSCHED_TRANSFER_H

#include <gpusched/job.h>
#include <gpusched/runtime.h>

/* The longest name of a channel or a buffer, in bytes. */
#define GPUSCHED_MAX_TRANSFER_NAME 127
/* In one round: buffers from one rank to another, gets between two, and buffers published. */
#define GPUSCHED_MAX_ROUND_BUFFERS 65536

/* A sequence of rounds, with its own connections. */
struct gpusched_channel;

/**
 * struct gpusched_channel_options - zero gives each field its default
 * @size: sizeof this struct
 * @name: tells apart channels that are being opened at the same time
 * @domain: where it lives; by default, in one that the job has for the purpose
 * @senders: the ranks that send and get; by default all
 * @receivers: the ranks that receive and publish; by default all
 * @sender_count: the length of @senders
 * @receiver_count: the length of @receivers
 */
struct gpusched_channel_options {
	size_t size;
	const char *name;
	struct gpusched_domain *domain;
	const uint32_t *senders;
	const uint32_t *receivers;
	uint32_t sender_count;
	uint32_t receiver_count;
};

/**
 * struct gpusched_span - bytes in host or device memory
 * @bytes: how many, from 0
 * @host: their address in host memory, or NULL to use @buffer
 * @buffer: a buffer on the device of @stream
 * @offset: where in @buffer they start
 * @stream: the transfer follows the work that is queued there
 */
struct gpusched_span {
	size_t bytes;
	void *host;
	struct gpusched_buffer *buffer;
	size_t offset;
	struct gpusched_stream *stream;
};

/**
 * struct gpusched_arrival - a buffer that was sent to this rank
 * @bytes: its size
 * @sender: who sent it
 * @name: its name, valid until the round is finished
 */
struct gpusched_arrival {
	size_t bytes;
	uint32_t sender;
	const char *name;
};

/**
 * gpusched_channel_open() - connect senders with receivers
 * @job: their job
 * @options: the same name, senders and receivers on each of them; NULL for all to all
 * @channel: receives the handle
 *
 * Every sender and receiver calls it, and no other rank.
 *
 * Return: 0, -EINVAL, -ENOMEM, -ELIBACC if libfabric is needed and missing,
 * -ENODEV if it has no provider for the address, or an error that names a rank.
 */
GPUSCHED_API int gpusched_channel_open(struct gpusched_job *job,
				       const struct gpusched_channel_options *options,
				       struct gpusched_channel **channel);

/**
 * gpusched_channel_close() - close a channel, before any runtime that its spans named
 * @channel: the channel, or NULL; no other thread may be using it
 *
 * It waits, up to the time-out, until ranks on other hosts have its last messages,
 * and those on this one have unmapped its device memory.
 */
GPUSCHED_API void gpusched_channel_close(struct gpusched_channel *channel);

/**
 * gpusched_channel_trim() - unmap the device memory of other ranks
 * @channel: one with no other call in progress
 *
 * Mappings are kept for later rounds, and the driver can't reuse what is mapped.
 * So before a rank trims its device pool, or fills it with buffers of new sizes,
 * all ranks call this and then finish a round.
 *
 * Return: 0 or -EBUSY.
 */
GPUSCHED_API int gpusched_channel_trim(struct gpusched_channel *channel);

/**
 * gpusched_channel_set_timeout() - set how long a call may wait while no data moves
 * @channel: the channel
 * @timeout_ms: must cover what other ranks compute meanwhile; 0 for the job's
 */
GPUSCHED_API void gpusched_channel_set_timeout(struct gpusched_channel *channel,
					       uint32_t timeout_ms);

/**
 * gpusched_channel_failed_rank() - the rank that broke the channel, or -1 while it works
 * @channel: the channel
 */
GPUSCHED_API int gpusched_channel_failed_rank(struct gpusched_channel *channel);

/**
 * gpusched_channel_transport() - how data reaches a rank
 * @channel: the channel
 * @rank: any rank
 *
 * Return: "self", "shared memory" or the libfabric provider's name, valid until
 * the channel is closed; NULL if the two exchange nothing.
 */
GPUSCHED_API const char *gpusched_channel_transport(struct gpusched_channel *channel,
						    unsigned int rank);

/**
 * gpusched_send() - add a buffer to this round's batch, without waiting for the receiver
 * @channel: one that this rank sends on
 * @receiver: a receiver, which may be this rank
 * @name: any text; buffers of one name are received in the order sent
 * @source: its memory and stream must stay, unchanged, until the round is finished
 *
 * Return: 0, -EINVAL (also after the barrier), -E2BIG, -ENOMEM, or the channel's error.
 */
GPUSCHED_API int gpusched_send(struct gpusched_channel *channel, unsigned int receiver,
			       const char *name, const struct gpusched_span *source);

/* No gets follow in this round, so one message serves as both of its barriers. */
#define GPUSCHED_BARRIER_NO_GETS (1u << 0)

/**
 * gpusched_barrier() - tell every receiver that this rank's batch is whole
 * @channel: one that this rank sends on
 * @flags: GPUSCHED_BARRIER_*
 *
 * It does not wait for the other senders.
 *
 * Return: 0, -EINVAL, -EALREADY if it was sent in this round, or the channel's error.
 */
GPUSCHED_API int gpusched_barrier(struct gpusched_channel *channel, uint32_t flags);

/**
 * gpusched_round_arrivals() - wait for every sender's barrier, and list what they sent
 * @channel: one that this rank receives on
 * @arrivals: receives the list, by sender and then in the order sent; it is
 *            valid until the round is finished
 * @count: receives its length
 *
 * Return: 0, -EINVAL, -ENOMEM, or the channel's error.
 */
GPUSCHED_API int gpusched_round_arrivals(struct gpusched_channel *channel,
					 const struct gpusched_arrival **arrivals, size_t *count);

/**
 * gpusched_recv() - wait for every sender's barrier, and take one buffer
 * @channel: one that this rank receives on
 * @sender: who sent it
 * @name: its name
 * @destination: of the size that was sent; whole on return
 *
 * Return: 0, -EINVAL, -ENOENT if no such buffer is left, -EMSGSIZE if the sizes
 * differ (the buffer can still be taken), or the channel's error.
 */
GPUSCHED_API int gpusched_recv(struct gpusched_channel *channel, unsigned int sender,
			       const char *name, const struct gpusched_span *destination);

/**
 * gpusched_publish() - let senders get a buffer for the rest of this round
 * @channel: one that this rank receives on
 * @name: any text
 * @source: its memory and stream must stay, unchanged, until the round is finished
 *
 * Return: 0, -EINVAL, -EEXIST, -E2BIG, -ENOMEM, or the channel's error.
 */
GPUSCHED_API int gpusched_publish(struct gpusched_channel *channel, const char *name,
				  const struct gpusched_span *source);

/**
 * gpusched_get() - wait until a receiver publishes a buffer, and copy it
 * @channel: one that this rank has sent its barrier on
 * @receiver: who publishes it
 * @name: its name
 * @destination: of the size that was published; whole on return
 *
 * Return: 0, -EINVAL, -ENOENT if the receiver finishes its round without it,
 * -EMSGSIZE if the sizes differ, -E2BIG, or the channel's error.
 */
GPUSCHED_API int gpusched_get(struct gpusched_channel *channel, unsigned int receiver,
			      const char *name, const struct gpusched_span *destination);

/**
 * gpusched_round_finish() - end this round, and start the next
 * @channel: one with no other call in progress
 *
 * A sender sends the barriers that it still owes, and waits until its buffers
 * are its own again. A receiver drops what it did not take, and serves gets
 * until it has every sender's second barrier. So with no other call, it is a
 * plain barrier among the ranks of an all-to-all channel.
 *
 * Return: 0, -EBUSY, or the channel's error.
 */
GPUSCHED_API int gpusched_round_finish(struct gpusched_channel *channel);

#endif
