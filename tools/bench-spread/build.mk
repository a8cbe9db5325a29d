# SPDX-License-Identifier: MIT
$(call executable,$(BUILD)/bin/bench-spread,$(wildcard tools/bench-spread/*.c), \
	$(LIBCOMPUTE) $(LIBGPUSCHED))
BENCHMARKS += $(BUILD)/bin/bench-spread
TEST_PROGRAMS += $(BUILD)/bin/bench-spread
