#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Rounds carry the right bytes in the right order, over each path."""

import os
import unittest

import jobs
import tap
from jobs import FABRIC, RANK, SHARED, arguments, needs_fabric, needs_mpirun

EVERY_SIZE = 1 << 30
SIMULATOR = jobs.BUILD / "tests/cudasim"


class UnderMpirun(jobs.JobTest):
    @needs_mpirun
    def test_2_to_8_ranks_exchange_unequal_and_empty_batches(self) -> None:
        for ranks in range(2, 9):
            with self.subTest(ranks):
                reports = jobs.parse(jobs.mpirun(ranks, {}, [RANK, *arguments("exchange")]))
                self.assert_completed(reports, ranks, 6)
                self.assertEqual(
                    reports[0]["transports"], ["self"] + ["shared memory"] * (ranks - 1)
                )

    @needs_mpirun
    @needs_fabric
    def test_8_ranks_on_3_hosts_use_libfabric_only_between_hosts(self) -> None:
        script = 'GPUSCHED_HOST=host$((PMIX_RANK % 3)) exec "$@"'
        command = ["sh", "-c", script, "sh", RANK, *arguments("exchange")]
        settings = {"GPUSCHED_INTERFACE": "lo", "FI_PROVIDER": "tcp"}
        reports = jobs.parse(jobs.mpirun(8, settings, command))
        self.assert_completed(reports, 8, 6)
        paths = [path.split(";")[0] for path in reports[0]["transports"]]
        self.assertEqual(paths, ["self"] + ["tcp", "tcp", "shared memory"] * 2 + ["tcp"])

    @needs_mpirun
    def test_the_parameter_server_converges(self) -> None:
        output = jobs.mpirun(5, {}, [str(jobs.BUILD / "tests/parameter-server"), "200"])
        self.assertRegex(output, r"^3 workers, 2 servers, 200 rounds")
        self.assertLess(float(output.split()[-1]), 1e-4)


class SharedMemory(jobs.JobTest):
    settings = SHARED

    def exchange(self, ranks: int, rounds: int, **settings: object) -> None:
        command = [RANK, *arguments("exchange", rounds=rounds, **settings)]
        reports = jobs.run(ranks, self.settings, command)
        self.assert_completed(reports, ranks, rounds)
        self.assertGreater(reports[ranks - 1]["bytes"], 0)

    def test_all_send_large_buffers_to_all(self) -> None:
        self.exchange(3, 4, largest=EVERY_SIZE)

    def test_senders_and_receivers_differ(self) -> None:
        self.exchange(5, 30, senders=3, receivers=2)

    def test_senders_and_receivers_overlap(self) -> None:
        self.exchange(4, 30, senders=3, receivers=3)

    def test_10000_rounds_lose_and_reorder_nothing(self) -> None:
        self.exchange(3, 10000, largest=8193)

    def test_host_and_cpu_device_memory_mix(self) -> None:
        self.exchange(2, 6, largest=EVERY_SIZE, device="cpu")

    def test_a_slow_receiver_keeps_memory_bounded(self) -> None:
        command = [RANK, *arguments("slow", senders=2, receivers=1)]
        for report in jobs.run(3, self.settings, command).values():
            self.assertLess(report["growth_kib"], 16 << 10, report)  # of 328 MiB sent

    def barriers(self, fault: str) -> dict[int, jobs.Report]:
        command = [RANK, *arguments("barriers", senders=2, receivers=1, fault=fault)]
        return jobs.run(3, self.settings, command)

    def test_a_barrier_sent_twice_or_early_counts_once_and_in_its_round(self) -> None:
        for fault in ("twice", "overtaking"):
            for report in self.barriers(fault).values():
                self.assertNotIn("error", report, fault)

    def test_a_barrier_that_lies_is_an_error_that_names_the_rank(self) -> None:
        for fault in ("differing", "too early", "not last"):
            with self.subTest(fault):
                reports = self.barriers(fault)
                self.assert_blamed({1: reports[1], 2: reports[2]}, 0, "EPROTO")


@needs_fabric
class Libfabric(SharedMemory):
    settings = FABRIC


class CudaMemory(jobs.JobTest):
    def exchange(self, settings: dict[str, str]) -> None:
        command = [RANK, *arguments("exchange", rounds=6, largest=EVERY_SIZE, device="cuda")]
        reports = jobs.run(2, settings, command)
        self.assert_completed(reports, 2, 6)

    def simulated(self, **settings: str) -> dict[str, str]:
        if not (SIMULATOR / "libcuda.so.1").exists():
            self.skipTest("the simulated CUDA driver is not built")
        return {"LD_LIBRARY_PATH": str(SIMULATOR), **settings}

    def test_simulated_cards_copy_through_ipc_and_map_each_chunk_once(self) -> None:
        command = [RANK, *arguments("exchange", rounds=20, device="cuda")]
        with jobs.loopback_job(2, self.simulated()) as job:
            job.start(0, ["sh", "-c", 'exec "$@" 2>&1', "sh", *command], CUDASIM_TRACE="1")
            job.start(1, command)
            trace = job.output(0)
            self.assert_completed(jobs.parse(trace) | job.reports(), 2, 20)
        self.assertEqual(trace.count("cuIpcOpenMemHandle"), 1)
        self.assertEqual(trace.count("cuIpcCloseMemHandle"), 1)

    def test_simulated_cards_take_buffers_of_every_size(self) -> None:
        self.exchange(self.simulated())

    def test_simulated_cards_stage_what_cannot_be_mapped(self) -> None:
        self.exchange(self.simulated(CUDASIM_FAIL_FUNCTION="cuIpcOpenMemHandle"))

    @needs_fabric
    def test_simulated_cards_stage_between_hosts(self) -> None:
        self.exchange(self.simulated(**FABRIC))

    @unittest.skipUnless(os.path.exists("/dev/nvidiactl"), "there is no GPU")
    def test_a_real_card_takes_buffers_of_every_size(self) -> None:
        self.exchange({})


if __name__ == "__main__":
    jobs.isolate()
    tap.main()
