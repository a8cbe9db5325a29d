# SPDX-License-Identifier: MIT

$(call executable,$(BUILD)/bench/bench-rounds-device,tools/bench-rounds/device.c,\
	$(LIBCOMPUTE) $(LIBGPUSCHED))
BENCHMARKS += $(BUILD)/bench/bench-rounds-device tools/bench-rounds/bench-rounds-network

ifneq ($(and $(LIBFABRIC),$(PMIX),$(shell pkg-config --exists ompi-c 2>/dev/null && echo yes)),)
$(call objects,tools/bench-rounds/network.c): LOCAL_FLAGS += $(call header_paths,ompi-c)
$(call executable,$(BUILD)/bench/bench-rounds-network,tools/bench-rounds/network.c,\
	$(LIBCOMPUTE) $(LIBGPUSCHED),$(shell pkg-config --libs ompi-c))
bench-programs: $(BUILD)/bench/bench-rounds-network
endif
