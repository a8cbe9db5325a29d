# SPDX-License-Identifier: MIT
TESTS += selftests/released/keeps_each_release_working.py
