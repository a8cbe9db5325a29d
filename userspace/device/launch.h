/* SPDX-License-Identifier: MIT */
/* Running kernels on a CUDA device. */
#ifndef DEVICE_LAUNCH_H
#define DEVICE_LAUNCH_H

#include <gpusched/runtime.h>

/*
 * Every kernel takes one struct by value, declared in a header that C and CUDA
 * share. @image is an embedded fatbin, which a device loads on first use.
 * Functions are cached by image and name.
 */
struct launch {
	const void *image;
	const char *kernel;
	unsigned int blocks;
	unsigned int threads;
	unsigned int shared_bytes; /* may exceed 48 KiB, up to the card's limit */
	const void *params;
};

int stream_launch(struct gpusched_stream *stream, const struct launch *launch);

struct card_properties {
	unsigned int multiprocessors;
	unsigned int max_shared_bytes; /* for one block */
};

const struct card_properties *stream_card(const struct gpusched_stream *stream);

/*
 * While profiling is on, times the stream's work from here to the next call
 * under @phase, a string literal; NULL ends the last phase. Else it does nothing.
 */
void stream_phase(struct gpusched_stream *stream, const char *phase);

#endif
