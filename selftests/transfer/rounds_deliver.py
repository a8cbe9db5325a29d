#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Rounds carry the right bytes in the right order, over each path."""

import jobs
import tap
from jobs import EVERY_SIZE, FABRIC, RANK, SHARED, arguments, needs_fabric, needs_mpirun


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

    def test_a_false_barrier_or_request_is_an_error_that_names_the_rank(self) -> None:
        for fault in ("differing", "too early", "not last", "prying"):
            with self.subTest(fault):
                reports = self.barriers(fault)
                self.assert_blamed({1: reports[1], 2: reports[2]}, 0, "EPROTO")


@needs_fabric
class Libfabric(SharedMemory):
    settings = FABRIC


if __name__ == "__main__":
    jobs.isolate()
    tap.main()
