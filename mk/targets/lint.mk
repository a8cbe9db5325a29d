# SPDX-License-Identifier: MIT
#
# `make lint` checks every file, or just FILES (files or folders), with every
# linter, or just LINTERS. A build.mk may add to:
#   LINT_TARGETS        make targets to run too, when all files are checked
#   LINT_PREREQUISITES  generated headers that clang-tidy needs

.PHONY: lint
lint: $(LINT_PREREQUISITES) $(if $(FILES)$(LINTERS),,$(LINT_TARGETS))
	@BUILD='$(BUILD)' CACHE='$(CACHE)' tools/lint/run $(addprefix --linter ,$(LINTERS)) $(FILES)
