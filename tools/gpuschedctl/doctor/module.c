// SPDX-License-Identifier: MIT
/* Why the module isn't loaded, from the files that the kernel, dkms and the firmware keep. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#include "doctor.h"

/* EFI's global variable: four bytes of attributes, then 1 if Secure Boot is on. */
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

static bool exists(const struct doctor *doctor, const char *pattern)
{
	glob_t found;
	bool any = !glob(in_sysroot(doctor, pattern).s, GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return any;
}

/* A file that is missing reads as zeros. */
static struct text read_start(const struct doctor *doctor, const char *path)
{
	FILE *file = fopen(in_sysroot(doctor, path).s, "re");
	struct text start = { "" };

	if (file) {
		start.s[fread(start.s, 1, sizeof(start.s) - 1, file)] = '\0';
		fclose(file);
	}
	return start;
}

static bool demands_signatures(const struct doctor *doctor)
{
	struct text lockdown = read_start(doctor, "/sys/kernel/security/lockdown");

	return read_start(doctor, SECURE_BOOT).s[4] == 1 ||
	       read_start(doctor, "/sys/module/module/parameters/sig_enforce").s[0] == 'Y' ||
	       (lockdown.s[0] && !strstr(lockdown.s, "[none]"));
}

static bool has_kernel_file(const struct doctor *doctor, const char *release, const char *pattern)
{
	struct text path = { "" };

	text_append(&path, "/lib/modules/%s/%s", release, pattern);
	return exists(doctor, path.s);
}

static void report_not_built(struct doctor *doctor, const char *release)
{
	struct text fix = { "" };

	if (!has_kernel_file(doctor, release, "build/Makefile"))
		text_append(&fix, "sudo apt install linux-headers-%s\n", release);
	text_append(&fix, "sudo dkms autoinstall\nsudo modprobe gpusched");
	report(doctor, PROBLEM, fix.s, "The module is not built for this kernel, %s.", release);
}

static void report_not_loaded(struct doctor *doctor)
{
	if (demands_signatures(doctor))
		report(doctor, PROBLEM,
		       "sudo modprobe gpusched\n"
		       "if that says \"Key was rejected by service\":\n"
		       "sudo mokutil --import /var/lib/dkms/mok.pub\n"
		       "and reboot, choosing \"Enroll MOK\" on the console",
		       "The module is built but not loaded, and Secure Boot or lockdown refuses modules unless their key is enrolled.");
	else
		report(doctor, PROBLEM, "sudo modprobe gpusched",
		       "The module is built but not loaded.");
}

void check_module(struct doctor *doctor)
{
	bool has_node = !access(in_sysroot(doctor, GPUSCHED_MODULE_NODE).s, F_OK);
	bool loaded = exists(doctor, "/sys/module/gpusched");
	struct text version = read_start(doctor, "/sys/module/gpusched/version");
	struct utsname system;

	doctor->topic = "module";
	uname(&system);
	version.s[strcspn(version.s, "\n")] = '\0';
	if (loaded && !has_node)
		report(doctor, PROBLEM, "on the host: gpuschedctl cdi --help",
		       "The module is loaded, but %s is missing, as in a container that was not given it.",
		       GPUSCHED_MODULE_NODE);
	else if (version.s[0] && strcmp(version.s, GPUSCHED_VERSION) != 0)
		report(doctor, NOTE,
		       "when no prover runs: sudo rmmod gpusched; sudo modprobe gpusched",
		       "The loaded module is version %s, and the tools are %s.", version.s,
		       GPUSCHED_VERSION);
	else if (has_node)
		report(doctor, FINE, NULL, "The module is loaded.");
	else if (has_kernel_file(doctor, system.release, "*/gpusched.ko*") ||
		 has_kernel_file(doctor, system.release, "*/*/gpusched.ko*"))
		report_not_loaded(doctor);
	else if (exists(doctor, "/usr/src/gpusched-*/dkms.conf") ||
		 exists(doctor, "/var/lib/dkms/gpusched"))
		report_not_built(doctor, system.release);
	else
		report(doctor, NOTE, NULL,
		       "The module is not installed, so a broker must arbitrate.");
}
