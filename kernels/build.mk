# SPDX-License-Identifier: MIT
# Each .cu file becomes a fatbin inside libgpusched-compute: see images.h.

# The cards present, else the H100. PTX of the last one serves newer cards.
ifndef CUDA_ARCHS
CUDA_ARCHS := $(or $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader \
	2>/dev/null | tr -d . | grep -x '[0-9][0-9]*' | sort -nu),90)
endif

KERNEL_SOURCES := $(wildcard kernels/*/*.cu)
NVCC_TARGETS := $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
NVCC_COMMAND := $(NVCC) -std=c++17 -Ikernels $(if $(WERROR),-Werror all-warnings) \
	$(NVCC_TARGETS) $(NVCCFLAGS)

COMPUTE_SOURCES += $(KERNEL_SOURCES)
PROJECT_CPPFLAGS += -iquote .

# Rewritten only when it would differ, so that new targets or flags rebuild the kernels.
KERNEL_SETTINGS := $(BUILD)/obj/kernels/settings
KERNEL_SETTINGS_TEXT := $(if $(NVCC),$(strip $(CUDA_ARCHS) $(NVCCFLAGS)),no nvcc)
ifneq ($(file <$(KERNEL_SETTINGS)),$(KERNEL_SETTINGS_TEXT))
.PHONY: $(KERNEL_SETTINGS)
endif
$(KERNEL_SETTINGS):
	@mkdir -p $(@D)
	@echo '$(KERNEL_SETTINGS_TEXT)' > $@

.PRECIOUS: $(BUILD)/obj/kernels/%.fatbin
$(BUILD)/obj/kernels/%.fatbin: kernels/%.cu $(KERNEL_SETTINGS)
	@mkdir -p $(@D)
	$(call quiet,NVCC)$(NVCC_COMMAND) -MMD -MP -MT $@ -MF $@.d -fatbin -o $@ $<

$(call objects,$(KERNEL_SOURCES)): $(BUILD)/obj/kernels/%.o: kernels/embed.S $(KERNEL_SETTINGS) \
		$(if $(NVCC),$(BUILD)/obj/kernels/%.fatbin)
	@mkdir -p $(@D)
	$(call quiet,AS)$(CC) -DIMAGE=image_$(subst /,_,$*) \
		$(if $(NVCC),-DFATBIN='"$(@:.o=.fatbin)"') -c -o $@ $<
