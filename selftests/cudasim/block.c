// SPDX-License-Identifier: MIT
/*
 * A block's threads, as fibers. Each runs until it must wait for others, so
 * nothing runs in lock step, and a missing barrier shows as a wrong result.
 */
#include <string.h>

#include "common/util.h"
#include "block.h"

#define STACK_BYTES (256 * KIB)
#define SAVED_REGISTERS 6
#define POISON_WORD (0x0101010101010101u * POISON)

#define for_each_lane(lane, lanes)                                                                 \
	for (uint32_t left = (lanes), (lane); left && ((lane) = __builtin_ctz(left), 1);           \
	     left &= left - 1)

struct fiber {
	void *stack_pointer;
	struct cudasim_index index;
	/* The collective that it waits in, and the result of that or of a barrier. */
	enum cudasim_collective kind;
	uint32_t mask;
	unsigned int source_lane;
	uint64_t value, result;
	bool at_barrier;
};

struct warp {
	uint32_t living, waiting;
	struct fiber *lanes;
};

void fiber_switch(void **save_stack, void *next_stack);

struct cudasim_position cudasim_position;

static struct fiber fibers[MAX_BLOCK_THREADS];
static struct warp warps[MAX_BLOCK_THREADS / CUDASIM_WARP_SIZE];
static char *stacks[MAX_BLOCK_THREADS];

static struct {
	const struct grid *grid;
	unsigned int threads, living;
	unsigned int at_barrier, true_at_barrier;
	/* Last in, first out: two lanes that shuffle with each other stay in the cache. */
	struct fiber *ready[MAX_BLOCK_THREADS];
	unsigned int ready_count;
	struct fiber *current;
	void *caller_stack;
	const char *failure;
} block;

static struct warp *warp_of(const struct fiber *fiber)
{
	return &warps[(size_t)(fiber - fibers) / CUDASIM_WARP_SIZE];
}

static __attribute__((noreturn)) void leave_block(void)
{
	void *unused;

	fiber_switch(&unused, block.caller_stack);
	__builtin_unreachable();
}

void cudasim_trap(const char *reason)
{
	block.failure = reason;
	leave_block();
}

static void switch_to_next(void **save_stack)
{
	struct fiber *next;

	if (!block.ready_count)
		cudasim_trap("deadlock: each thread waits at a barrier or in a warp's collective");
	next = block.ready[--block.ready_count];
	block.current = next;
	cudasim_position.thread = next->index;
	cudasim_position.lane = (size_t)(next - fibers) % CUDASIM_WARP_SIZE;
	fiber_switch(save_stack, next->stack_pointer);
}

static void wake(struct fiber *fiber)
{
	if (fiber != block.current)
		block.ready[block.ready_count++] = fiber;
}

/* The thread to wake as the @nth, so that threads run in the grid's order. */
static struct fiber *nth_to_wake(unsigned int nth)
{
	return &fibers[block.grid->reversed ? nth : block.threads - 1 - nth];
}

static uint32_t lanes_with_value(const struct warp *warp, uint32_t members, uint64_t value)
{
	uint32_t found = 0;

	for_each_lane(lane, members) found |= (uint32_t)(warp->lanes[lane].value == value) << lane;
	return found;
}

static uint64_t result_for(const struct warp *warp, uint32_t members, const struct fiber *fiber)
{
	if (fiber->kind == CUDASIM_MATCH)
		return lanes_with_value(warp, members, fiber->value);
	if (fiber->kind == CUDASIM_BALLOT)
		return lanes_with_value(warp, members, 1);
	/* CUDA leaves the value of a lane that takes no part undefined. */
	return members >> fiber->source_lane & 1 ? warp->lanes[fiber->source_lane].value
						 : POISON_WORD;
}

/* Ends the collective that @waiter is in, if all of its living lanes have come to it. */
static bool finish_collective(struct warp *warp, const struct fiber *waiter)
{
	uint32_t members = waiter->mask & warp->living;

	if (members & ~warp->waiting)
		return false;
	for_each_lane(lane, members) if (warp->lanes[lane].mask != waiter->mask ||
					 warp->lanes[lane].kind != waiter->kind) return false;
	for_each_lane(lane, members)
	{
		warp->lanes[lane].result = result_for(warp, members, &warp->lanes[lane]);
		wake(&warp->lanes[lane]);
	}
	warp->waiting &= ~members;
	return true;
}

uint64_t cudasim_collective(enum cudasim_collective kind, uint32_t mask, uint64_t value,
			    unsigned int source_lane)
{
	struct fiber *self = block.current;
	struct warp *warp = warp_of(self);
	uint32_t own_bit = 1u << cudasim_position.lane;

	if (!(mask & own_bit))
		cudasim_trap("it is missing from the mask of its own collective");
	self->kind = kind;
	self->mask = mask;
	self->value = value;
	self->source_lane = source_lane;
	warp->waiting |= own_bit;
	if (!finish_collective(warp, self))
		switch_to_next(&self->stack_pointer);
	return self->result;
}

static bool finish_barrier(void)
{
	if (block.at_barrier < block.living)
		return false;
	for (unsigned int i = 0; i < block.threads; i++) {
		struct fiber *fiber = nth_to_wake(i);

		if (!fiber->at_barrier)
			continue;
		fiber->at_barrier = false;
		fiber->result = block.true_at_barrier;
		wake(fiber);
	}
	block.at_barrier = 0;
	block.true_at_barrier = 0;
	return true;
}

unsigned int cudasim_barrier(int predicate)
{
	struct fiber *self = block.current;

	self->at_barrier = true;
	block.at_barrier++;
	block.true_at_barrier += predicate != 0;
	if (!finish_barrier())
		switch_to_next(&self->stack_pointer);
	return self->result;
}

static void fiber_main(void)
{
	struct fiber *self = block.current;
	struct warp *warp = warp_of(self);

	block.grid->kernel->run(block.grid->params);

	if (!--block.living)
		leave_block();
	/* Those who waited only for this thread may go on. */
	warp->living &= ~(1u << cudasim_position.lane);
	for_each_lane(lane, warp->waiting) if (warp->waiting >> lane & 1)
		finish_collective(warp, &warp->lanes[lane]);
	finish_barrier();
	switch_to_next(&self->stack_pointer);
}

static bool start_fiber(struct fiber *fiber)
{
	const struct cudasim_index *size = &block.grid->block_size;
	size_t number = fiber - fibers;
	struct warp *warp = warp_of(fiber);
	uintptr_t *top;

	if (!stacks[number])
		stacks[number] = guarded_alloc(STACK_BYTES);
	if (!stacks[number])
		return false;
	/* Staggered, so that the stacks do not all compete for the same cache sets. */
	top = (uintptr_t *)(stacks[number] + STACK_BYTES - number % 64 * 320);
	*--top = 0;
	*--top = (uintptr_t)fiber_main;
	*fiber = (struct fiber){
		.stack_pointer = top - SAVED_REGISTERS,
		.index = { number % size->x, number / size->x % size->y,
			   number / size->x / size->y },
	};
	warp->lanes = fiber - number % CUDASIM_WARP_SIZE;
	warp->living |= 1u << number % CUDASIM_WARP_SIZE;
	wake(fiber);
	return true;
}

const char *block_run(const struct grid *grid)
{
	memset(warps, 0, sizeof(warps));
	memset(&block, 0, sizeof(block));
	block.grid = grid;
	block.threads = grid->block_size.x * grid->block_size.y * grid->block_size.z;
	block.living = block.threads;
	for (unsigned int i = 0; i < block.threads; i++)
		if (!start_fiber(nth_to_wake(i)))
			return "the host has no memory for its stack";
	switch_to_next(&block.caller_stack);
	return block.failure;
}
