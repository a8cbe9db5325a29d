# SPDX-License-Identifier: MIT
# Tests of the module alone, which selftests/qemu runs in its guests.

raw_test = $(call test_helper,module-$(1),selftests/module/$(1).c $(PEER_SOURCES))
$(foreach name,abi files random faults,$(call raw_test,$(name)))
$(call test_helper,module-dumps,selftests/module/dumps.c $(RIG_SOURCES),$(LIBGPUSCHED))

$(BUILD)/tests/module-abi-32: selftests/module/abi.c $(PEER_SOURCES) selftests/module/raw.h \
		include/uapi/linux/gpusched.h
	$(call quiet,CC)$(CC) -m32 $(PROJECT_CPPFLAGS) $(TEST_CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) \
		-o $@ $(filter %.c,$^)
