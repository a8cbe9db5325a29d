# SPDX-License-Identifier: MIT
# It links the archive, to time a proof's parts and to choose its blinding.
$(call executable,$(BUILD)/bin/bench-prove,$(wildcard tools/bench-prove/*.c), \
	$(COMPUTE_ARCHIVE) $(LIBGPUSCHED),$(COMPUTE_LIBS))
BENCHMARKS += $(BUILD)/bin/bench-prove tools/bench-prove/bench-prove-cpu
TEST_PROGRAMS += $(BUILD)/bin/bench-prove
