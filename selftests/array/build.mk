# SPDX-License-Identifier: MIT
TESTS += $(addprefix selftests/array/,on-cpu on-cudasim on-gpu)
