// SPDX-License-Identifier: MIT
#include "timeline.h"

#include <string.h>
#include "common/util.h"

#define LABEL_WIDTH 5

/* Cards come in the order of their numbers, and new ones have the highest. */
static struct track *align_track(struct timeline *timeline, size_t index,
				 const struct gpusched_card_entry *card)
{
	struct track *track = &timeline->tracks[index];

	while (index < timeline->track_count && track->card != card->id)
		memmove(track, track + 1, (--timeline->track_count - index) * sizeof(*track));
	if (index == timeline->track_count) {
		*track = (struct track){ .card = card->id, .busy_ns = card->busy_ns };
		timeline->track_count++;
	}
	return track;
}

static struct moment observe(const struct survey *survey, const struct gpusched_card_entry *card,
			     const struct track *track)
{
	const struct gpusched_status *status = survey->snapshot.status;

	if (card->holders > 1)
		return (struct moment){ '*', 0 };
	for (size_t i = 0; card->holders && i < status->claim_count; i++)
		if (claim_holds(status->claims[i], card->id) &&
		    !(status->claims[i]->terms.flags & GPUSCHED_CLAIM_NO_LOCK))
			return (struct moment){ '=', status->claims[i]->state.id };
	for (size_t i = 0; i < survey->locks.count; i++)
		if (lock_file_holds(&survey->locks.files[i], card->id))
			return (struct moment){ 'L', 0 };
	if (card->busy_ns != track->busy_ns)
		return (struct moment){ ':', 0 };
	return (struct moment){ card->flags & GPUSCHED_CARD_DRAINED ? 'x' : '.', 0 };
}

void timeline_record(struct timeline *timeline, const struct survey *survey)
{
	for (size_t i = 0; i < survey->snapshot.card_count; i++) {
		const struct gpusched_card_entry *card = &survey->snapshot.cards[i];
		struct track *track = align_track(timeline, i, card);

		track->moments[timeline->looks % TIMELINE_LENGTH] = observe(survey, card, track);
		track->busy_ns = card->busy_ns;
	}
	timeline->track_count = survey->snapshot.card_count;
	timeline->looks++;
}

/* A stretch under one holder starts with the claim's number, if that fits. */
static void show_stretch(struct moment moment, size_t length, const struct screen *screen)
{
	char text[TIMELINE_LENGTH + 1] = "", number[24];
	size_t digits =
		(size_t)snprintf(number, sizeof(number), "#%llu", (unsigned long long)moment.claim);
	enum colour colour = moment.mark == 'L' || moment.mark == 'x' ? YELLOW : PLAIN;

	memset(text, moment.mark ? moment.mark : ' ', length);
	if (moment.claim) {
		memcpy(text, number, digits <= length ? digits : 1);
		colour = moment.claim % 2 ? CYAN : GREEN;
	}
	screen_put(screen, colour, text);
}

static void show_track(const struct track *track, size_t first, size_t width,
		       const struct screen *screen)
{
	fprintf(screen->out, "%*u  ", LABEL_WIDTH - 2, track->card);
	for (size_t start = 0, end; start < width; start = end) {
		struct moment moment = track->moments[(first + start) % TIMELINE_LENGTH];

		for (end = start + 1; end < width; end++) {
			struct moment next = track->moments[(first + end) % TIMELINE_LENGTH];

			if (next.mark != moment.mark || next.claim != moment.claim)
				break;
		}
		show_stretch(moment, end - start, screen);
	}
	fputc('\n', screen->out);
}

void timeline_show(const struct timeline *timeline, const struct screen *screen)
{
	size_t width = min_size(max_size(screen->columns, 20) - LABEL_WIDTH, TIMELINE_LENGTH);
	struct text span = text_duration(width * timeline->step_ns);

	if (!timeline->track_count)
		return;
	fputc('\n', screen->out);
	screen_line(screen, BOLD, "GPU  %s ago%*s", span.s, (int)(width - strlen(span.s) - 4),
		    "now");
	for (size_t i = 0; i < timeline->track_count; i++)
		show_track(&timeline->tracks[i], timeline->looks + TIMELINE_LENGTH - width, width,
			   screen);
	screen_line(screen, PLAIN,
		    "     #N= claim N   * shared   : brief   L lock file   x drained   . free");
}
