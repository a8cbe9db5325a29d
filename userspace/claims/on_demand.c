// SPDX-License-Identifier: MIT
/* Finds gpuschedd and starts it. It goes into the background by itself once it listens. */
#include "claims/on_demand.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gpusched/arbiter.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include "claims/environment.h"
#include "common/error.h"
#include "common/util.h"

int gpusched_user_socket(uint32_t uid, char *path, size_t size)
{
	/* Not TMPDIR or XDG_RUNTIME_DIR, which differ among one user's processes. */
	const char *directory = environment_or("GPUSCHED_RUNTIME_DIR", "/tmp");
	int length = snprintf(path, size, "%s/gpusched-%u/socket", directory, uid);

	if (length < 0 || (size_t)length >= size)
		return fail(ENAMETOOLONG, "GPUSCHED_RUNTIME_DIR is too long");
	return 0;
}

static bool find_near(const char *file, char *program, size_t size)
{
	/* From bin, from lib, and from a multiarch folder under lib. */
	static const char *const places[] = { ".", "../bin", "../sbin", "../../bin", "../../sbin" };
	char folder[PATH_MAX];

	if (!realpath(file, folder))
		return false;
	*strrchr(folder, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (snprintf(program, size, "%s/%s/gpuschedd", folder, places[i]) < (int)size &&
		    access(program, X_OK) == 0)
			return true;
	return false;
}

/* The broker that was built or installed with this library comes before one in PATH. */
static void find_program(char *program, size_t size)
{
	Dl_info library;

	if (dladdr((void *)find_program, &library) && strchr(library.dli_fname, '/') &&
	    find_near(library.dli_fname, program, size))
		return;
	if (!find_near("/proc/self/exe", program, size))
		snprintf(program, size, "gpuschedd");
}

static int spawn(const char *program, const char *socket, int messages, pid_t *child)
{
	char *arguments[] = { "gpuschedd", "--on-demand", "--socket", (char *)socket, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int error;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	error = posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO) ||
				posix_spawn_file_actions_addopen(&actions, STDIN_FILENO,
								 "/dev/null", O_RDWR, 0) ||
				posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO,
								 STDOUT_FILENO) ||
				posix_spawn_file_actions_addclosefrom_np(&actions,
									 STDERR_FILENO + 1)
			? ENOMEM
			: posix_spawnp(child, program, &actions, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static int collect(pid_t child, int messages)
{
	char reason[512] = "";
	int status = 0;

	/* A program that reaps its children itself leaves no status; connecting then tells. */
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
		return 0;
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_ALREADY_SERVED)
		return 1;
	if (read(messages, reason, sizeof(reason) - 1) <= 0)
		return fail(EIO, "can't start a broker: gpuschedd ended with status %#x", status);
	return fail(EIO, "can't start a broker: %.*s", (int)strcspn(reason, "\n"), reason);
}

int start_broker_on_demand(const char *socket)
{
	char program[PATH_MAX];
	int messages[2];
	pid_t child;
	int error;

	if (pipe2(messages, O_CLOEXEC | O_NONBLOCK) != 0)
		return fail(errno, "can't start a broker: %m");
	find_program(program, sizeof(program));
	error = spawn(program, socket, messages[1], &child);
	close(messages[1]);
	if (error)
		error = fail(ENODEV, "this host has no arbiter, and %s can't be started: %s",
			     program, strerror(error));
	else
		error = collect(child, messages[0]);
	close(messages[0]);
	return error;
}
