# SPDX-License-Identifier: MIT
#
# libFuzzer targets. For selftests/fuzz/NAME.c, a build.mk sets:
#   FUZZERS += NAME
#   FUZZ_SOURCES_NAME  the code under test, built again with sanitizers
#   FUZZ_FLAGS_NAME    compiler flags, if it needs any
#   FUZZ_LIBS_NAME     linker flags, or our libraries, if it needs any
# Seeds in selftests/fuzz/seeds/NAME/ and selftests/fuzz/NAME.dict are used if present.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_CFLAGS := -std=gnu11 -O1 -g -pthread -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=undefined

fuzz_objects = $(patsubst %,$(BUILD)/obj/fuzz/$(1)/%.o,\
	$(basename selftests/fuzz/$(1).c $(FUZZ_SOURCES_$(1))))

define fuzzer_rule
$(BUILD)/obj/fuzz/$(1)/%.o: %.c
	@mkdir -p $$(@D)
	$$(call quiet,CC)$(FUZZ_CC) $(PROJECT_CPPFLAGS) $(TEST_CPPFLAGS) $(FUZZ_CFLAGS) \
		$$(FUZZ_FLAGS_$(1)) -MMD -MP -c -o $$@ $$<

$(BUILD)/obj/fuzz/$(1)/%.o: $(BUILD)/obj/%.o
	@mkdir -p $$(@D)
	@cp $$< $$@

$(BUILD)/fuzz/$(1): $(call fuzz_objects,$(1)) $(filter $(BUILD)/%,$(FUZZ_LIBS_$(1)))
	@mkdir -p $$(@D)
	$$(call quiet,LD)$(FUZZ_CC) $(FUZZ_CFLAGS) $$(RUNPATH) -o $$@ \
		$(call fuzz_objects,$(1)) $(FUZZ_LIBS_$(1))

$(call objects,selftests/fuzz/$(1).c): LOCAL_FLAGS += $$(FUZZ_FLAGS_$(1))
endef
$(foreach name,$(FUZZERS),$(eval $(call fuzzer_rule,$(name))))

FUZZ_PROGRAMS := $(addprefix $(BUILD)/fuzz/,$(FUZZERS))
LIBFUZZER := $(wildcard /usr/lib/llvm-*/lib/clang/*/lib/linux/libclang_rt.fuzzer-*.a \
	/usr/lib*/clang/*/lib/*/libclang_rt.fuzzer*.a)

TESTS += selftests/fuzz/briefly
TEST_PROGRAMS += $(if $(and $(LIBFUZZER),$(shell command -v $(FUZZ_CC))),$(FUZZ_PROGRAMS))

.PHONY: fuzz
fuzz: $(FUZZ_PROGRAMS)
	@for name in $(FUZZERS); do \
		selftests/fuzz/run $(BUILD)/fuzz/$$name $(BUILD)/fuzz/$$name.corpus \
			-max_total_time=$(FUZZ_SECONDS) || exit; \
	done
