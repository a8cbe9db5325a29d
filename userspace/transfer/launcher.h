/* SPDX-License-Identifier: MIT */
/* What mpirun or srun tells a rank, through PMIx. */
#ifndef TRANSFER_LAUNCHER_H
#define TRANSFER_LAUNCHER_H

#include <stddef.h>
#include <stdint.h>

struct launcher;

/* Leaves all three alone if no launcher started this process. */
int launcher_open(struct launcher **launcher, uint32_t *rank, uint32_t *ranks);

/* Gathers @size bytes from each rank into @all, in rank order. */
int launcher_gather(struct launcher *launcher, const void *mine, size_t size, void *all,
		    uint32_t timeout_ms);
void launcher_close(struct launcher *launcher);

#endif
