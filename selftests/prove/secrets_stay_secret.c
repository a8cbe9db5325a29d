// SPDX-License-Identifier: GPL-2.0
/* Where blinding comes from, and what memory holds when the runtime gives it up. */
#include <sys/random.h>
#include <sys/syscall.h>
#include "compute/fixture.h"
#include "prove/case.h"
#include "runtime/state.h"

#define LOG_SIZE 4
#define BUDGET (16 * MIB)

/* What the next calls of getrandom() do. */
static struct draw {
	int error;
	uint64_t limbs[SCALAR_LIMBS];
} * draws, *draws_end;

ssize_t getrandom(void *buffer, size_t length, unsigned int flags)
{
	if (draws == draws_end || length != sizeof(draws->limbs))
		return syscall(SYS_getrandom, buffer, length, flags);
	memcpy(buffer, draws->limbs, length);
	errno = draws++->error;
	return errno ? -1 : (ssize_t)length;
}

DEVICE_TEST(blinding_is_what_getrandom_gives)
{
	static struct draw script[] = {
		{ EINTR, { 9 } },      { 0, { ~0ULL, ~0ULL, ~0ULL, ~0ULL } },  /* not under r */
		{ 0, { 1, 2, 3, 4 } }, { 0, { 5, 6, 7, 0xd000000000000000 } }, /* r has 254 bits */
		{ ENOSYS, { 0 } },
	};
	const struct blinding blinding = { .r = { 1, 2, 3, 4 }, .s = { 5, 6, 7, 1ULL << 60 } };
	struct gpusched_proof proof, expected;
	struct proof_case proof_case;

	case_make(&proof_case, &self->rig, GPUSCHED_BN254, 2, false);
	case_load(&proof_case, &self->rig, (struct rig_settings){ 0 }, GPUSCHED_PROVER_STREAM);
	made_key_proof(&proof_case.made, &blinding, &expected);
	draws = script;
	draws_end = script + ARRAY_SIZE(script);
	EXPECT_EQ(0, gpusched_prove(proof_case.prover, proof_case.witness, 4, &proof));
	EXPECT_EQ(0, memcmp(&proof, &expected, sizeof(proof)));
	EXPECT_EQ(-ENOSYS, gpusched_prove(proof_case.prover, proof_case.witness, 4, &proof));
	EXPECT_TRUE(strstr(gpusched_last_error(), "getrandom"));
	case_free(&proof_case);
}

/* For each kind of memory, the chunks that went back to the system. */
static struct watch {
	struct system_allocator spy;
	const struct system_allocator *real;
	unsigned int released;
	unsigned int dirty;
} watches[GPUSCHED_MEMORY_DEVICE + 1];

static bool is_zero(const char *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

static void note_release(struct watch *watch, struct card *card, void *address, size_t size,
			 const char *contents)
{
	watch->released++;
	watch->dirty += !is_zero(contents, size);
	watch->real->release(card, address, size);
}

static void release_host(struct card *card, void *address, size_t size)
{
	note_release(&watches[card ? GPUSCHED_MEMORY_PINNED : GPUSCHED_MEMORY_HOST], card, address,
		     size, address);
}

static void release_device(struct card *card, void *address, size_t size)
{
	char *copy = allocate(size);
	struct queue queue;

	must(queue_open(&queue, card));
	must(queue_copy(&queue, TO_HOST, copy, address, size));
	must(queue_wait(&queue));
	queue_close(&queue);
	note_release(&watches[GPUSCHED_MEMORY_DEVICE], card, address, size, copy);
	release(copy, size);
}

static void watch_pools(struct rig *rig, bool wipes)
{
	for (int kind = 0; kind <= GPUSCHED_MEMORY_DEVICE; kind++) {
		struct pool *pool = kind == GPUSCHED_MEMORY_DEVICE
					    ? &rig->stream->device->pool
					    : &rig->runtime->host_pools[kind];

		watches[kind] = (struct watch){ .spy = *pool->system, .real = pool->system };
		watches[kind].spy.release = pool->system->on_card ? release_device : release_host;
		pool->system = &watches[kind].spy;
		pool->wipes &= wipes;
	}
}

static struct watch device_in_turn;
static unsigned int rings_in_turn, dirty_rings_in_turn;

static void look_in_turn(struct rig *rig)
{
	const struct gpusched_stream *stream;

	device_in_turn = watches[GPUSCHED_MEMORY_DEVICE];
	LIST_FOREACH(stream, &rig->runtime->streams, link) {
		const struct staging *ring = &stream->staging;

		rings_in_turn += ring->memory != NULL;
		dirty_rings_in_turn +=
			ring->memory && !is_zero(ring->memory, ring->count * ring->slot_size);
	}
}

/* Yields once the witness is on the device, and then closes the runtime. */
static bool prove_under_watch(struct rig *rig, bool wipes)
{
	struct proof_case proof_case;
	bool exact;

	case_make(&proof_case, rig, GPUSCHED_BN254, LOG_SIZE, false);
	case_load(&proof_case, rig, (struct rig_settings){ .budget = BUDGET, .can_yield = true },
		  0);
	watch_pools(rig, wipes);
	if (!wipes)
		rig->runtime->keeps_secrets = false;
	exact = proves_around_rival(&proof_case, rig, proof_case.witness, look_in_turn);
	case_free(&proof_case);
	rig_configure(rig, (struct rig_settings){ 0 });
	return exact;
}

DEVICE_TEST(memory_is_zero_when_the_card_is_given_up)
{
	ASSERT_TRUE(prove_under_watch(&self->rig, true));
	EXPECT_GT(device_in_turn.released, 0);
	EXPECT_EQ(variant->backend == GPUSCHED_BACKEND_CUDA, rings_in_turn > 0);
	EXPECT_EQ(0, dirty_rings_in_turn);
	EXPECT_GT(watches[GPUSCHED_MEMORY_DEVICE].released, device_in_turn.released);
	for (size_t kind = 0; kind < ARRAY_SIZE(watches); kind++) {
		EXPECT_EQ(0, watches[kind].dirty);
	}
}

DEVICE_TEST(without_the_wiping_the_same_watch_finds_data)
{
	const bool cuda = variant->backend == GPUSCHED_BACKEND_CUDA;

	ASSERT_TRUE(prove_under_watch(&self->rig, false));
	EXPECT_GT(device_in_turn.dirty, 0);
	EXPECT_GT(watches[GPUSCHED_MEMORY_DEVICE].dirty, device_in_turn.dirty);
	EXPECT_GT(watches[GPUSCHED_MEMORY_HOST].dirty, 0);
	EXPECT_EQ(cuda, dirty_rings_in_turn > 0);
	EXPECT_EQ(cuda, watches[GPUSCHED_MEMORY_PINNED].dirty > 0);
}

TEST_HARNESS_MAIN
