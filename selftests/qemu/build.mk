# SPDX-License-Identifier: MIT
# The module and the test device, built for each guest kernel that set-up has fetched.

GUESTS := $(patsubst $(CACHE)/guests/%/release,%,$(wildcard $(CACHE)/guests/6.*/release))
MODULE_SOURCES := Kbuild include/uapi/linux/gpusched.h $(wildcard kmod/*.[ch] kmod/core/*.[ch])
BUILD_MODULE := selftests/qemu/build-module
GUEST_MODULE_FLAGS := KCFLAGS=$(WERROR) CONFIG_DEBUG_INFO_BTF_MODULES=

$(BUILD)/modules/%/gpusched.ko: $(MODULE_SOURCES) $(CACHE)/guests/%/release
	$(call quiet,KO)$(BUILD_MODULE) $(CACHE)/guests/$*/build . $(@D) $(GUEST_MODULE_FLAGS)
	@touch $@

$(BUILD)/modules/%/test/slow_release.ko: selftests/qemu/slow_release/slow_release.c \
		$(CACHE)/guests/%/release
	$(call quiet,KO)$(BUILD_MODULE) $(CACHE)/guests/$*/build $(<D) $(@D) $(GUEST_MODULE_FLAGS)
	@touch $@

guest_modules = $(foreach guest,$(1),\
	$(BUILD)/modules/$(guest)/gpusched.ko $(BUILD)/modules/$(guest)/test/slow_release.ko)

TEST_PROGRAMS += $(call guest_modules,$(GUESTS))
TESTS += selftests/qemu/builds-for-each-flavour
