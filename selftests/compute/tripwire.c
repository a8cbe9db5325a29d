// SPDX-License-Identifier: GPL-2.0
#include "compute/tripwire.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#include "compute/rig.h"

static struct {
	char *page;
	size_t page_size;
	void (*hold)(void *context);
	void (*follow)(void *context);
	void *context;
	/* Pipes: a byte says that the page was touched, and the end of file lets go. */
	int touched[2];
	int released[2];
	struct sigaction previous;
	pthread_t thread;
} wire;

static void on_fault(int signal, siginfo_t *info, void *unused __attribute__((unused)))
{
	const int saved_errno = errno;
	char byte = 0;

	if ((size_t)((char *)info->si_addr - wire.page) >= wire.page_size)
		sigaction(signal, &wire.previous, NULL);
	else if (write(wire.touched[1], &byte, 1) != 1 || read(wire.released[0], &byte, 1) > 0)
		_exit(1);
	errno = saved_errno;
}

static void *watch(void *unused)
{
	char byte;

	must(read(wire.touched[0], &byte, 1) == 1 ? 0 : -ENODATA);
	wire.hold(wire.context);
	must(mprotect(wire.page, wire.page_size, PROT_READ | PROT_WRITE));
	close(wire.released[1]);
	if (wire.follow)
		wire.follow(wire.context);
	return unused;
}

void tripwire_set(void *page, void (*hold)(void *context), void (*follow)(void *context),
		  void *context)
{
	const struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	wire.page = page;
	wire.page_size = sysconf(_SC_PAGESIZE);
	wire.hold = hold;
	wire.follow = follow;
	wire.context = context;
	must(pipe(wire.touched));
	must(pipe(wire.released));
	must(sigaction(SIGSEGV, &action, &wire.previous));
	must(mprotect(page, wire.page_size, PROT_NONE));
	must(-pthread_create(&wire.thread, NULL, watch, NULL));
}

void tripwire_join(void)
{
	close(wire.touched[1]);
	pthread_join(wire.thread, NULL);
	close(wire.touched[0]);
	close(wire.released[0]);
	must(sigaction(SIGSEGV, &wire.previous, NULL));
}
