# SPDX-License-Identifier: MIT
# The programs behind ./run. Only `make bench` and `make bench-programs` build them.

BELLPERSON := tools/bench-bellperson
BELLPERSON_SOURCES := $(wildcard $(BELLPERSON)/*.toml $(BELLPERSON)/src/bin/*.rs)
BELLPERSON_PROGRAMS := $(addprefix $(BUILD)/bench/bellperson-,groth16 partition)

$(BELLPERSON_PROGRAMS): $(BUILD)/bench/bellperson-%: $(BELLPERSON_SOURCES) $(RUST_SOURCES) | $(LIBCOMPUTE)
	$(call rust_program,release,bench-bellperson,$*)

PEER_PACKAGE := $(BUILD)/obj/$(BELLPERSON)
PEER_TOOLKIT = $(abspath $(dir $(CUDA_HEADER))..)
BELLPERSON_PEERS := $(addprefix $(BUILD)/bench/bellperson-,cuda cuda-supraseal)

$(PEER_PACKAGE)/Cargo.toml: $(BELLPERSON)/peers.toml $(BELLPERSON)/peers.lock
	@install -D -m 644 $(BELLPERSON)/peers.lock $(@D)/Cargo.lock
	@ln -sfn $(abspath $(BELLPERSON)/src) $(@D)/src
	@cp $< $@

# Both are the same target of cargo's, so one follows the other.
$(BUILD)/bench/bellperson-cuda-supraseal: | $(BUILD)/bench/bellperson-cuda
$(BELLPERSON_PEERS): $(BUILD)/bench/bellperson-%: $(PEER_PACKAGE)/Cargo.toml \
		$(BELLPERSON)/src/bin/groth16.rs
	$(call quiet,CARGO)env -u NVCC PATH="$(abspath $(BELLPERSON)):$$PATH" REAL_NVCC='$(NVCC)' \
		CUDA_ARCHS='$(CUDA_ARCHS)' \
		LIBRARY_PATH=$(subst $() ,:,$(addprefix $(PEER_TOOLKIT)/,lib lib64 lib/stubs lib64/stubs)) \
		cargo build --quiet --release --locked --manifest-path $< --features $* \
		--target-dir $(BUILD)/cargo && install -D $(BUILD)/cargo/release/groth16-peer $@

BENCHMARKS += $(BELLPERSON)/run
bench-programs: $(BELLPERSON_PROGRAMS) $(if $(NVCC),$(BELLPERSON_PEERS))
