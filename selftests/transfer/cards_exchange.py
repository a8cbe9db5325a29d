#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Rounds of buffers in CUDA memory, between two ranks that each claim a share of one card."""

import contextlib
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Iterator

import jobs
import tap
from jobs import EVERY_SIZE, FABRIC, RANK, arguments, needs_fabric

SIMULATOR = jobs.BUILD / "tests/cudasim"


@contextlib.contextmanager
def broker(driver: dict[str, str]) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        settings = driver | {"GPUSCHED_SOCKET": f"{folder}/socket", "TMPDIR": folder}
        command = [str(jobs.BUILD / "bin/gpuschedd"), "--socket", settings["GPUSCHED_SOCKET"]]
        with subprocess.Popen(command, env=jobs.environment(settings)) as process:
            try:
                while process.poll() is None and not os.path.exists(settings["GPUSCHED_SOCKET"]):
                    time.sleep(0.01)
                yield settings
            finally:
                process.terminate()


@unittest.skipUnless((SIMULATOR / "libcuda.so.1").exists(), "the simulated driver is not built")
class Simulated(jobs.JobTest):
    def trace(self, variables: dict[str, str], **settings: object) -> str:
        """Run a job that must complete, and give the driver calls of rank 0."""
        command = [RANK, *arguments("exchange", rounds=12, device="cuda", **settings)]
        with (
            broker({"LD_LIBRARY_PATH": str(SIMULATOR)}) as arbiter,
            jobs.loopback_job(2, arbiter | variables) as job,
        ):
            job.start(0, ["sh", "-c", 'exec "$@" 2>&1', "sh", *command], CUDASIM_TRACE="1")
            job.start(1, command)
            output = job.output(0)
            self.assert_completed(jobs.parse(output) | job.reports(), 2, 12)
        return output

    def test_one_host_uses_ipc_and_maps_a_chunk_once(self) -> None:
        trace = self.trace({})
        self.assertEqual(trace.count("cuIpcOpenMemHandle"), 1)
        self.assertEqual(trace.count("cuIpcCloseMemHandle"), 1)

    def test_a_trim_drops_mappings(self) -> None:
        trace = self.trace({}, trims=1)
        self.assertGreater(trace.count("cuIpcOpenMemHandle"), 1)
        self.assertEqual(trace.count("cuIpcCloseMemHandle"), trace.count("cuIpcOpenMemHandle"))

    def test_buffers_of_every_size(self) -> None:
        self.assertIn("cuIpcOpenMemHandle", self.trace({}, largest=EVERY_SIZE))

    def test_what_cannot_be_mapped_is_staged(self) -> None:
        trace = self.trace({"CUDASIM_FAIL_FUNCTION": "cuIpcOpenMemHandle"}, largest=EVERY_SIZE)
        self.assertIn("cuIpcOpenMemHandle", trace)
        self.assertNotIn("cuIpcCloseMemHandle", trace)

    def test_claims_that_can_yield_share_no_memory(self) -> None:
        self.assertNotIn("cuIpc", self.trace({}, yields=1))

    @needs_fabric
    def test_between_hosts_nothing_is_mapped(self) -> None:
        self.assertNotIn("cuIpcOpenMemHandle", self.trace(FABRIC, largest=EVERY_SIZE))


@unittest.skipUnless(os.path.exists("/dev/nvidiactl"), "needs an NVIDIA GPU")
class OnGpu(jobs.JobTest):
    def test_buffers_of_every_size(self) -> None:
        command = [RANK, *arguments("exchange", rounds=40, largest=EVERY_SIZE, device="cuda")]
        with broker({}) as arbiter:
            self.assert_completed(jobs.run(2, arbiter, command), 2, 40)


if __name__ == "__main__":
    tap.main()
