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

/* Room for claims that arrive between counting them and taking the lock. */
#define SPARE_CLAIMS 16

struct snapshot {
	u32 num_cards, num_claims;
	struct gpusched_card_entry cards[GPUSCHED_MAX_CARDS];
	struct gpusched_claim_entry claims[];
};

void gpusched_describe(struct gs_claim *claim, struct gpusched_claim_entry *entry, u64 now)
{
	lockdep_assert_held(&gpusched_mutex);
	gs_describe_claim(&gpusched_core, claim, entry, now);
	entry->pid = pid_vnr(to_claim(claim)->owner);
	entry->uid = from_kuid_munged(current_user_ns(), KUIDT_INIT(claim->uid));
}

/* Fails, and changes nothing, if the caller wants more claims than @room. */
static bool fill(struct snapshot *snapshot, u32 room, struct gpusched_status_args *args)
{
	const struct gs_core *core = &gpusched_core;
	u64 now = gpusched_lock();
	struct gs_claim *claim = NULL;
	const struct gs_card *card;

	snapshot->num_claims = min(args->num_claims, core->num_claims);
	if (snapshot->num_claims > room) {
		gpusched_unlock();
		return false;
	}
	for (u32 i = 0; i < snapshot->num_claims; i++) {
		claim = gs_claim_next(core, claim);
		gpusched_describe(claim, &snapshot->claims[i], now);
	}
	snapshot->num_cards = 0;
	for (card = gs_card_from(core, 0); card && snapshot->num_cards < args->num_cards;
	     card = gs_card_from(core, card->entry.id + 1ULL))
		gs_describe_card(card, &snapshot->cards[snapshot->num_cards++], now);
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
	struct snapshot *snapshot = NULL;
	bool copied;
	u32 room;

	if (args->flags ||
	    !is_valid_array(args->num_cards, args->card_size, sizeof(snapshot->cards[0])) ||
	    !is_valid_array(args->num_claims, args->claim_size, sizeof(snapshot->claims[0])))
		return -EINVAL;
	do {
		kvfree(snapshot);
		room = READ_ONCE(gpusched_core.num_claims);
		room = min(args->num_claims, room + room / 4 + SPARE_CLAIMS);
		snapshot = kvmalloc(struct_size(snapshot, claims, room),
				    GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!snapshot)
			return -ENOMEM;
	} while (!fill(snapshot, room, args));

	copied = copy_array(args->cards, args->card_size, snapshot->cards,
			    sizeof(snapshot->cards[0]), snapshot->num_cards) &&
		 copy_array(args->claims, args->claim_size, snapshot->claims,
			    sizeof(snapshot->claims[0]), snapshot->num_claims);
	kvfree(snapshot);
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
