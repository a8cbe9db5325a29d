/* SPDX-License-Identifier: MIT */
/*
 * Claims on GPUs, for provers.
 *
 *	struct gpusched_claim *claim;
 *
 *	if (gpusched_claim_acquire(NULL, GPUSCHED_FOREVER, &claim))
 *		errx(1, "%s", gpusched_last_error());
 *	prove(gpusched_claim_card(claim, 0)->uuid);
 *	gpusched_claim_release(claim);
 *
 * A claim belongs to the process, and ends when that dies. Calls on one claim
 * may come from any thread. Only its release must not overlap another call,
 * and only one thread at a time may wait or yield.
 */
#ifndef GPUSCHED_CLAIM_H
#define GPUSCHED_CLAIM_H

#include <gpusched/base.h>

#define GPUSCHED_CARDS_MAX 64
#define GPUSCHED_TEXT_SIZE 64

/* Deadlines are nanoseconds on CLOCK_MONOTONIC, or one of these. */
#define GPUSCHED_NO_WAIT ((uint64_t)0)
#define GPUSCHED_FOREVER UINT64_MAX

/* As a count of cards: every candidate. */
#define GPUSCHED_EVERY_CARD UINT32_MAX
/* As a card's number: none. */
#define GPUSCHED_NO_CARD UINT32_MAX

enum gpusched_urgency {
	GPUSCHED_BACKGROUND = -1,
	GPUSCHED_NORMAL = 0,
	GPUSCHED_HIGH = 1,
	GPUSCHED_URGENT = 2,
};

/**
 * enum gpusched_claim_option - bits of &gpusched_claim_options.flags
 * @GPUSCHED_CAN_YIELD: the holder will give way when a higher priority asks
 * @GPUSCHED_NO_LOCK: exclude nobody and wait for nobody, but show in the status
 * @GPUSCHED_NO_GPU: ask no arbiter, and hold one virtual card of the process's own
 * @GPUSCHED_OR_FEWER: if there are fewer candidates than @min_cards, take them all
 * @GPUSCHED_IGNORE_LOCK_FILES: neither take nor heed bellperson's lock files
 * @GPUSCHED_IGNORE_VISIBLE: don't narrow the candidates to CUDA_VISIBLE_DEVICES
 * @GPUSCHED_INTERRUPTIBLE: a signal handler ends a wait with -EINTR
 */
enum gpusched_claim_option {
	GPUSCHED_CAN_YIELD = 1 << 0,
	GPUSCHED_NO_LOCK = 1 << 1,
	GPUSCHED_NO_GPU = 1 << 2,
	GPUSCHED_OR_FEWER = 1 << 3,
	GPUSCHED_IGNORE_LOCK_FILES = 1 << 4,
	GPUSCHED_IGNORE_VISIBLE = 1 << 5,
	GPUSCHED_INTERRUPTIBLE = 1 << 6,
};

/**
 * struct gpusched_claim_options - what to claim; zeros ask for any one card
 * @size: sizeof this struct
 * @flags: bits of &enum gpusched_claim_option
 * @priority: an &enum gpusched_urgency
 * @min_cards: the least count, or %GPUSCHED_EVERY_CARD; 0 means 1
 * @max_cards: the greatest count, or %GPUSCHED_EVERY_CARD; 0 means @min_cards
 * @candidates: numbers of the cards to choose from
 * @candidate_count: their count; 0 makes every card a candidate
 * @group: narrows the candidates to a named group, or NULL
 * @memory: bytes of each card, to share it with like claims; 0 takes it whole
 * @lease_ns: a promise to renew or end within this time of a grant; 0 for none
 * @name: what the claim is for, under %GPUSCHED_TEXT_SIZE bytes; NULL gives the program's name
 */
struct gpusched_claim_options {
	size_t size;
	uint32_t flags;
	int32_t priority;
	uint32_t min_cards;
	uint32_t max_cards;
	const uint32_t *candidates;
	size_t candidate_count;
	const char *group;
	uint64_t memory;
	uint64_t lease_ns;
	const char *name;
};

/**
 * struct gpusched_card - a card; the library's own copies may grow at the end
 * @id: its number, which the arbiter never reuses
 * @is_virtual: no hardware is behind it, so the runtime computes on the CPU
 * @last_holder_died: in a grant: the driver may not have freed that holder's memory yet
 * @has_uuid: @uuid_bytes and @uuid are set; otherwise @pci identifies it
 * @memory: bytes in all, or 0 if unknown
 * @uuid_bytes: as cuDeviceGetUuid() gives them
 * @uuid: as CUDA_VISIBLE_DEVICES takes it, "GPU-" and 36 characters; or empty
 * @pci: such as "0000:3b:00.0", or empty
 * @name: the model
 * @render_minor: N of /dev/dri/renderDN, or 0
 */
struct gpusched_card {
	uint32_t id;
	bool is_virtual;
	bool last_holder_died;
	bool has_uuid;
	uint64_t memory;
	uint8_t uuid_bytes[16];
	char uuid[48];
	char pci[24];
	char name[GPUSCHED_TEXT_SIZE];
	uint32_t render_minor;
};

/**
 * enum gpusched_claim_phase - where a claim stands
 * @GPUSCHED_WAITING: in the queue
 * @GPUSCHED_HELD: it has its cards
 * @GPUSCHED_ASKED_TO_YIELD: it has its cards, and a higher priority wants them
 */
enum gpusched_claim_phase {
	GPUSCHED_WAITING,
	GPUSCHED_HELD,
	GPUSCHED_ASKED_TO_YIELD,
};

struct gpusched_claim;

/**
 * gpusched_deadline_after() - the deadline that lies some time from now
 * @seconds: the time; 0 or less gives %GPUSCHED_NO_WAIT
 */
GPUSCHED_API uint64_t gpusched_deadline_after(double seconds);

/**
 * gpusched_claim_defaults() - fill in the options that the environment sets
 * @options: overwritten, all but its @size, which the caller sets
 *
 * With BELLPERSON_GPUS_PER_LOCK unset they ask for all cards; with N, for N or
 * all if there are fewer; with 0, for no lock. BELLMAN_NO_GPU other than 0 sets
 * %GPUSCHED_NO_GPU.
 *
 * Return: 0; 1 if a variable was ignored, with a warning for the user in
 * gpusched_last_error(); or -EINVAL.
 */
GPUSCHED_API int gpusched_claim_defaults(struct gpusched_claim_options *options);

/**
 * gpusched_claim_acquire() - claim cards and wait for them
 * @options: what to claim, or NULL for gpusched_claim_defaults()
 * @deadline: when to give up
 * @claim: receives the held claim, or NULL on failure
 *
 * Return: 0, or an error of gpusched_claim_submit() or gpusched_claim_wait().
 */
GPUSCHED_API int gpusched_claim_acquire(const struct gpusched_claim_options *options,
					uint64_t deadline, struct gpusched_claim **claim);

/**
 * gpusched_claim_submit() - join the queue without waiting
 * @options: what to claim, or NULL for gpusched_claim_defaults()
 * @claim: receives the claim, or NULL on failure
 *
 * Return: 0; -ENXIO if it can never be met; -EACCES for a priority that the caller
 * may not use; -EDQUOT for too many claims; -EINVAL for bad options; or an error
 * of gpusched_arbiter_open().
 */
GPUSCHED_API int gpusched_claim_submit(const struct gpusched_claim_options *options,
				       struct gpusched_claim **claim);

/**
 * gpusched_claim_borrow() - stand for cards that another process of a job holds
 * @cards: copies of some of what gpusched_claim_card() gave that process
 * @count: how many, from 1
 * @budget: the bytes of each that this process may use, or 0 for all
 * @claim: receives a held claim to open a runtime on, or NULL on failure
 *
 * So one claim can serve all the ranks of a host. No arbiter knows of the loan:
 * the lender must neither yield nor release until the borrower has left the cards.
 * If the lender dies, the cards are granted anew, so a borrower must watch it and stop.
 *
 * Return: 0, -EINVAL or -ENOMEM.
 */
GPUSCHED_API int gpusched_claim_borrow(const struct gpusched_card *cards, size_t count,
				       uint64_t budget, struct gpusched_claim **claim);

/**
 * gpusched_claim_wait() - wait until a claim is held
 * @claim: the claim
 * @deadline: when to give up
 *
 * Return: 0. With the claim still in its place: -EAGAIN for %GPUSCHED_NO_WAIT,
 * -ETIMEDOUT, -EINTR, or -EDEADLK for a wait without end for cards that this
 * thread holds. With the claim fit only for release: -ENXIO if its cards were
 * removed, -ECANCELED if it was evicted, -ECONNRESET if the broker is gone.
 */
GPUSCHED_API int gpusched_claim_wait(struct gpusched_claim *claim, uint64_t deadline);

/**
 * gpusched_claim_should_yield() - tell whether a higher priority wants the cards
 * @claim: the claim
 *
 * It asks the arbiter at most once a millisecond, so it suits an inner loop.
 *
 * Return: true if the holder should free the cards' memory and call
 * gpusched_claim_yield(). Always false without %GPUSCHED_CAN_YIELD.
 */
GPUSCHED_API bool gpusched_claim_should_yield(struct gpusched_claim *claim);

/**
 * gpusched_claim_yield() - give the cards back, and wait in the claim's old place
 * @claim: a held claim; if it is waiting already, this only waits
 * @deadline: when to give up waiting
 *
 * The new grant may be of other cards.
 *
 * Return: as gpusched_claim_wait(), which goes on with a wait that timed out.
 */
GPUSCHED_API int gpusched_claim_yield(struct gpusched_claim *claim, uint64_t deadline);

/**
 * gpusched_claim_renew() - start a claim's lease afresh
 * @claim: a held claim with a lease
 *
 * Return: 0, or -ECANCELED if it is too late and the owner is being ended.
 */
GPUSCHED_API int gpusched_claim_renew(struct gpusched_claim *claim);

/**
 * gpusched_claim_release() - end a claim and free it
 * @claim: a claim in any phase, or NULL
 *
 * In a forked child this frees the child's copy, and the parent keeps its cards.
 */
GPUSCHED_API void gpusched_claim_release(struct gpusched_claim *claim);

/**
 * gpusched_claim_fd() - a descriptor for poll(), select() or epoll
 * @claim: the claim, which owns the descriptor
 *
 * It is readable when the phase may have changed: call gpusched_claim_update()
 * then. It is close-on-exec, and stays the same when a broker restarts.
 *
 * Return: the descriptor, or -errno.
 */
GPUSCHED_API int gpusched_claim_fd(struct gpusched_claim *claim);

/**
 * gpusched_claim_update() - take in the arbiter's news, without waiting for a grant
 * @claim: the claim
 *
 * Return: an &enum gpusched_claim_phase, or one of the errors of
 * gpusched_claim_wait() that end a claim.
 */
GPUSCHED_API int gpusched_claim_update(struct gpusched_claim *claim);

/**
 * gpusched_claim_card_count() - how many cards a claim holds; 0 while it waits
 * @claim: the claim
 */
GPUSCHED_API size_t gpusched_claim_card_count(const struct gpusched_claim *claim);

/**
 * gpusched_claim_card() - one of a claim's cards, in the order of their numbers
 * @claim: the claim
 * @index: from 0
 *
 * Return: the card, valid until the claim yields or ends; NULL past the last.
 */
GPUSCHED_API const struct gpusched_card *gpusched_claim_card(const struct gpusched_claim *claim,
							     size_t index);

/**
 * gpusched_claim_budget() - the bytes that a share may use on each card; 0 for whole cards
 * @claim: the claim
 */
GPUSCHED_API uint64_t gpusched_claim_budget(const struct gpusched_claim *claim);

/**
 * gpusched_claim_can_yield() - whether a claim was made with %GPUSCHED_CAN_YIELD
 * @claim: the claim
 */
GPUSCHED_API bool gpusched_claim_can_yield(const struct gpusched_claim *claim);

/**
 * gpusched_claim_id() - a claim's number in the status and in events; 0 for %GPUSCHED_NO_GPU
 * @claim: the claim
 */
GPUSCHED_API uint64_t gpusched_claim_id(const struct gpusched_claim *claim);

/**
 * gpusched_claim_notice() - what a program should tell its user about a claim
 * @claim: the claim
 *
 * Return: a sentence, such as that a broker for this user alone was started; or NULL.
 */
GPUSCHED_API const char *gpusched_claim_notice(const struct gpusched_claim *claim);

#endif
