// SPDX-License-Identifier: MIT
#include "enclosure.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "../ctl.h"
#include "../text.h"
#include "common/error.h"
#include "run.h"

#define CONTROL_TEMPLATE RUN_FOLDER_PREFIX "XXXXXX"
#define SOCKET_NAME "socket"
#define RENEWALS_NAME "renew"

static struct text control_file(const struct enclosure *enclosure, const char *name)
{
	struct text path = { "" };

	text_append(&path, "%s/%s", enclosure->control, name);
	return path;
}

static int make_folder(char *path, size_t size, const char *parent, const char *template)
{
	if ((size_t)snprintf(path, size, "%s/%s", parent, template) >= size)
		errno = ENAMETOOLONG;
	else if (mkdtemp(path))
		return 0;
	*path = '\0';
	return fail(errno, "can't make a folder in %s: %m", parent);
}

static int make_folders(struct enclosure *enclosure)
{
	const char *callers = getenv("TMPDIR");
	char parent[PATH_MAX];
	bool fits;
	int err;

	if (!callers || !*callers)
		callers = "/tmp";
	/* The command may change its working directory. */
	if (*callers == '/')
		snprintf(parent, sizeof(parent), "%s", callers);
	else if (!realpath(callers, parent))
		return fail(errno, "can't use TMPDIR %s: %m", callers);
	err = make_folder(enclosure->tmpdir, sizeof(enclosure->tmpdir), parent,
			  "gpusched-tmp.XXXXXX");
	if (err)
		return err;
	fits = strlen(parent) + sizeof("/" CONTROL_TEMPLATE) <= sizeof(enclosure->control);
	return make_folder(enclosure->control, sizeof(enclosure->control), fits ? parent : "/tmp",
			   CONTROL_TEMPLATE);
}

static int open_broker(struct enclosure *enclosure, const struct gpusched_claim *claim)
{
	struct text socket = control_file(enclosure, SOCKET_NAME);
	struct gpusched_broker_options options = {
		.size = sizeof(options),
		.socket = socket.s,
		.cards = enclosure->cards,
		.card_count = gpusched_claim_card_count(claim),
		.flags = GPUSCHED_BROKER_KEEP_IDS,
		.mode = 0600,
	};

	enclosure->card_count = options.card_count;
	for (size_t i = 0; i < options.card_count; i++) {
		enclosure->cards[i] = *gpusched_claim_card(claim, i);
		if (gpusched_claim_budget(claim))
			enclosure->cards[i].memory = gpusched_claim_budget(claim);
	}
	return gpusched_broker_open(&options, &enclosure->broker);
}

int enclosure_open(struct enclosure *enclosure, const struct gpusched_claim *claim)
{
	struct text fifo;
	int err;

	*enclosure = (struct enclosure){ .renewals = -1 };
	err = make_folders(enclosure);
	if (err)
		return err;
	fifo = control_file(enclosure, RENEWALS_NAME);
	if (!mkfifo(fifo.s, 0600))
		enclosure->renewals = open(fifo.s, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (enclosure->renewals < 0)
		return fail(errno, "can't make %s: %m", fifo.s);
	return open_broker(enclosure, claim);
}

/* Gives false if the folder stays because it holds other files. */
static bool remove_folder(const char *path, const char *pattern)
{
	int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);

	if (!folder)
		return true;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (!fnmatch(pattern, entry->d_name, FNM_PERIOD))
			unlinkat(descriptor, entry->d_name, 0);
	closedir(folder);
	return !rmdir(path) || errno != ENOTEMPTY;
}

void enclosure_close(struct enclosure *enclosure)
{
	gpusched_broker_close(enclosure->broker);
	if (enclosure->renewals >= 0)
		close(enclosure->renewals);
	remove_folder(enclosure->control, "*");
	/* Anything else would have outlived the command without us, and may be its result. */
	if (!remove_folder(enclosure->tmpdir, "bellman.*.lock*") && stderr_has_room())
		say("the command left files in %s", enclosure->tmpdir);
}

int enclosure_enter(const struct enclosure *enclosure)
{
	char uuids[GPUSCHED_CARDS_MAX * sizeof(enclosure->cards->uuid)] = "", *end = uuids;
	struct text numbers = { "" };

	for (size_t i = 0; i < enclosure->card_count; i++) {
		const struct gpusched_card *card = &enclosure->cards[i];

		text_append(&numbers, "%s%u", i ? "," : "", card->id);
		if (card->has_uuid)
			end = stpcpy(stpcpy(end, end == uuids ? "" : ","), card->uuid);
	}
	if (setenv("CUDA_VISIBLE_DEVICES", uuids, 1) || setenv("GPUSCHED_GPUS", numbers.s, 1) ||
	    setenv("GPUSCHED_SOCKET", control_file(enclosure, SOCKET_NAME).s, 1) ||
	    setenv("TMPDIR", enclosure->tmpdir, 1))
		return fail(errno, "can't set the command's environment: %m");
	return 0;
}

static int renew_main(int argc, char **argv)
{
	const char *socket = getenv("GPUSCHED_SOCKET");
	const char *slash = socket ? strrchr(socket, '/') : NULL;
	struct text path = { "" };
	struct stat file;
	int fifo;

	take_no_options(argc, argv);
	take_no_arguments(argc, argv);
	if (slash)
		text_append(&path, "%.*s/" RENEWALS_NAME, (int)(slash - socket), socket);
	fifo = open(path.s, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	if (fifo < 0 || fstat(fifo, &file) || !S_ISFIFO(file.st_mode))
		die("renew works only inside 'gpuschedctl run'");
	if (write(fifo, "", 1) != 1)
		die("can't reach the supervisor: %m");
	close(fifo);
	return 0;
}

const struct command renew_command = {
	"renew",
	"start the lease of the enclosing 'run' afresh",
	"\nFrom inside 'gpuschedctl run --lease SECONDS', start the lease afresh.\n\n"
	"Example:\n"
	"  gpuschedctl run --lease 600 -- \\\n"
	"      sh -c 'for job in jobs/*; do ./prover \"$job\"; gpuschedctl renew; done'\n",
	renew_main,
};
