// SPDX-License-Identifier: MIT
/*
 * runtime-holder BYTES [fork]: claims card 0, allocates, and waits to be killed. Once
 * it is ready it writes a pid_t: of a child that it forked, else 0. Both end with stdin.
 */
#include <err.h>
#include <gpusched/claim.h>
#include <gpusched/memory.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const uint32_t card = 0;
	const struct gpusched_claim_options options = { sizeof(options), .candidates = &card,
							.candidate_count = 1 };
	struct gpusched_runtime *runtime;
	struct gpusched_claim *claim;
	pid_t child = 0;
	void *memory;
	char byte;

	if (argc < 2)
		errx(2, "usage: runtime-holder BYTES [fork]");
	if (gpusched_claim_acquire(&options, GPUSCHED_FOREVER, &claim) ||
	    gpusched_runtime_open(claim, NULL, &runtime) ||
	    gpusched_memory_alloc(gpusched_runtime_stream(runtime, 0), GPUSCHED_MEMORY_DEVICE,
				  strtoull(argv[1], NULL, 10), &memory))
		errx(1, "%s", gpusched_last_error());
	if (argc > 2)
		child = fork();
	if ((argc == 2 || child) && write(STDOUT_FILENO, &child, sizeof(child)) < 0)
		err(1, "write");
	_exit(read(STDIN_FILENO, &byte, 1) != 0);
}
