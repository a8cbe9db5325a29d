# SPDX-License-Identifier: MIT
# The programs behind ./run. Only `make bench` and `make bench-programs` build them.

PEERS := tools/bench-peers
PEERS_OBJ := $(BUILD)/obj/$(PEERS)

crate_folder = $(shell $(PEERS)/crate-folder $(1))

$(BUILD)/bench/measure: $(wildcard $(PEERS)/Cargo.toml $(PEERS)/src/*.rs \
		selftests/reference/Cargo.* selftests/reference/src/*.rs) | $(LIBCOMPUTE)
	$(call cargo_program,measure)

# sppark does its arithmetic on the host with blst.
$(PEERS_OBJ)/blst.o: $(PEERS)/Cargo.toml
	@mkdir -p $(@D)
	$(call quiet,CC)$(CC) -O2 -fPIC -fno-builtin -D__BLST_PORTABLE__ -r -o $@ \
		$(addprefix $(call crate_folder,blst)/blst/,src/server.c build/assembly.S)

SPPARK_FLAGS_bls12-381 := -DFEATURE_BLS12_381
SPPARK_FLAGS_bn254 := -DFEATURE_BN254
SPPARK_FLAGS_g1 := -DCOORDINATE=fp_t
SPPARK_FLAGS_g2 := -DCOORDINATE=fp2_t

# $(call sppark_rule,CURVE,GROUP,SOURCE)
define sppark_rule
$(PEERS_OBJ)/sppark-$(1)-$(2).o: $(PEERS)/sppark/$(3) $(PEERS)/sppark/common.cuh $(KERNEL_SETTINGS)
	@mkdir -p $$(@D)
	$$(call quiet,NVCC)$(NVCC) -O2 -std=c++17 -w $(SPPARK_FLAGS_$(1)) $(SPPARK_FLAGS_$(2)) \
		$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
		-Xcompiler -fPIC,-fvisibility=hidden,-fno-gnu-unique -D__BLST_PORTABLE__ \
		-I$$(call crate_folder,sppark)/sppark -I$$(call crate_folder,blst)/blst/src \
		-c -o $$@ $$<

SPPARK_LIBRARIES += $(BUILD)/bench/libsppark-$(1)-$(2).so
endef

$(foreach curve,bls12-381 bn254, \
	$(eval $(call sppark_rule,$(curve),g1,msm.cu)) \
	$(eval $(call sppark_rule,$(curve),g2,msm.cu)) \
	$(eval $(call sppark_rule,$(curve),fr,ntt.cu)))

# The CUDA runtime is linked in, so the libraries need no toolkit where they run.
$(SPPARK_LIBRARIES): $(BUILD)/bench/lib%.so: $(PEERS_OBJ)/%.o $(PEERS_OBJ)/blst.o \
		$(PEERS)/sppark/exports.map
	@mkdir -p $(@D)
	$(call quiet,LD)$(CXX) -shared -s -pthread -o $@ $(filter %.o,$^) \
		-Wl,--no-undefined,--version-script,$(filter %.map,$^) \
		$(addprefix -L$(dir $(CUDA_HEADER))../,lib lib64) -lcudart_static -ldl -lrt

PEERS_PROGRAMS := $(BUILD)/bench/measure $(if $(NVCC),$(SPPARK_LIBRARIES))
