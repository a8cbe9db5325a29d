// SPDX-License-Identifier: MIT
/* A Container Device Interface spec that hands a container the host's arbiter. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include "ctl.h"
#include "output_file.h"

/* The oldest with all that we use, so that older runtimes read it too. */
#define CDI_VERSION "0.5.0"
#define CONTAINER_FOLDER "/run/gpusched"

static json_t *node_edits(const char *node)
{
	return json_pack("{s[{ss ss ss}]}", "deviceNodes", "path", GPUSCHED_MODULE_NODE, "hostPath",
			 node, "permissions", "rw");
}

/*
 * A broker that restarts makes a new socket, which a container sees only through
 * a mount of the folder. But a folder that isn't the broker's own stays outside.
 */
static json_t *socket_edits(char *socket)
{
	char *slash = strrchr(socket, '/');
	json_t *inside = json_sprintf(CONTAINER_FOLDER "%s", slash);
	json_t *variable = json_sprintf("GPUSCHED_SOCKET=" CONTAINER_FOLDER "%s", slash);

	*slash = '\0';
	if (!strncmp(basename(socket), "gpusched", strlen("gpusched"))) {
		json_string_set(inside, CONTAINER_FOLDER);
	} else {
		*slash = '/';
		say("only the socket is mounted, so restart containers after the broker; a folder whose name starts with 'gpusched' would be mounted whole");
	}
	return json_pack("{s[o] s[{ss so s[sssss]}]}", "env", variable, "mounts", "hostPath",
			 socket, "containerPath", inside, "options", "bind", "ro", "nosuid",
			 "nodev", "noexec");
}

static void print_spec(void *spec)
{
	print_json(spec, false);
}

static int cdi_main(int argc, char **argv)
{
	const char *output = take_output_option(argc, argv);
	struct gpusched_arbiter *arbiter = open_arbiter();
	char path[PATH_MAX];
	json_t *edits;

	if (gpusched_arbiter_is_on_demand(arbiter))
		die("that broker ends when it is idle: start gpuschedd or load the module first");
	if (!realpath(gpusched_arbiter_path(arbiter), path))
		die("%s: %m", gpusched_arbiter_path(arbiter));
	edits = gpusched_arbiter_is_module(arbiter) ? node_edits(path) : socket_edits(path);
	if (!edits)
		die("a spec can't hold the path %s, which is not UTF-8",
		    gpusched_arbiter_path(arbiter));
	write_output(output, print_spec,
		     json_pack("{ss ss s[{ss so}]}", "cdiVersion", CDI_VERSION, "kind",
			       "gpusched.local/arbiter", "devices", "name", "host",
			       "containerEdits", edits));
	gpusched_arbiter_close(arbiter);
	return 0;
}

const struct command cdi_command = {
	"cdi",
	"write a CDI spec that gives containers the arbiter",
	"[--output FILE]\n"
	"Print a Container Device Interface spec for the device node or the socket.\n\n"
	"  -o, --output FILE   replace FILE in one step\n\n"
	"Example:\n"
	"  sudo gpuschedctl cdi -o /etc/cdi/gpusched.json\n"
	"  podman run --device nvidia.com/gpu=all \\\n"
	"      --device gpusched.local/arbiter=host prover-image\n",
	cdi_main,
};
