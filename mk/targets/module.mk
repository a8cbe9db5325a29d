# SPDX-License-Identifier: MIT
# The module for a host, and the checks of it that are not part of `make check`.

KERNEL_RELEASE ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KERNEL_RELEASE)/build

.PHONY: module module-sparse

module:
	@test -d $(KDIR) || { echo '$(KDIR) is missing: install the headers of Linux' \
		'$(KERNEL_RELEASE), or set KDIR.' >&2; exit 1; }
	$(call quiet,KO)$(BUILD_MODULE) $(KDIR) . $(BUILD)/modules/host
	@echo 'Built $(BUILD)/modules/host/gpusched.ko'

# Debian 12's sparse is too old for the headers of later kernels.
module-sparse: $(BUILD)/modules/6.1/gpusched.ko
	$(call quiet,CHECK)$(BUILD_MODULE) $(CACHE)/guests/6.1/build . $(<D) $(GUEST_MODULE_FLAGS) \
		C=2 CF=-Wsparse-error

$(CACHE)/guests/6.%/release:
	CACHE='$(CACHE)' tools/setup/guests

.PRECIOUS: $(CACHE)/guests/6.%/release

LINT_TARGETS += module-sparse

# What each guest runs. Any build.mk may add to GUEST_TESTS: programs that print
# TAP, are run as root, and load $MODULE themselves.
GUEST_SUITE := $(addprefix $(BUILD)/tests/,$(CONFORMANCE:%=conformance-%) conformance-slow_driver \
	conformance-slow_driver:broker module-abi module-files module-dumps module-random)
GUEST_RUNS := $(addprefix $(BUILD)/tests/qemu-linux-,6.1 6.12)

$(GUEST_RUNS): $(BUILD)/tests/qemu-linux-%: $(filter-out %.d,$(MAKEFILE_LIST))
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec selftests/qemu/suite %s\n' '$* $(GUEST_SUITE) $(GUEST_TESTS)' >$@
	@chmod +x $@

TEST_PROGRAMS += $(GUEST_RUNS)
TESTS += $(GUEST_RUNS)
SLOW_TESTS += $(GUEST_RUNS)

.PHONY: check-debug-kernel run-debug-guest

DEBUG_SUITE := $(GUEST_SUITE) $(addprefix $(BUILD)/tests/,module-abi-32 module-faults)

# The first run builds a kernel with KASAN, lockdep, kmemleak and fault injection.
check-debug-kernel:
	@$(SETUP) build test debug
	CACHE='$(CACHE)' selftests/qemu/build-debug-kernel
	@$(MAKE) $(AFRESH) run-debug-guest

run-debug-guest: $(call guest_modules,debug) $(filter-out %:broker,$(DEBUG_SUITE)) $(BUILD)/bin/gpuschedd
	BUILD='$(abspath $(BUILD))' CACHE='$(CACHE)' GUEST_SECONDS=3600 \
		selftests/qemu/suite debug $(DEBUG_SUITE)

.PHONY: bench-module

# Under emulation only the ratios mean anything, and those only roughly.
bench-module: $(BUILD)/modules/6.12/gpusched.ko \
		$(addprefix $(BUILD)/bin/,bench-claims gpuschedctl gpuschedd)
	@BUILD='$(abspath $(BUILD))' CACHE='$(CACHE)' selftests/qemu/boot -k 6.12 -m sh -ec \
		'ulimit -n 50000; $$BUILD/bin/gpuschedctl scan --virtual-gpus 1 >/dev/null; \
		$$BUILD/bin/bench-claims --module-in-guest'
