# SPDX-License-Identifier: MIT
#
# What a build.mk may add to:
#   CLAIM_SOURCES, CLAIM_LIBS      libgpusched
#   COMPUTE_SOURCES, COMPUTE_LIBS  libgpusched-compute
#   TESTS                          executables that print TAP, run by `make check`
#   TEST_PROGRAMS                  whatever those need built
# Flags for some files alone: $(call objects,FILES): LOCAL_FLAGS += ...

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
quiet = $(if $(V),,@printf '  %-5s %s\n' '$(1)' '$@';)

LIBGPUSCHED := $(BUILD)/lib/libgpusched.so
LIBCOMPUTE := $(BUILD)/lib/libgpusched-compute.so

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call quiet,CC)$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) \
		$(LOCAL_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(call quiet,AS)$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(LOCAL_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/selftests/%.o: LOCAL_FLAGS += $(TEST_CPPFLAGS)

RUNPATH ?= -Wl,-rpath,'$$ORIGIN/../lib'

# $(call executable,PATH,SOURCES,OUR_LIBRARIES,LINKER_FLAGS)
define executable_rule
$(1): $(call objects,$(2)) $(3)
	@mkdir -p $$(@D)
	$$(call quiet,LD)$$(CC) $$(CFLAGS) $$(LDFLAGS) $$(RUNPATH) -pthread -o $$@ $$^ $(4)
endef
executable = $(eval $(call executable_rule,$(1),$(2),$(3),$(4)))

# These take a bare name in place of PATH.
program = $(call executable,$(BUILD)/bin/$(1),$(2),$(3),$(4)) \
	$(eval PROGRAMS += $(BUILD)/bin/$(1))
test_helper = $(call executable,$(BUILD)/tests/$(1),$(2),$(3),$(4)) \
	$(eval TEST_PROGRAMS += $(BUILD)/tests/$(1))
test = $(call test_helper,$(1),$(2),$(3),$(4)) $(eval TESTS += $(BUILD)/tests/$(1))
