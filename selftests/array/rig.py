# SPDX-License-Identifier: MIT
"""Meshes for the tier under test: CPU devices, simulated cards, or a GPU."""

import contextlib
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Iterator
from ctypes import c_uint64, c_void_p
from pathlib import Path

from arrays import BUILD, Backend, Mesh, acquire, call, library

TIER = os.environ["ARRAY_TEST_TIER"]
# Multiplies the number of random cases, for a longer search.
EFFORT = int(os.environ.get("ARRAY_TEST_EFFORT", "1"))
CAN_YIELD, IGNORE_LOCK_FILES = 1 << 0, 1 << 4
BACKGROUND = -1
DEVICE_MEMORY = 3
SHARE = 512 << 20
# Under it, pieces have 32 KiB, so that small arrays take several rounds.
TIGHT_BUDGET = 1 << 20
PATIENCE_SECONDS = 200


def cases(cpu: int, cudasim: int, gpu: int) -> range:
    return range(EFFORT * {"cpu": cpu, "cudasim": cudasim, "gpu": gpu}[TIER])


@contextlib.contextmanager
def private_broker() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GPUSCHED_SOCKET"] = socket = f"{folder}/socket"
        command = [str(BUILD / "bin/gpuschedd"), "--socket", socket]
        command += ["--virtual-gpus", "2"] if TIER == "cpu" else []
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as broker:
            try:
                while not Path(socket).exists():
                    assert broker.poll() is None, "the broker did not start"
                    time.sleep(0.01)
                yield
            finally:
                broker.terminate()


@contextlib.contextmanager
def open_mesh(
    devices: int, budget: int = 0, job: c_void_p | None = None, yielding: bool = False
) -> Iterator[Mesh]:
    """Of three devices on two cards, some share a card and some don't."""
    claim = acquire(
        flags=IGNORE_LOCK_FILES | (CAN_YIELD if yielding else 0),
        priority=BACKGROUND if yielding else 0,
        max_cards=min(devices, 2),
        memory=SHARE if job else 0,
    )
    backend = Backend.CPU if TIER == "cpu" else Backend.CUDA
    mesh = Mesh(claim, job, backend=backend, devices=devices, cpu_threads=2, memory_budget=budget)
    try:
        yield mesh
    finally:
        mesh.close()
        library.gpusched_claim_release(claim)


def bytes_in_use(mesh: Mesh) -> int:
    """In this process's devices, once queued frees have taken effect."""
    total, size_cap_and_use = 0, (c_uint64 * 3)(24)
    for device in range(mesh.devices):
        stream = c_void_p(library.gpusched_mesh_stream(mesh.handle, device))
        call("memory_trim", stream, DEVICE_MEMORY)
        call("memory_get_stats", stream, DEVICE_MEMORY, size_cap_and_use)
        total += size_cap_and_use[2]
    return total


class MeshTest(unittest.TestCase):
    """The tests of a class share a mesh of three devices."""

    mesh: Mesh

    @classmethod
    def setUpClass(cls) -> None:
        cls.mesh = cls.enterClassContext(open_mesh(3))

    def tearDown(self) -> None:
        self.mesh.clear()
        self.assertEqual(bytes_in_use(self.mesh), 0)
