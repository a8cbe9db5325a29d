// SPDX-License-Identifier: GPL-2.0-only
/* The status ioctl and fdinfo. Pids and uids are given as the reader sees them. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "module.h"

/* The counts are first the room in each array, and then what it holds. */
struct snapshot {
	struct gpusched_card_entry *cards;
	struct gpusched_claim_entry *claims;
	u32 num_cards, num_claims;
};

void gpusched_describe(struct gs_claim *claim, struct gpusched_claim_entry *entry, u64 now)
{
	lockdep_assert_held(&gpusched_mutex);
	gs_describe_claim(&gpusched_core, claim, entry, now);
	entry->pid = pid_vnr(to_claim(claim)->owner);
	entry->uid = from_kuid_munged(current_user_ns(), KUIDT_INIT(claim->uid));
}

/* Counted without the lock, so it leaves room for some claims to arrive. */
static bool allocate(struct snapshot *snapshot, const struct gpusched_status_args *args)
{
	u32 claims = READ_ONCE(gpusched_core.num_claims);
	u64 present = READ_ONCE(gpusched_core.present);
	size_t card_bytes, claim_bytes;

	snapshot->num_cards = min(args->num_cards, gs_count(present));
	snapshot->num_claims = min(args->num_claims, claims + claims / 4 + 2);
	card_bytes = snapshot->num_cards * sizeof(*snapshot->cards);
	claim_bytes = array_size(snapshot->num_claims, sizeof(*snapshot->claims));
	snapshot->cards =
		kvmalloc(size_add(card_bytes, claim_bytes), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	snapshot->claims = (void *)snapshot->cards + card_bytes;
	return snapshot->cards;
}

/* Fails, and leaves @args alone, if there is too little room by now. */
static bool fill(struct snapshot *snapshot, struct gpusched_status_args *args)
{
	const struct gs_core *core = &gpusched_core;
	u64 now = gpusched_lock(), next_id = 0;
	u32 num_cards = min(args->num_cards, gs_count(core->present));
	u32 num_claims = min(args->num_claims, core->num_claims);
	struct gs_claim *claim = NULL;

	if (num_cards > snapshot->num_cards || num_claims > snapshot->num_claims) {
		gpusched_unlock();
		return false;
	}
	for (u32 i = 0; i < num_cards; i++) {
		gs_describe_card(gs_card_from(core, next_id), &snapshot->cards[i], now);
		next_id = snapshot->cards[i].id + 1ULL;
	}
	for (u32 i = 0; i < num_claims; i++) {
		claim = gs_claim_next(core, claim);
		gpusched_describe(claim, &snapshot->claims[i], now);
	}
	snapshot->num_cards = num_cards;
	snapshot->num_claims = num_claims;
	args->num_cards = gs_count(core->present);
	args->num_claims = core->num_claims;
	args->now_ns = now;
	args->event_seq = core->event_seq;
	args->counters = core->counters;
	gpusched_unlock();
	return true;
}

static bool is_valid_array(u32 count, u32 their_size, size_t our_size)
{
	return !count || (their_size >= our_size && their_size <= PAGE_SIZE);
}

static bool copy_array(u64 address, u32 their_size, const void *ours, size_t our_size, u32 count)
{
	void __user *theirs = u64_to_user_ptr(address);

	for (; count; count--, theirs += their_size, ours += our_size)
		if (copy_to_user(theirs, ours, our_size) ||
		    clear_user(theirs + our_size, their_size - our_size))
			return false;
	return true;
}

int gpusched_do_status(struct call *call)
{
	struct gpusched_status_args *args = call->args;
	struct snapshot snapshot = {};
	bool copied;

	if (args->flags ||
	    !is_valid_array(args->num_cards, args->card_size, sizeof(*snapshot.cards)) ||
	    !is_valid_array(args->num_claims, args->claim_size, sizeof(*snapshot.claims)))
		return -EINVAL;
	do {
		kvfree(snapshot.cards);
		if (!allocate(&snapshot, args))
			return -ENOMEM;
	} while (!fill(&snapshot, args));

	copied = copy_array(args->cards, args->card_size, snapshot.cards, sizeof(*snapshot.cards),
			    snapshot.num_cards) &&
		 copy_array(args->claims, args->claim_size, snapshot.claims,
			    sizeof(*snapshot.claims), snapshot.num_claims);
	kvfree(snapshot.cards);
	return copied ? gpusched_reply(call, 0) : -EFAULT;
}

void gpusched_show_fdinfo(struct seq_file *out, struct file *file)
{
	static const char *const phases[] = { "ended", "waiting", "held" };
	static const char *const priorities[] = { "", "background", "normal", "high", "urgent" };
	struct pid_namespace *pids = proc_pid_ns(file_inode(out->file)->i_sb);
	struct claim *claim = file->private_data;
	const struct gpusched_claim_terms *terms = &claim->core.terms;
	struct gpusched_claim_state state;

	gs_describe_state(&gpusched_core, &claim->core, &state, gpusched_lock());
	gpusched_unlock();

	seq_printf(out, "gpusched-claim:\t%llu\n", state.id);
	seq_printf(out, "gpusched-state:\t%s\n", phases[state.phase]);
	seq_printf(out, "gpusched-pid:\t%d\n", pid_nr_ns(claim->owner, pids));
	seq_printf(out, "gpusched-uid:\t%u\n",
		   from_kuid_munged(seq_user_ns(out), KUIDT_INIT(claim->core.uid)));
	seq_printf(out, "gpusched-priority:\t%s\n", priorities[terms->priority]);
	seq_printf(out, "gpusched-memory:\t%llu\n", terms->memory);
	seq_printf(out, "gpusched-name:\t%*pE\n", (int)strlen(terms->name), terms->name);
	seq_puts(out, "gpusched-cards:\t");
	for (u32 i = 0; i < state.cards.count; i++)
		seq_printf(out, "%s%u", i ? "," : "", state.cards.ids[i]);
	seq_putc(out, '\n');
}
