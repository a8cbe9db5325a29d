// SPDX-License-Identifier: MIT
/* gpuschedd: the arbiter for hosts that can't load the module. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <gpusched/arbiter.h>
#include <gpusched/broker.h>
#include <gpusched/discovery.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include "claims/on_demand.h"
#include "claims/protocol.h"
#include "users_brokers.h"

#define EXIT_USAGE 2
/* A broker that was just killed holds its files for a moment. */
#define OPEN_ATTEMPTS 100
#define OPEN_RETRY_US 10000

struct card_list {
	int count;
	struct gpusched_card cards[GPUSCHED_CARDS_MAX];
};

static volatile sig_atomic_t stopping;

static const char usage[] =
	"Usage: gpuschedd [OPTION]...\n"
	"Grant GPUs to provers over a unix socket, where the gpusched module can't be loaded.\n"
	"\n"
	"  -s, --socket PATH      listen here (default " GPUSCHED_SYSTEM_SOCKET ")\n"
	"      --virtual-gpus N   serve N virtual cards of 16 GiB, and no others (0 to 64)\n"
	"  -g, --group NAME       give the socket to this group\n"
	"  -m, --mode OCTAL       the socket's permissions (default 0660)\n"
	"      --on-demand        serve only this user, in the background, and exit when idle\n"
	"      --idle SECONDS     with --on-demand: how long to stay idle (default 60)\n"
	"  -h, --help             show this help\n"
	"  -V, --version          show the version\n"
	"\n"
	"Examples:\n"
	"  gpuschedd --group gpusched\n"
	"  gpuschedd --socket ./socket --virtual-gpus 4 &\n"
	"  GPUSCHED_SOCKET=./socket gpuschedctl run --gpus 2 -- ./prover\n";

static unsigned long parse_number(const char *option, const char *text, int base,
				  unsigned long least, unsigned long most)
{
	char *end;
	unsigned long value = strtoul(text, &end, base);

	if (*text >= '0' && *text <= '9' && !*end && value >= least && value <= most)
		return value;
	if (base == 8)
		errx(EXIT_USAGE, "%s takes an octal number from %#lo to %#lo", option, least, most);
	errx(EXIT_USAGE, "%s takes a number from %lu to %lu", option, least, most);
}

/* Returns the number of virtual cards, or -1 if the cards are to be discovered. */
static int parse_arguments(int argc, char **argv, struct gpusched_broker_options *options)
{
	static const struct option names[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "virtual-gpus", required_argument, NULL, 'n' },
		{ "group", required_argument, NULL, 'g' },
		{ "mode", required_argument, NULL, 'm' },
		{ "on-demand", no_argument, NULL, 'd' },
		{ "idle", required_argument, NULL, 'i' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	int option, count = -1;

	while ((option = getopt_long(argc, argv, "s:g:m:hV", names, NULL)) != -1) {
		switch (option) {
		case 's':
			options->socket = optarg;
			break;
		case 'n':
			count = (int)parse_number("--virtual-gpus", optarg, 10, 0,
						  GPUSCHED_CARDS_MAX);
			break;
		case 'g':
			options->group = optarg;
			break;
		case 'm':
			options->mode = parse_number("--mode", optarg, 8, 0600, 0777);
			break;
		case 'd':
			options->flags |= GPUSCHED_BROKER_ON_DEMAND;
			break;
		case 'i':
			options->idle_ns =
				parse_number("--idle", optarg, 10, 1, 86400) * 1000000000ull;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			printf("gpuschedd %s\n", gpusched_version());
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_USAGE, "try 'gpuschedd --help'");
		}
	}
	if (optind < argc)
		errx(EXIT_USAGE, "it takes options only; try 'gpuschedd --help'");
	return count;
}

static const char *default_socket(bool on_demand)
{
	static char path[4096];

	if (on_demand) {
		if (gpusched_user_socket(geteuid(), path, sizeof(path)) != 0)
			errx(EXIT_FAILURE, "%s", gpusched_last_error());
		return path;
	}
	if (mkdir(SYSTEM_FOLDER, 0755) != 0 && errno != EEXIST)
		err(EXIT_FAILURE, "can't make " SYSTEM_FOLDER " (--socket names another place)");
	if (access(GPUSCHED_MODULE_NODE, F_OK) == 0)
		warnx("the module is loaded, so provers will use it and not this broker");
	return GPUSCHED_SYSTEM_SOCKET;
}

/* In a child, so that the broker keeps none of the driver's threads and descriptors. */
static void discover(struct card_list *list)
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (child == 0) {
		list->count = gpusched_discover(0, list->cards, GPUSCHED_CARDS_MAX);
		if (list->count < 0)
			warnx("%s", gpusched_last_error());
		_exit(EXIT_SUCCESS);
	}
	waitpid(child, NULL, 0);
}

static void choose_cards(int virtual_count, struct gpusched_broker_options *options)
{
	struct card_list *list = mmap(NULL, sizeof(*list), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool on_demand = options->flags & GPUSCHED_BROKER_ON_DEMAND;

	if (list == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	list->count = virtual_count;
	/* It serves all of the user's processes, whatever the one that started it may see. */
	if (on_demand)
		unsetenv("CUDA_VISIBLE_DEVICES");
	if (virtual_count < 0) {
		discover(list);
		if (list->count < 0 && !on_demand)
			errx(EXIT_FAILURE, "can't tell which cards this host has");
		if (list->count <= 0 && !on_demand)
			warnx("found no CUDA card, so it serves one virtual card");
		if (list->count <= 0)
			list->count = virtual_count = 1;
	}
	for (int i = 0; i < virtual_count; i++)
		gpusched_virtual_card(i, &list->cards[i]);
	options->cards = list->cards;
	options->card_count = list->count;
}

static struct gpusched_broker *open_broker(const struct gpusched_broker_options *options)
{
	int attempts = options->flags & GPUSCHED_BROKER_ON_DEMAND ? 1 : OPEN_ATTEMPTS;
	struct gpusched_broker *broker;
	struct rlimit files;
	int error;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	while ((error = gpusched_broker_open(options, &broker)) == -EADDRINUSE && --attempts)
		usleep(OPEN_RETRY_US);
	if (error)
		errx(error == -EADDRINUSE ? EXIT_ALREADY_SERVED : EXIT_FAILURE, "%s",
		     gpusched_last_error());
	return broker;
}

/*
 * Returns in a child, with a pipe for finish_detaching(). The parent exits once the
 * child listens, or as the child does. It is the child that listens, so that
 * SO_PEERCRED names the process that serves.
 */
static int start_detaching(void)
{
	int ready[2], status = 0;
	pid_t child = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
	char byte;

	if (child < 0)
		err(EXIT_FAILURE, "can't go into the background");
	if (child == 0) {
		close(ready[0]);
		setsid();
		return ready[1];
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) == 1)
		_exit(EXIT_SUCCESS);
	waitpid(child, &status, 0);
	_exit(WEXITSTATUS(status) ?: EXIT_FAILURE);
}

static void finish_detaching(int ready, const char *socket)
{
	int null = open("/dev/null", O_RDWR);

	if (null < 0 || (socket[0] == '/' && chdir("/") != 0))
		err(EXIT_FAILURE, "can't go into the background");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
	if (write(ready, "", 1) < 0)
		warn("the starter has gone");
	close(ready);
}

/* sd_notify(3), which is one datagram. */
static void tell_systemd_ready(void)
{
	static const char ready[] = "READY=1";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	size_t length = path ? strlen(path) : 0;
	int fd;

	if (!length || length >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return;
	sendto(fd, ready, strlen(ready), MSG_NOSIGNAL, (struct sockaddr *)&address,
	       offsetof(struct sockaddr_un, sun_path) + length);
	close(fd);
}

/* One that comes just before a wait is seen at the broker's next chores, within a second. */
static void on_signal(int signal)
{
	stopping = signal;
}

int main(int argc, char **argv)
{
	struct gpusched_broker_options options = { .size = sizeof(options),
						   .flags = GPUSCHED_BROKER_RECORD };
	int virtual_count = parse_arguments(argc, argv, &options);
	bool on_demand = options.flags & GPUSCHED_BROKER_ON_DEMAND;
	struct sigaction action = { .sa_handler = on_signal };
	struct gpusched_broker *broker;
	int outcome = 0, ready = -1;

	if (!options.socket)
		options.socket = default_socket(on_demand);
	signal(SIGPIPE, SIG_IGN);
	if (on_demand)
		ready = start_detaching();
	choose_cards(virtual_count, &options);
	if (strcmp(options.socket, GPUSCHED_SYSTEM_SOCKET) == 0)
		await_users_brokers();
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
	broker = open_broker(&options);
	if (on_demand)
		finish_detaching(ready, options.socket);
	else
		tell_systemd_ready();

	while (!stopping && !outcome)
		outcome = gpusched_broker_dispatch(broker, -1);
	if (outcome < 0)
		warnx("%s", gpusched_last_error());
	gpusched_broker_close(broker);
	return outcome < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
