# SPDX-License-Identifier: MIT
BENCH_CLAIMS_SOURCES := $(wildcard tools/bench-claims/*.c)

$(call objects,$(BENCH_CLAIMS_SOURCES)): LOCAL_FLAGS += -Ikmod -Iselftests
$(call executable,$(BUILD)/bin/bench-claims,$(BENCH_CLAIMS_SOURCES) $(wildcard kmod/core/*.c) \
	selftests/lib/broker.c,$(LIBGPUSCHED))
TEST_PROGRAMS += $(BUILD)/bin/bench-claims
BENCHMARKS += $(BUILD)/bin/bench-claims
