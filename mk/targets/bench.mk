# SPDX-License-Identifier: MIT
#
# `make bench` runs tools/bench-peers with BENCH_FLAGS, and then each program that
# a build.mk has added to BENCHMARKS. Their output stays in BENCH_OUTPUT.

BENCH_OUTPUT ?= $(BUILD)/bench-results

.PHONY: bench bench-programs run-benchmarks

bench: setup-bench
	@$(MAKE) $(AFRESH) bench-programs
	@$(MAKE) --no-print-directory run-benchmarks

bench-programs: all $(PEERS_PROGRAMS) $(BENCHMARKS)

# Runs what is built, and builds nothing. A benchmark that fails does not stop the others.
run-benchmarks:
	@export BUILD='$(abspath $(BUILD))'; mkdir -p '$(BENCH_OUTPUT)'; failed=; \
	echo '## bench-peers'; \
	$(PEERS)/run --output '$(BENCH_OUTPUT)' $(BENCH_FLAGS) || failed=' bench-peers'; \
	for program in $(BENCHMARKS); do \
		name=$$(echo $$program | grep -o 'bench-[a-z-]*' | tail -n 1); \
		printf '\n## %s\n' $$name; \
		$$program >'$(BENCH_OUTPUT)'/$$name.md || failed="$$failed $$name"; \
		cat '$(BENCH_OUTPUT)'/$$name.md; \
	done; \
	[ -z "$$failed" ] || { echo "These benchmarks failed:$$failed" >&2; exit 1; }
