// SPDX-License-Identifier: MIT
/* Whether there is one arbiter, and whether this user can reach it. */
#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "../brokers.h"
#include "../snapshot.h"
#include "doctor.h"

#define GROUP_NAME "gpusched"

static bool is_listed(const struct group *group, const char *user)
{
	for (char **member = group->gr_mem; *member; member++)
		if (!strcmp(*member, user))
			return true;
	return false;
}

static void explain_refusal(struct doctor *doctor, const char *path)
{
	struct text user = user_name(geteuid()), fix = { "" };
	const struct group *group = NULL;
	struct stat file;

	if (!stat(path, &file) && file.st_gid && (file.st_mode & 0060) == 0060)
		group = getgrgid(file.st_gid);
	if (!group) {
		text_append(&fix,
			    "sudo groupadd -f --system " GROUP_NAME "\n"
			    "sudo usermod -aG " GROUP_NAME " %s   # and log in again\n",
			    user.s);
		text_append(&fix, "%s",
			    strcmp(path, GPUSCHED_MODULE_NODE)
				    ? "restart the broker with --group " GROUP_NAME
				    : "sudo udevadm trigger --name-match=gpusched");
		report(doctor, PROBLEM, fix.s, "%s is closed to %s, and open to no group.", path,
		       user.s);
	} else if (is_listed(group, user.s)) {
		report(doctor, PROBLEM, "log in again, or restart the service",
		       "%s joined the group %s after this session began.", user.s, group->gr_name);
	} else {
		text_append(&fix, "sudo usermod -aG %s %s   # and log in again", group->gr_name,
			    user.s);
		report(doctor, PROBLEM, fix.s, "%s is not in the group %s, so can't open %s.",
		       user.s, group->gr_name, path);
	}
}

/* The one that the library tried. */
static const char *chosen_path(void)
{
	const char *named = getenv("GPUSCHED_SOCKET");

	if (named && *named)
		return named;
	return access(GPUSCHED_MODULE_NODE, F_OK) ? GPUSCHED_SYSTEM_SOCKET : GPUSCHED_MODULE_NODE;
}

static void explain_failure(struct doctor *doctor, int err)
{
	const char *path = chosen_path();
	bool named = path == getenv("GPUSCHED_SOCKET");

	if (err == -EACCES) {
		doctor->topic = "access";
		explain_refusal(doctor, path);
	} else if (named) {
		report(doctor, PROBLEM, "start that broker, or unset GPUSCHED_SOCKET", "%s",
		       gpusched_last_error());
	} else {
		report(doctor, PROBLEM, "sudo systemctl start gpusched-scan", "%s",
		       err == -ENODEV
			       ? "The host has no arbiter, so each user gets a broker that knows nothing of the others."
			       : gpusched_last_error());
	}
}

struct rivalry {
	struct doctor *doctor;
	const char *path;
};

static void report_rival(const struct broker_report *broker, void *data)
{
	const struct rivalry *rivalry = data;

	if (broker->error && broker->error != -EACCES)
		return;
	report(rivalry->doctor, PROBLEM,
	       broker->is_system ? "let its holders end, then: sudo systemctl stop gpuschedd"
				 : "let its holders end; a user's broker stops when it is idle",
	       "There are two arbiters, so a card can be granted twice: %s, and the broker at %s, which has %s.",
	       rivalry->path, broker->socket, broker->holders ? "holders" : "no holder in sight");
}

static void check_rivals(struct doctor *doctor, struct gpusched_arbiter *arbiter)
{
	struct rivalry rivalry = { doctor, gpusched_arbiter_path(arbiter) };

	doctor->topic = "rivals";
	/* The broker of a `run` shares out cards that the host's arbiter granted to it. */
	if (is_private_broker(arbiter))
		return;
	if (!gpusched_arbiter_is_module(arbiter) &&
	    !access(in_sysroot(doctor, GPUSCHED_MODULE_NODE).s, F_OK))
		report(doctor, PROBLEM, "unset GPUSCHED_SOCKET",
		       "There are two arbiters, so a card can be granted twice: %s, and the module.",
		       rivalry.path);
	visit_brokers(rivalry.path, report_rival, &rivalry);
}

struct gpusched_arbiter *check_arbiter(struct doctor *doctor)
{
	struct gpusched_arbiter *arbiter;
	int err = gpusched_arbiter_open(NULL, 0, &arbiter);

	doctor->topic = "arbiter";
	if (err) {
		explain_failure(doctor, err);
		return NULL;
	}
	if (gpusched_arbiter_is_on_demand(arbiter))
		explain_failure(doctor, -ENODEV);
	else
		report(doctor, FINE, NULL, "The %s at %s answers, and %s may claim.",
		       arbiter_kind(arbiter), gpusched_arbiter_path(arbiter),
		       user_name(geteuid()).s);
	check_rivals(doctor, arbiter);
	return arbiter;
}
