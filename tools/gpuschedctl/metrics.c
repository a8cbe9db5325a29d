// SPDX-License-Identifier: MIT
/* Prometheus's text format. */
#include "common/util.h"
#include "ctl.h"
#include "output_file.h"
#include "parse.h"
#include "survey.h"

#define NS_PER_SECOND 1e9

/* Gives a card's value, or a negative number if it has none. */
typedef double card_measure(const struct survey *survey, size_t index);

static void family(const char *name, const char *type, const char *help)
{
	printf("# HELP gpusched_%s %s\n# TYPE gpusched_%s %s\n", name, help, name, type);
}

static void counter(const char *name, const char *help, uint64_t value)
{
	family(name, "counter", help);
	printf("gpusched_%s %llu\n", name, (unsigned long long)value);
}

static double busy_seconds(const struct survey *survey, size_t index)
{
	return (double)survey->snapshot.cards[index].busy_ns / NS_PER_SECOND;
}

static double holders(const struct survey *survey, size_t index)
{
	return survey->snapshot.cards[index].holders;
}

static double drained(const struct survey *survey, size_t index)
{
	return !!(survey->snapshot.cards[index].flags & GPUSCHED_CARD_DRAINED);
}

static double memory(const struct survey *survey, size_t index)
{
	return (double)survey->snapshot.cards[index].memory;
}

static double memory_granted(const struct survey *survey, size_t index)
{
	return (double)survey->snapshot.cards[index].memory_granted;
}

static double memory_used(const struct survey *survey, size_t index)
{
	return survey->use[index].known ? (double)survey->use[index].memory : -1;
}

static double locked(const struct survey *survey, size_t index)
{
	for (size_t i = 0; i < survey->locks.count; i++)
		if (lock_file_holds(&survey->locks.files[i], survey->snapshot.cards[index].id))
			return 1;
	return 0;
}

static double unclaimed(const struct survey *survey, size_t index)
{
	const struct card_use *use = &survey->use[index];
	double count = 0;

	for (unsigned int i = 0; i < use->user_count; i++)
		count += survey_is_unclaimed(survey, survey->snapshot.cards[index].id,
					     use->users[i].pid);
	return use->known ? count : -1;
}

static const struct {
	const char *name, *type, *help;
	card_measure *measure;
} card_families[] = {
	{ "gpu_busy_seconds_total", "counter", "Time for which the card has had a holder.",
	  busy_seconds },
	{ "gpu_holders", "gauge", "Claims that hold the card.", holders },
	{ "gpu_drained", "gauge", "1 if the card is out of service.", drained },
	{ "gpu_memory_bytes", "gauge", "The card's memory.", memory },
	{ "gpu_memory_granted_bytes", "gauge", "Memory that claims may use.", memory_granted },
	{ "gpu_memory_used_bytes", "gauge", "Memory in use, from NVML.", memory_used },
	{ "gpu_lock_file_held", "gauge", "1 if a prover holds the card by a lock file.", locked },
	{ "gpu_unclaimed_processes", "gauge", "Processes on the card without a claim.", unclaimed },
};

static void print_cards(const struct survey *survey)
{
	const struct snapshot *snapshot = &survey->snapshot;

	family("gpu_info", "gauge", "A registered card.");
	for (size_t i = 0; i < snapshot->card_count; i++) {
		const struct gpusched_card_entry *card = &snapshot->cards[i];

		printf("gpusched_gpu_info{gpu=\"%u\",uuid=\"%s\",pci=\"%s\",name=\"%s\"} 1\n",
		       card->id, text_label(card->uuid).s, text_label(card->pci).s,
		       text_label(card->name).s);
	}
	for (size_t f = 0; f < ARRAY_SIZE(card_families); f++) {
		family(card_families[f].name, card_families[f].type, card_families[f].help);
		for (size_t i = 0; i < snapshot->card_count; i++) {
			double value = card_families[f].measure(survey, i);

			if (value >= 0)
				printf("gpusched_%s{gpu=\"%u\"} %.15g\n", card_families[f].name,
				       snapshot->cards[i].id, value);
		}
	}
}

static void print_by_priority(const char *name, const char *help, const double *values)
{
	family(name, "gauge", help);
	for (uint32_t i = GPUSCHED_PRIORITY_BACKGROUND; i <= GPUSCHED_PRIORITY_URGENT; i++)
		printf("gpusched_%s{priority=\"%s\"} %.15g\n", name, priority_name(i), values[i]);
}

/* Claims' names are no labels: users choose them, so their number has no bound. */
static void print_claims(const struct gpusched_status *status)
{
	enum {
		LEVELS = GPUSCHED_PRIORITY_URGENT + 1
	};
	double held[LEVELS] = { 0 }, waiting[LEVELS] = { 0 }, longest[LEVELS] = { 0 };

	for (size_t i = 0; i < status->claim_count; i++) {
		const struct gpusched_claim_entry *claim = status->claims[i];
		double seconds = (double)(status->now_ns - claim->state.since_ns) / NS_PER_SECOND;
		size_t level = min_size(claim->terms.priority, LEVELS - 1);

		held[level] += claim->state.phase == GPUSCHED_PHASE_HELD;
		waiting[level] += claim->state.phase == GPUSCHED_PHASE_WAITING;
		if (claim->state.phase == GPUSCHED_PHASE_WAITING && seconds > longest[level])
			longest[level] = seconds;
	}
	print_by_priority("claims_held", "Claims that hold cards.", held);
	print_by_priority("queue_length", "Claims that wait.", waiting);
	print_by_priority("queue_longest_wait_seconds", "The age of the oldest wait.", longest);
}

static void print_waits(const struct gpusched_counters *counters)
{
	static const char *const bounds[GPUSCHED_WAIT_BUCKETS] = {
		"0.001", "0.01", "0.1", "1", "10", "100", "1000", "+Inf"
	};
	unsigned long long count = 0;

	family("wait_seconds", "histogram", "Time from joining the queue to the grant.");
	for (size_t i = 0; i < GPUSCHED_WAIT_BUCKETS; i++) {
		count += counters->waits[i];
		printf("gpusched_wait_seconds_bucket{le=\"%s\"} %llu\n", bounds[i], count);
	}
	printf("gpusched_wait_seconds_sum %.15g\n", (double)counters->wait_ns / NS_PER_SECOND);
	printf("gpusched_wait_seconds_count %llu\n", count);
}

static void print_metrics(void *data)
{
	const struct survey *survey = data;
	const struct gpusched_counters *totals = &survey->snapshot.status->counters;

	family("info", "gauge", "The kind of arbiter, and the version of the tools.");
	printf("gpusched_info{arbiter=\"%s\",version=\"%s\"} 1\n", arbiter_kind(survey->arbiter),
	       GPUSCHED_VERSION);
	print_cards(survey);
	print_claims(survey->snapshot.status);
	print_waits(totals);
	counter("grants_total", "Grants.", totals->grants);
	counter("releases_total", "Holders that let go.", totals->releases);
	counter("deaths_total", "Holders that died.", totals->deaths);
	counter("abandoned_total", "Waiters that left without a grant.", totals->abandoned);
	counter("refusals_total", "Claims that were refused at once.", totals->refusals);
	counter("yield_requests_total", "Requests to yield.", totals->yield_requests);
	counter("yields_total", "Holders that yielded and queued again.", totals->yields);
	counter("evictions_total", "Claims that were evicted.", totals->evictions);
	counter("lease_expiries_total", "Leases that ran out.", totals->expiries);
}

static int metrics_main(int argc, char **argv)
{
	const char *path = take_output_option(argc, argv);
	struct gpusched_arbiter *arbiter = open_arbiter();
	struct survey *survey = survey_take(arbiter);

	write_output(path, print_metrics, survey);
	survey_free(survey);
	gpusched_arbiter_close(arbiter);
	return 0;
}

const struct command metrics_command = {
	"metrics",
	"print metrics for Prometheus",
	"[--output FILE]\n"
	"Print busy time, queue length, waits, yields, deaths and evictions as\n"
	"Prometheus text.\n\n"
	"  -o, --output FILE   replace FILE in one step, for node_exporter to read\n\n"
	"Example:\n"
	"  gpuschedctl metrics -o /var/lib/prometheus/node-exporter/gpusched.prom\n",
	metrics_main,
};
