# SPDX-License-Identifier: MIT
# A simulated CUDA driver for tests, chosen by LD_LIBRARY_PATH=$(BUILD)/tests/cudasim.

CUDASIM := $(BUILD)/tests/cudasim/libcuda.so.1
CUDASIM_SOURCES := $(addprefix selftests/cudasim/,block.c call.c card.c context.c copy.c errors.c \
	grid.c ledger.c memory.c module.c stream.c switch.S)
CUDASIM_KERNELS := $(sort $(shell find $(wildcard kernels) selftests -name '*.cu'))
CUDASIM_KERNEL_OBJECTS := $(CUDASIM_KERNELS:%.cu=$(BUILD)/obj/cudasim/%.o)
CUDASIM_CXXFLAGS ?= -O1 -g1

CUDA_HEADER := $(firstword $(wildcard \
	$(foreach root,$(if $(NVCC),$(dir $(realpath $(NVCC)))..) /usr/local/cuda $(CACHE)/cuda, \
	$(root)/include/cuda.h $(root)/targets/x86_64-linux/include/cuda.h)))
$(BUILD)/obj/selftests/cudasim/%.o: LOCAL_FLAGS += -idirafter $(dir $(CUDA_HEADER))

# Each file of kernels keeps its symbols to itself, as a CUDA module does.
$(BUILD)/obj/cudasim/%.o: %.cu
	@mkdir -p $(@D)
	$(call quiet,CXX)$(CXX) -x c++ -std=c++17 $(CUDASIM_CXXFLAGS) -fPIC -fvisibility=hidden \
		-fno-gnu-unique -fno-exceptions -fno-strict-aliasing -Wno-unknown-pragmas \
		-DGPUSCHED_CUDASIM -include selftests/cudasim/kernel_shim.h -Ikernels \
		$(PROJECT_CPPFLAGS) $(LOCAL_FLAGS) -MMD -MP -c -o $@ $<
	@objcopy --remove-section=.group --localize-hidden $@

$(CUDASIM): $(call objects,$(CUDASIM_SOURCES)) $(CUDASIM_KERNEL_OBJECTS)
	@mkdir -p $(@D)
	$(call quiet,LD)$(CXX) $(CFLAGS) $(LDFLAGS) -shared -pthread -o $@ \
		-Wl,-soname,$(@F),--no-undefined,--as-needed,-z,nodelete $^

.PHONY: cudasim
cudasim: $(CUDASIM)

# A library built without nvcc refuses CUDA cards, and switch.S is written for x86-64.
ifneq ($(and $(NVCC),$(CUDA_HEADER),$(filter x86_64,$(shell uname -m))),)
TEST_PROGRAMS += $(CUDASIM)
$(call test_helper,simulator,selftests/cudasim/simulator_test.c,$(CUDASIM))
endif
$(call test_helper,driver-failures,selftests/cudasim/driver_failures_test.c, \
	$(LIBCOMPUTE) $(LIBGPUSCHED))

# $(call cudasim_test,PROGRAM,RUNNER) adds the test cudasim-PROGRAM, which runs a program of
# $(BUILD)/tests through a script of this folder.
define cudasim_test_rule
$(BUILD)/tests/cudasim-$(1): selftests/cudasim/build.mk | $(filter %/tests/$(1),$(TEST_PROGRAMS))
	@mkdir -p $$(@D)
	@printf '#!/bin/sh\nexec selftests/cudasim/$(2) "$$$${0%%/*}/$(1)"\n' >$$@
	@chmod +x $$@

TEST_PROGRAMS += $(BUILD)/tests/cudasim-$(1)
TESTS += $(BUILD)/tests/cudasim-$(1)
endef
cudasim_test = $(eval $(call cudasim_test_rule,$(1),$(2)))

$(call cudasim_test,simulator,run)
$(call cudasim_test,driver-failures,run)
$(foreach name,msm-is-exact ntt-matches-definition published-vectors refuses-bad-arguments \
	msm-tables-and-batches pauses-midway warm-calls-allocate-nothing affine-heads every-plan, \
	$(call cudasim_test,compute-$(name),run-compute-test))
