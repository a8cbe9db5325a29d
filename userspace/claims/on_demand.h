/* SPDX-License-Identifier: MIT */
#ifndef CLAIMS_ON_DEMAND_H
#define CLAIMS_ON_DEMAND_H

/* gpuschedd's exit status when another broker serves its socket. */
#define EXIT_ALREADY_SERVED 3

/* Returns 0 once a broker listens on @socket, 1 if another got there first, or -errno. */
int start_broker_on_demand(const char *socket);

#endif
