# SPDX-License-Identifier: MIT
# Only the setup targets, and demo and check through them, install anything.

# `make NVCC=` asks for a build for the CPU only.
WITHOUT_NVCC = $(if $(NVCC),,$(filter command environment,$(origin NVCC)))
SETUP = CACHE='$(CACHE)' NVCC='$(NVCC)' WITHOUT_NVCC='$(WITHOUT_NVCC)' tools/setup/run

# A second make sees what set-up installed. It uses every core, unless -j was given.
AFRESH = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: setup setup-test setup-lint setup-bench say-what-lacks

setup:
	@$(SETUP) build

setup-test setup-lint setup-bench: setup-%:
	@$(SETUP) build $*

all: say-what-lacks

say-what-lacks:
	@lacking=$$($(SETUP) --check build) || { \
		echo "$$lacking" | sed 's/^/This machine lacks /'; \
		$(if $(NVCC),,echo 'Without nvcc, the build computes on the CPU only.';) \
		echo '`make setup` installs what is lacking.'; } >&2
