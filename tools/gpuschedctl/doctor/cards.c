// SPDX-License-Identifier: MIT
/* The driver, the cards, their configuration, and who uses them without a claim. */
#include <stdlib.h>
#include <unistd.h>
#include "../config.h"
#include "../parse.h"
#include "../process.h"
#include "../survey.h"
#include "doctor.h"

#define SCAN "sudo gpuschedctl scan"
#define INSTALL_DRIVER "install NVIDIA's driver and libcuda.so.1, until nvidia-smi works"

static int check_driver(struct doctor *doctor, struct gpusched_card *found, bool all_virtual)
{
	int count;

	doctor->topic = "driver";
	unsetenv("CUDA_VISIBLE_DEVICES");
	count = gpusched_discover(0, found, GPUSCHED_MAX_CARDS);
	if (count < 0)
		report(doctor, PROBLEM, INSTALL_DRIVER, "%s", gpusched_last_error());
	else if (!count)
		report(doctor, all_virtual ? NOTE : PROBLEM, INSTALL_DRIVER,
		       "There is no CUDA driver, or it finds no card; only the CPU can compute.");
	else
		report(doctor, FINE, NULL, "The CUDA driver finds %d card%s.", count,
		       count == 1 ? "" : "s");
	return count;
}

static void check_registration(struct doctor *doctor, const struct snapshot *snapshot,
			       const struct gpusched_card *found, int found_count)
{
	unsigned int problems = doctor->problems;
	uint64_t present = 0;

	doctor->topic = "cards";
	for (int i = 0; i < found_count; i++) {
		int index = parse_card(found[i].uuid, snapshot->cards, snapshot->card_count);

		if (index < 0)
			report(doctor, PROBLEM, SCAN, "%s (%s) is not registered.", found[i].uuid,
			       found[i].name);
		else
			present |= 1ULL << index;
	}
	for (size_t i = 0; i < snapshot->card_count; i++) {
		const struct gpusched_card_entry *card = &snapshot->cards[i];
		bool lost = card->flags & GPUSCHED_CARD_CUDA && !(present & 1ULL << i);
		struct text fix = { "" };

		text_append(&fix, "sudo gpuschedctl %s %u", lost ? "remove" : "resume", card->id);
		if (lost && found_count > 0)
			report(doctor, PROBLEM, fix.s,
			       "Card %u is registered, but the driver doesn't find it.", card->id);
		else if (card->flags & GPUSCHED_CARD_DRAINED)
			report(doctor, NOTE, fix.s, "Card %u is drained.", card->id);
	}
	if (!snapshot->card_count)
		report(doctor, PROBLEM, SCAN, "No card is registered, so every claim is refused.");
	else if (problems == doctor->problems)
		report(doctor, FINE, NULL, "%zu card%s registered.", snapshot->card_count,
		       snapshot->card_count == 1 ? " is" : "s are");
}

static void check_config(struct doctor *doctor, const struct snapshot *snapshot)
{
	struct text path = in_sysroot(doctor, CONFIG_PATH);
	static struct config config;

	doctor->topic = "config";
	if (access(path.s, F_OK))
		return;
	if (config_read(path.s, &config) ||
	    (snapshot && config_resolve(&config, snapshot->cards, snapshot->card_count)))
		report(doctor, PROBLEM, "mend that line, then: " SCAN, "%s", gpusched_last_error());
	else
		report(doctor, FINE, NULL, "%s has no mistake.", path.s);
}

static struct text stranger(pid_t pid)
{
	struct text text = { "" };
	struct process process;

	if (process_read(pid, &process))
		text_append(&text, "pid %d (%s, of %s%s)", pid, process.name,
			    user_name(process.uid).s, process_is_stopped(pid) ? ", stopped" : "");
	else
		text_append(&text, "a process that can't be seen from here");
	return text;
}

static void check_lock_files(struct doctor *doctor, const struct lock_files *locks)
{
	unsigned int problems = doctor->problems;
	size_t missing = 0;

	doctor->topic = "lock-files";
	for (const struct lock_file *lock = locks->files; lock < locks->files + locks->count;
	     lock++) {
		if (lock->held)
			report(doctor, PROBLEM,
			       "let it end, and next time start it under 'gpuschedctl run'\n"
			       "do not delete the file: that would admit a second holder",
			       "%s is held outside the scheduler, by %s.", lock->path,
			       stranger(lock->pid).s);
		missing += !lock_file_is_open_to_all(lock);
	}
	if (missing)
		report(doctor, NOTE, SCAN,
		       "%zu lock file%s missing, or not root's with mode 0666, so one user's bellperson can shut out another's.",
		       missing, missing == 1 ? " is" : "s are");
	else if (problems == doctor->problems)
		report(doctor, FINE, NULL,
		       "The lock files are open to all, and no stranger holds one.");
}

static void check_use(struct doctor *doctor, const struct survey *survey)
{
	doctor->topic = "use";
	for (size_t i = 0; i < survey->snapshot.card_count; i++) {
		const struct card_use *use = &survey->use[i];
		uint32_t id = survey->snapshot.cards[i].id;

		for (unsigned int u = 0; u < use->user_count; u++)
			if (survey_is_unclaimed(survey, id, use->users[u].pid))
				report(doctor, PROBLEM, "start it under 'gpuschedctl run'",
				       "Card %u is used without a claim, by %s.", id,
				       stranger(use->users[u].pid).s);
	}
}

static bool has_only_virtual_cards(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->card_count; i++)
		if (!(snapshot->cards[i].flags & GPUSCHED_CARD_VIRTUAL))
			return false;
	return snapshot->card_count;
}

void check_cards(struct doctor *doctor, struct gpusched_arbiter *arbiter)
{
	struct survey *survey = arbiter ? survey_take(arbiter) : NULL;
	struct gpusched_card found[GPUSCHED_MAX_CARDS];
	int count =
		check_driver(doctor, found, survey && has_only_virtual_cards(&survey->snapshot));
	static struct lock_files locks;

	if (!survey) {
		check_config(doctor, NULL);
		lock_files_read(NULL, 0, &locks);
		check_lock_files(doctor, &locks);
		return;
	}
	/* Inside a `run`, the host's other cards are not expected. */
	if (!is_private_broker(arbiter)) {
		check_registration(doctor, &survey->snapshot, found, count);
		check_config(doctor, &survey->snapshot);
		check_lock_files(doctor, &survey->locks);
	}
	check_use(doctor, survey);
	survey_free(survey);
}
