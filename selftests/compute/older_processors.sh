#!/bin/sh
# SPDX-License-Identifier: MIT
# Runs tests again on the arithmetic for processors without AVX-512, and without mulx and adx.
. selftests/lib/tap.sh

export GPUSCHED_TEST_BACKEND=cpu

export GPUSCHED_CPU_ARITHMETIC=adx GPUSCHED_TEST_MAX_LOG=9
tap_check "adx: MSMs are exact" "$BUILD/tests/compute-msm-is-exact"

export GPUSCHED_CPU_ARITHMETIC=portable GPUSCHED_TEST_MAX_LOG=4
tap_check "portable: fields and points match Python" selftests/compute/arithmetic_matches_python.py
tap_check "portable: MSMs are exact" "$BUILD/tests/compute-msm-is-exact"
tap_check "portable: NTTs match the definition" "$BUILD/tests/compute-ntt-matches-definition"
tap_done
