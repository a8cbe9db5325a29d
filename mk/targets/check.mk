# SPDX-License-Identifier: MIT
#
# Beside TESTS, a build.mk may add a test to:
#   SLOW_TESTS   started first, with three times the time limit
#   ALONE_TESTS  run with no other test beside it

VECTORS ?=
TEST_JOBS ?= 2

.PHONY: check run-tests

# Where set-up can't finish, as without a network, tests that can't be built are skipped.
check:
	@if $(SETUP) build test; then \
		$(MAKE) $(AFRESH) test-programs && $(MAKE) --no-print-directory run-tests; \
	else \
		$(MAKE) $(AFRESH) all || exit; \
		$(MAKE) $(AFRESH) --keep-going test-programs >$(BUILD)/test-programs.log 2>&1; \
		$(MAKE) --no-print-directory run-tests \
			UNBUILT='not built after an incomplete set-up: see $(BUILD)/test-programs.log'; \
	fi

# Runs what is built, and builds nothing. ONLY and REQUIRE are regular expressions.
run-tests:
	@BUILD='$(abspath $(BUILD))' VECTORS='$(abspath $(VECTORS))' CACHE='$(CACHE)' \
		NVCC='$(NVCC)' selftests/run --jobs $(TEST_JOBS) --logs $(BUILD)/logs \
		--only '$(value ONLY)' --require '$(value REQUIRE)' $(if $(V),--verbose) \
		$(if $(UNBUILT),--skip-absent '$(UNBUILT)') \
		$(addprefix --slow ,$(SLOW_TESTS)) $(addprefix --alone ,$(ALONE_TESTS)) $(TESTS)
