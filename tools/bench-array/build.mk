# SPDX-License-Identifier: MIT
BENCHMARKS += tools/bench-array/run
