# SPDX-License-Identifier: MIT
#
# Beside TESTS, a build.mk may add a test to:
#   SLOW_TESTS   started first, with three times the time limit
#   ALONE_TESTS  run with no other test beside it

VECTORS ?=
TEST_JOBS ?= 2

.PHONY: check run-tests

check: test-programs
	@$(MAKE) --no-print-directory run-tests

# Runs what is built, and builds nothing. ONLY and REQUIRE are regular expressions.
run-tests:
	@BUILD='$(abspath $(BUILD))' VECTORS='$(abspath $(VECTORS))' CACHE='$(CACHE)' \
		NVCC='$(NVCC)' selftests/run --jobs $(TEST_JOBS) --logs $(BUILD)/logs \
		--only '$(value ONLY)' --require '$(value REQUIRE)' $(if $(V),--verbose) \
		$(addprefix --slow ,$(SLOW_TESTS)) $(addprefix --alone ,$(ALONE_TESTS)) $(TESTS)
