# SPDX-License-Identifier: MIT
# Builds against an installed gpusched: copy this folder anywhere, and run make.
# For a prefix of your own, set PKG_CONFIG_PATH=PREFIX/lib/pkgconfig.

CFLAGS ?= -O2 -Wall -Wextra
PKG_CONFIG ?= pkg-config

VPATH := parameter-server

all: distributed_array msm_and_ntt parameter_server raw_ioctl

# The run path lets a program find libraries in a prefix that the loader doesn't search.
%: %.c
	$(CC) $(CFLAGS) -o $@ $< $$($(PKG_CONFIG) --cflags --libs gpusched-compute) \
		-Wl,-rpath,"$$($(PKG_CONFIG) --variable=libdir gpusched-compute)"

# It needs the kernel's header, and no library.
raw_ioctl: raw_ioctl.c
	$(CC) $(CFLAGS) -o $@ $< $$($(PKG_CONFIG) --cflags gpusched)

.PHONY: all
