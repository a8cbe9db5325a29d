# SPDX-License-Identifier: MIT
TESTS += selftests/compute/arithmetic_matches_python.py
