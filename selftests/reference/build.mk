# SPDX-License-Identifier: MIT
# MSM and NTT against arkworks. tools/setup/test.d/crates fetches the crates.

REFERENCE_SOURCES := $(wildcard selftests/reference/Cargo.* selftests/reference/src/*.rs)

# $(call cargo_program,PACKAGE) is the recipe for a program of this workspace.
cargo_program = $(call quiet,CARGO)cargo rustc --quiet --release --locked --offline \
	--manifest-path selftests/reference/Cargo.toml --target-dir $(BUILD)/cargo \
	--package $(1) --bin $(1) -- -L $(abspath $(BUILD)/lib) \
	-C 'link-arg=-Wl,-rpath,$$ORIGIN/../lib' && install -D $(BUILD)/cargo/release/$(1) $@

$(BUILD)/tests/agrees-with-arkworks: $(REFERENCE_SOURCES) | $(LIBCOMPUTE)
	$(call cargo_program,reference)

# Copied, so that they count as not built, and are skipped, when the program is.
ARKWORKS_TESTS := $(addprefix $(BUILD)/tests/agrees-with-arkworks-on-,cpu gpu cudasim)
$(ARKWORKS_TESTS): $(BUILD)/tests/%: selftests/reference/% | $(BUILD)/tests/agrees-with-arkworks
	@install $< $@

TEST_PROGRAMS += $(ARKWORKS_TESTS)
TESTS += $(ARKWORKS_TESTS) selftests/reference/benchmark_reports_honestly.py
