#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Eight threads in each of two ranks, under ThreadSanitizer and with lock assertions."""

import os
import unittest

import jobs
import tap
from jobs import FABRIC, SHARED, arguments, needs_fabric

SANITIZED = jobs.RANK + "-tsan"


@unittest.skipUnless(os.path.exists(SANITIZED), "the compiler has no ThreadSanitizer")
class SharedMemory(jobs.JobTest):
    settings = SHARED

    def check(self, share: str) -> None:
        """A report fails the rank. The sanitizer can't cope with wide address randomisation."""
        command = [
            "setarch",
            "-R",
            SANITIZED,
            *arguments("threads", share=share, lives=2, rounds=6),
        ]
        settings = self.settings | {"TSAN_OPTIONS": "halt_on_error=1 atexit_sleep_ms=0"}
        self.assert_completed(jobs.run(2, settings, command), 2, 8 * 2 * 6)

    def test_on_one_channel(self) -> None:
        self.check("channel")

    def test_on_one_domain_closing_together(self) -> None:
        self.check("domain")

    def test_on_a_domain_each_closing_together(self) -> None:
        self.check("nothing")


@needs_fabric
class Libfabric(SharedMemory):
    # The sanitizer is slow to shadow the provider's pools, of which each channel has its own.
    settings = FABRIC | {"FI_OFI_RXM_BUFFER_SIZE": "512"}


if __name__ == "__main__":
    jobs.isolate()
    tap.main()
