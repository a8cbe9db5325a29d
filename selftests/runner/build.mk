# SPDX-License-Identifier: MIT
TESTS += selftests/runner/counts_honestly.py
