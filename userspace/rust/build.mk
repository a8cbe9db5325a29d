# SPDX-License-Identifier: MIT
# Users build these crates with cargo. This is for the tests and benchmarks in their workspace.

RUST_SOURCES := $(wildcard userspace/rust/Cargo.* \
	$(addprefix userspace/rust/*/,Cargo.toml build.rs src/*.rs))

# $(call rust_program,PROFILE,PACKAGE,PROGRAM) is the recipe for a program of that workspace.
rust_program = $(call quiet,CARGO)GPUSCHED_LIB_DIR=$(abspath $(BUILD)/lib) cargo rustc --quiet \
	--profile $(1) --locked --offline --manifest-path userspace/rust/Cargo.toml \
	--target-dir $(BUILD)/cargo --package $(2) --bin $(3) -- \
	-C 'link-arg=-Wl,-rpath,$$ORIGIN/../lib' && \
	install -D $(BUILD)/cargo/$(subst dev,debug,$(1))/$(3) $@
