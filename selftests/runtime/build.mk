# SPDX-License-Identifier: MIT

TESTBED_SOURCES := selftests/runtime/testbed.c selftests/compute/rig.c selftests/lib/broker.c
RUNTIME_TEST_LIBRARIES := $(COMPUTE_ARCHIVE) $(LIBGPUSCHED)

runtime_test = $(call test,runtime-$(subst _,-,$(1)),selftests/runtime/$(1).c $(TESTBED_SOURCES),\
	$(RUNTIME_TEST_LIBRARIES),$(COMPUTE_LIBS))

$(foreach name,pool_matches_model memory_is_accounted copies_keep_order tables_are_kept \
	yields_lose_nothing failures_are_reported dead_holders_memory_returns contexts_can_stay,\
	$(call runtime_test,$(name)))

$(call test_helper,runtime-holder,selftests/runtime/holder.c,$(LIBCOMPUTE) $(LIBGPUSCHED))

# Under ThreadSanitizer where the compiler has it; without, the test says that it skips.
RACE_SOURCES := selftests/runtime/threads_do_not_race.c $(TESTBED_SOURCES) \
	$(filter userspace/device/% userspace/memory/% userspace/runtime/%,$(COMPUTE_SOURCES))
RACE_FLAGS := $(if $(filter /%,$(shell $(CC) -print-file-name=libtsan.so)),-fsanitize=thread)

$(BUILD)/obj/runtime-tsan/%.o: %.c
	@mkdir -p $(@D)
	$(call quiet,CC)$(CC) $(PROJECT_CPPFLAGS) $(TEST_CPPFLAGS) $(PROJECT_CFLAGS) -O1 -g \
		$(RACE_FLAGS) -MMD -MP -c -o $@ $<

$(call test,runtime-threads-do-not-race,,$(RACE_SOURCES:%.c=$(BUILD)/obj/runtime-tsan/%.o) \
	$(RUNTIME_TEST_LIBRARIES),$(RACE_FLAGS) $(COMPUTE_LIBS))
