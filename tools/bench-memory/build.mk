# SPDX-License-Identifier: MIT
# It links the archive, to reach the driver's own calls and the staging settings.
$(call executable,$(BUILD)/bin/bench-memory,$(wildcard tools/bench-memory/*.c), \
	$(COMPUTE_ARCHIVE) $(LIBGPUSCHED),$(COMPUTE_LIBS))
BENCHMARKS += $(BUILD)/bin/bench-memory
TEST_PROGRAMS += $(BUILD)/bin/bench-memory
