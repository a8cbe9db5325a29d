# SPDX-License-Identifier: MIT
TESTS += selftests/setup/installs_only_what_lacks.sh
