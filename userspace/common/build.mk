# SPDX-License-Identifier: MIT
CLAIM_SOURCES += userspace/common/error.c
