// SPDX-License-Identifier: MIT
#include "survey.h"

#include <stdlib.h>
#include "ctl.h"
#include "process.h"

struct survey *survey_read(struct gpusched_arbiter *arbiter)
{
	struct survey *survey = check_allocation(calloc(1, sizeof(*survey)));
	struct snapshot *snapshot = &survey->snapshot;

	survey->arbiter = arbiter;
	if (snapshot_read(arbiter, snapshot)) {
		free(survey);
		return NULL;
	}
	lock_files_read(snapshot->cards, snapshot->card_count, &survey->locks);
	for (size_t i = 0; i < snapshot->card_count; i++)
		nvml_read(snapshot->cards[i].uuid, &survey->use[i]);
	return survey;
}

struct survey *survey_take(struct gpusched_arbiter *arbiter)
{
	struct survey *survey = survey_read(arbiter);

	if (!survey)
		die("%s", gpusched_last_error());
	return survey;
}

void survey_free(struct survey *survey)
{
	snapshot_free(&survey->snapshot);
	free(survey);
}

bool survey_is_unclaimed(const struct survey *survey, uint32_t card, pid_t pid)
{
	const struct gpusched_status *status = survey->snapshot.status;
	struct process process;
	bool visible = process_read(pid, &process);

	/* In a container the driver may give pids that aren't ours, which could be any holder's. */
	for (size_t i = 0; i < status->claim_count; i++)
		if (claim_holds(status->claims[i], card) &&
		    (!visible || process_descends_from(pid, status->claims[i]->pid)))
			return false;
	for (size_t i = 0; i < survey->locks.count; i++)
		if (lock_file_holds(&survey->locks.files[i], card) &&
		    (!visible || process_descends_from(pid, survey->locks.files[i].pid)))
			return false;
	return true;
}

static int status_main(int argc, char **argv)
{
	bool json = take_json_option(argc, argv);
	struct gpusched_arbiter *arbiter = open_arbiter();
	struct survey *survey = survey_take(arbiter);
	struct screen screen = standard_screen();

	if (json) {
		print_survey_json(survey);
	} else {
		show_summary(survey, &screen);
		show_cards(survey, &screen);
		show_claims(survey, &screen);
	}
	survey_free(survey);
	gpusched_arbiter_close(arbiter);
	return 0;
}

const struct command status_command = {
	"status",
	"show the cards, their holders and the queue (the default)",
	"[--json]\n"
	"Show the cards, who holds them, and who waits and why.\n\n"
	"  -J, --json   everything, uncut, for programs\n\n"
	"Example:\n"
	"  gpuschedctl status --json | jq '.claims[] | select(.state == \"waiting\")'\n",
	status_main,
};
