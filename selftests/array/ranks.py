# SPDX-License-Identifier: MIT
"""Arrays across processes. Run as a script, this is one rank, and checks its own results."""

import errno
import importlib
import os
import secrets
import subprocess
import sys
import tempfile
import unittest
from ctypes import c_size_t

import model
import numpy as np
from arrays import BUILD, Mesh, Operation, Type, call, library, make
from chains import run_chain
from rig import PATIENCE_SECONDS, TIER, TIGHT_BUDGET, cases, open_mesh
from values import reshard_in_many_rounds

expect = unittest.TestCase()


def compute(mesh: Mesh, rank: int) -> None:
    for seed in cases(cpu=30, cudasim=6, gpu=12):
        run_chain(mesh, 1000 + seed)
    before = mesh.stats()
    reshard_in_many_rounds(mesh)
    expect.assertGreater(mesh.stats()["rounds"] - before["rounds"], 6)

    values = np.arange(40)
    owners = np.array([call("mesh_rank_of", mesh.handle, i % mesh.devices) for i in range(40)])
    own_part = np.where(owners == rank, values, -1)
    array = model.upload(mesh, mesh.map("cyclic", [40], 0), Type.INT64, own_part)
    before, found = mesh.stats(), model.poisoned(Type.INT64, [40])
    array.call("read", 1, *(model.span(found) if rank == 1 else (None, c_size_t(0))))
    received = mesh.stats()["bytes_from_ranks"] - before["bytes_from_ranks"]
    expect.assertEqual(received, values[owners != 1].nbytes if rank == 1 else 0)
    if rank == 1:
        model.same(found, values)
        expect.assertRaisesRegex(OSError, "which rank 0 has", array.export, 0)
    if TIER == "cpu":
        tensors = [
            values[d :: mesh.devices].copy() for d in range(mesh.devices) if owners[d] == rank
        ]
        array = mesh.adopt(array.map, Type.INT64, tensors)
        model.check(array.derive("reshard", mesh.map("blocks", [40], 0)), values)


def disagree(mesh: Mesh, rank: int) -> None:
    array = model.upload(mesh, mesh.map("blocks", [40], 0), Type.INT64, np.arange(40))
    where = mesh.map("cyclic", [40], 0) if rank else mesh.map("replicated", [40])
    with expect.assertRaisesRegex(OSError, f"rank {1 - rank} "):
        array.derive("reshard", where)
    with expect.assertRaises(OSError) as caught:
        model.download(array)
    expect.assertEqual(caught.exception.errno, errno.EPIPE)
    array.compute(Operation.NEGATE, array)


def die(mesh: Mesh, rank: int) -> None:
    array = model.upload(mesh, mesh.map("blocks", [40], 0), Type.INT64, np.arange(40))
    if rank:
        os._exit(0)
    expect.assertRaisesRegex(OSError, "rank 1 ", model.download, array)


class JobTest(unittest.TestCase):
    def run_job(self, scenario: str, ranks: int, **settings: str) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        settings["GPUSCHED_ADDRESSES"] = ",".join(f"{folder}/{rank}" for rank in range(ranks))
        settings["GPUSCHED_SECRET"] = secrets.token_hex(16)
        processes = []
        for rank in range(ranks):
            environment = os.environ | settings | {"GPUSCHED_RANK": str(rank)}
            processes.append(
                subprocess.Popen([sys.executable, __file__, scenario], env=environment)
            )
            self.addCleanup(processes[-1].kill)
        self.assertEqual([process.wait(PATIENCE_SECONDS) for process in processes], [0] * ranks)


class Ranks(JobTest):
    def test_ranks_with_unequal_devices_agree_with_numpy(self) -> None:
        self.run_job("compute", 3 if TIER == "cpu" else 2)


class CardsOutOfReach(JobTest):
    def test_ranks_agree_with_numpy_without_peer_access(self) -> None:
        self.run_job("compute", 2, CUDASIM_PEER_ACCESS="0")


class OverTheNetwork(unittest.TestCase):
    def test_ranks_agree_with_numpy_over_libfabric(self) -> None:
        sys.path.append("selftests/transfer")
        jobs = importlib.import_module("jobs")
        if not jobs.installed("libfabric"):
            self.skipTest("libfabric-dev is not installed")
        settings = jobs.FABRIC | {"GPUSCHED_SOCKET": os.environ["GPUSCHED_SOCKET"]}
        with jobs.loopback_job(2, settings) as job:
            job.start_all([sys.executable, __file__, "compute"])
            self.assertEqual([job.output(rank) for rank in range(2)], ["", ""])


class Example(unittest.TestCase):
    def test_the_example_evaluates_its_polynomial(self) -> None:
        output = subprocess.check_output([BUILD / "tests/distributed-array"], text=True)
        self.assertEqual(output, f"{sum((i + 1) << i for i in range(50))}, on 2 devices\n")


class RankFailures(JobTest):
    def test_ranks_with_different_maps_get_an_error(self) -> None:
        self.run_job("disagree", 2)

    def test_a_dead_rank_is_named(self) -> None:
        self.run_job("die", 2)


def main() -> None:
    job = make("job_join", None)
    rank = call("job_rank", job)
    with open_mesh(1 + rank % 2, TIGHT_BUDGET, job) as mesh:
        {"compute": compute, "disagree": disagree, "die": die}[sys.argv[1]](mesh, rank)
    library.gpusched_job_leave(job)


if __name__ == "__main__":
    main()
