/* SPDX-License-Identifier: MIT */
/* The parameters of the kernels with which the simulator itself is tested. */
#ifndef CUDASIM_PROBE_H
#define CUDASIM_PROBE_H

struct probe_params {
	unsigned int *out; /* a word for each thread */
	unsigned int argument;
};

#endif
