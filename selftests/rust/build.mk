# SPDX-License-Identifier: MIT
# The Rust crates, and bellperson on them. tools/setup/test.d/crates fetches their dependencies.

$(BUILD)/tests/rust-helper: $(wildcard selftests/rust/Cargo.toml selftests/rust/src/*.rs) \
		$(RUST_SOURCES) | $(LIBCOMPUTE)
	$(call rust_program,dev,rust-tests,rust-tests)

RUST_KEYS := $(BUILD)/tests/rust-sha256.params $(BUILD)/tests/rust-tiny.params
$(RUST_KEYS): $(BUILD)/tests/rust-%.params: selftests/rust/src/prover.rs | $(BUILD)/tests/rust-helper
	$(call quiet,KEY)$(BUILD)/tests/rust-helper set-up $* $@

# Copied, so that they count as not built, and are skipped, when the helper is.
RUST_TESTS := $(addprefix $(BUILD)/tests/rust-,crates-on-cpu bellperson_proves.py)
$(RUST_TESTS): $(BUILD)/tests/rust-%: selftests/rust/% | $(RUST_KEYS)
	@install $< $@

TEST_PROGRAMS += $(RUST_TESTS)
TESTS += $(RUST_TESTS)

.PHONY: check-rust-from-git
check-rust-from-git: $(BUILD)/bin/gpuschedd
	BUILD='$(abspath $(BUILD))' selftests/rust/builds-from-git
