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
