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

# switch.S is written for x86-64.
ifneq ($(and $(CUDA_HEADER),$(filter x86_64,$(shell uname -m))),)
TEST_PROGRAMS += $(CUDASIM)
CUDASIM_RUNPATH := -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/cudasim'
$(call test,cudasim-follows-cuda,selftests/cudasim/simulator_test.c,$(CUDASIM),$$(CUDASIM_RUNPATH))
endif
