// SPDX-License-Identifier: GPL-2.0-only
/* Events and dumps over generic netlink, in every network namespace. */
#include <linux/module.h>
#include <net/genetlink.h>
#include <net/net_namespace.h>

#include "module.h"

static struct genl_family family;

/* Adds a message of one attribute; @dump is NULL for an event. */
static bool put_message(struct sk_buff *skb, struct netlink_callback *dump, u8 command,
			int attribute, const void *entry, size_t size)
{
	void *header = genlmsg_put(skb, dump ? NETLINK_CB(dump->skb).portid : 0,
				   dump ? dump->nlh->nlmsg_seq : 0, &family, dump ? NLM_F_MULTI : 0,
				   command);

	if (!header)
		return false;
	if (nla_put(skb, attribute, size, entry)) {
		genlmsg_cancel(skb, header);
		return false;
	}
	if (dump)
		genl_dump_check_consistent(dump, header);
	genlmsg_end(skb, header);
	return true;
}

static void multicast(struct net *net, struct sk_buff *skb)
{
	struct sk_buff *copy = skb ? skb_clone(skb, GFP_ATOMIC) : NULL;

	if (copy)
		genlmsg_multicast_netns(&family, net, copy, 0, 0, GFP_ATOMIC);
	else
		genl_set_err(&family, net, 0, 0, -ENOBUFS);
}

/* A listener whose socket is full gets ENOBUFS from netlink, and nobody waits for it. */
void gpusched_publish(const struct gs_event *event)
{
	struct gpusched_event_entry entry;
	struct sk_buff *skb;
	struct net *net;

	/* Netlink keeps one record of listeners for all namespaces. */
	if (!genl_has_listeners(&family, &init_net, 0))
		return;
	gs_describe_event(&gpusched_core, event, &entry);
	skb = genlmsg_new(nla_total_size(sizeof(entry)), GFP_KERNEL);
	if (skb)
		put_message(skb, NULL, GPUSCHED_CMD_EVENT, GPUSCHED_ATTR_EVENT, &entry,
			    sizeof(entry));

	rcu_read_lock();
	for_each_net_rcu(net)
		multicast(net, skb);
	rcu_read_unlock();
	consume_skb(skb);
}

static u64 lock_for_dump(struct netlink_callback *dump)
{
	u64 now = gpusched_lock();

	dump->seq = (u32)gpusched_core.event_seq ?: 1;
	return now;
}

/* args[0] is the next card's id. */
static int dump_cards(struct sk_buff *skb, struct netlink_callback *dump)
{
	u64 now = lock_for_dump(dump);
	struct gpusched_card_entry entry;
	const struct gs_card *card;

	while ((card = gs_card_from(&gpusched_core, (u32)dump->args[0]))) {
		gs_describe_card(card, &entry, now);
		if (!put_message(skb, dump, GPUSCHED_CMD_GET_CARDS, GPUSCHED_ATTR_CARD, &entry,
				 sizeof(entry)))
			break;
		dump->args[0] = entry.id + 1;
	}
	gpusched_unlock();
	return skb->len;
}

/* args[0] is how many claims have been sent. */
static int dump_claims(struct sk_buff *skb, struct netlink_callback *dump)
{
	u64 now = lock_for_dump(dump);
	struct gs_claim *claim = gs_claim_next(&gpusched_core, NULL);
	struct gpusched_claim_entry entry;

	for (long sent = dump->args[0]; claim && sent; sent--)
		claim = gs_claim_next(&gpusched_core, claim);
	for (; claim; claim = gs_claim_next(&gpusched_core, claim), dump->args[0]++) {
		gpusched_describe(claim, &entry, now);
		/* Anyone may ask, so owners outside their pid namespace stay unnamed. */
		if (!entry.pid) {
			memset(entry.terms.name, 0, sizeof(entry.terms.name));
			entry.uid = from_kuid_munged(current_user_ns(), INVALID_UID);
		}
		if (!put_message(skb, dump, GPUSCHED_CMD_GET_CLAIMS, GPUSCHED_ATTR_CLAIM, &entry,
				 sizeof(entry)))
			break;
	}
	gpusched_unlock();
	return skb->len;
}

static const struct genl_small_ops operations[] = {
	{ .cmd = GPUSCHED_CMD_GET_CARDS, .dumpit = dump_cards },
	{ .cmd = GPUSCHED_CMD_GET_CLAIMS, .dumpit = dump_claims },
};

static const struct genl_multicast_group groups[] = {
	{ .name = GPUSCHED_GENL_EVENTS },
};

static struct genl_family family __ro_after_init = {
	.name = GPUSCHED_GENL_NAME,
	.version = GPUSCHED_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.small_ops = operations,
	.n_small_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int __init gpusched_netlink_init(void)
{
	return genl_register_family(&family);
}

void gpusched_netlink_exit(void)
{
	genl_unregister_family(&family);
}
