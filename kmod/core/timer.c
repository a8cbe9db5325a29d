// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Leases, eviction, and all else that happens at a set time. wake_ns may be
 * early, since nothing is taken off it: a tick works the next one out afresh.
 */
#include "internal.h"

static void wake_at(struct gs_core *core, __u64 time_ns)
{
	if (time_ns < core->wake_ns)
		core->wake_ns = time_ns;
}

/* Gives the time @delay_ns from now, and asks the host for a tick then. */
__u64 gs_alarm(struct gs_core *core, __u64 delay_ns)
{
	__u64 time_ns = core->now_ns + delay_ns;

	if (time_ns < delay_ns)
		time_ns = GPUSCHED_NO_DEADLINE;
	wake_at(core, time_ns);
	return time_ns;
}

/* If the time is still to come, this asks for a tick then. */
static bool has_come(struct gs_core *core, __u64 time_ns)
{
	if (time_ns <= core->now_ns)
		return true;
	wake_at(core, time_ns);
	return false;
}

static void start_eviction(struct gs_core *core, struct gs_claim *holder, enum gpusched_why why)
{
	holder->flags |= GPUSCHED_STATE_EVICTING;
	holder->why = why;
	holder->kill_ns = gs_alarm(core, (core->policy.grace_ms ?: GPUSCHED_DEFAULT_GRACE_MS) *
						 GS_MILLISECOND);
	gs_emit(core, GPUSCHED_EVENT_EVICTING, holder, holder->held);
}

void gs_claim_evict(struct gs_core *core, struct gs_claim *claim, __u64 now_ns)
{
	if (claim->phase == GPUSCHED_PHASE_ENDED || (claim->flags & GPUSCHED_STATE_EVICTING))
		return;
	core->now_ns = now_ns;
	core->counters.evictions++;
	if (claim->phase == GPUSCHED_PHASE_WAITING) {
		gs_claim_end(core, claim, GPUSCHED_WHY_EVICTED, now_ns);
		return;
	}
	start_eviction(core, claim, GPUSCHED_WHY_EVICTED);
	gs_settle(core);
}

int gs_claim_renew(struct gs_core *core, struct gs_claim *claim, __u64 now_ns)
{
	if (claim->phase == GPUSCHED_PHASE_ENDED || (claim->flags & GPUSCHED_STATE_EVICTING))
		return -ECANCELED;
	core->now_ns = now_ns;
	if (claim->lease_end_ns)
		claim->lease_end_ns = gs_alarm(core, claim->terms.lease_ns);
	return 0;
}

static void tick_claim(struct gs_core *core, struct gs_claim *claim)
{
	if (claim->avoided && has_come(core, claim->avoid_end_ns))
		claim->avoided = 0;
	if ((claim->flags & GPUSCHED_STATE_YIELD_ASKED) && claim->yield_end_ns > core->now_ns)
		wake_at(core, claim->yield_end_ns);

	if (claim->flags & GPUSCHED_STATE_EVICTING) {
		if (!claim->killed && has_come(core, claim->kill_ns)) {
			claim->killed = true;
			gs_emit(core, GPUSCHED_EVENT_KILLING, claim, claim->held);
		}
	} else if (claim->lease_end_ns && has_come(core, claim->lease_end_ns)) {
		core->counters.expiries++;
		start_eviction(core, claim, GPUSCHED_WHY_LEASE_EXPIRED);
	}
}

void gs_tick(struct gs_core *core, __u64 now_ns)
{
	if (now_ns < core->wake_ns)
		return;
	core->now_ns = now_ns;
	core->wake_ns = GPUSCHED_NO_DEADLINE;
	for (struct gs_claim *c = gs_claim_next(core, NULL); c; c = gs_claim_next(core, c))
		tick_claim(core, c);
	gs_settle(core);
}
