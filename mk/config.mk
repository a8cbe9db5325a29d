# SPDX-License-Identifier: MIT
# Settings that a user may give on make's command line.

VERSION := 0.1.0
BUILD ?= build

# Holds what set-up fetches: CUDA's compiler, the test harness, guest kernels.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gpusched

NVCC ?= $(firstword $(shell command -v nvcc) \
	$(wildcard /usr/local/cuda/bin/nvcc $(CACHE)/cuda/bin/nvcc))

CFLAGS ?= -O2 -g
WERROR ?= -Werror
WARNINGS := -Wall -Wextra $(WERROR)

PROJECT_CPPFLAGS := -D_GNU_SOURCE -DGPUSCHED_VERSION='"$(VERSION)"' \
	-Iinclude/uapi -Iuserspace/include -Iuserspace
PROJECT_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden -pthread $(WARNINGS)
TEST_CPPFLAGS := -isystem $(CACHE)/harness -Iselftests
