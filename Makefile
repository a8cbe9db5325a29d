# SPDX-License-Identifier: MIT
#
# Everything but the module, which Kbuild describes. Each folder says what it
# builds in a build.mk of its own, with the macros of mk/rules.mk.

.DEFAULT_GOAL := all

include mk/config.mk
include mk/rules.mk

# Libraries come first, so that programs and tests can name their objects.
include $(sort $(wildcard kernels/build.mk userspace/*/build.mk))
include mk/libraries.mk
include $(sort $(wildcard tools/*/build.mk examples/build.mk selftests/*/build.mk))
include $(sort $(wildcard packaging/build.mk mk/targets/*.mk))

.PHONY: all test-programs clean
all: $(LIBRARIES) $(PROGRAMS)
test-programs: all $(TEST_PROGRAMS)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
