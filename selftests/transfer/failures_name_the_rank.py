#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""When a rank dies, leaves or stalls, each of the others gets an error that names it."""

import time

import jobs
import tap
from jobs import FABRIC, RANK, SHARED, arguments, needs_fabric, needs_mpirun

PHASES = ("send", "barrier", "arrivals", "pull", "serve", "recv", "publish", "get", "finish")
STALL_MS = 1500


class SharedMemory(jobs.JobTest):
    settings = SHARED

    def survivors(self, ranks: int, victim: int, **settings: object) -> dict[int, jobs.Report]:
        with jobs.loopback_job(ranks, self.settings) as job:
            job.start_all([RANK, *arguments("exchange", victim=victim, **settings)])
            reports = job.reports(but=victim)
        self.assertEqual([r["culprit"] for r in reports.values()], [victim] * (ranks - 1), reports)
        return reports

    def test_a_rank_killed_in_each_phase(self) -> None:
        """The time-out is 100 s, and the error shows that nobody waited for it."""
        for index, phase in enumerate(PHASES):
            with self.subTest(phase):
                victim = index % 3
                self.assert_blamed(self.survivors(3, victim, phase=phase), victim, "ECONNRESET")

    def test_a_killed_sender_is_named_to_senders_that_have_no_link_to_it(self) -> None:
        reports = self.survivors(5, 1, phase="send", senders=3, receivers=2)
        self.assert_blamed(reports, 1, "ECONNRESET")

    def test_a_rank_that_closes_in_the_middle_of_a_round(self) -> None:
        self.assert_blamed(self.survivors(3, 1, phase="send", action="leave"), 1, "EPIPE")

    def test_a_stalled_sender_is_named_by_those_who_wait_for_it_through_others(self) -> None:
        command = arguments("exchange", senders=2, receivers=1, victim=1, phase="send")
        with jobs.loopback_job(3, self.settings) as job:
            job.start(0, [RANK, *command, f"timeout_ms={2 * STALL_MS}"])
            job.start(1, [RANK, *command, "action=pause"])
            job.start(2, [RANK, *command])
            job.await_pause(1)
            start = time.monotonic()
            reports = job.reports(but=1)
            self.assertLess(time.monotonic() - start, 30)
        self.assert_blamed(reports, 1, "ETIMEDOUT")
        self.assertIn("rank 2 did not answer a get", reports[0]["message"])
        for report in reports.values():
            self.assertLess(report["cpu_ms"], STALL_MS, "the wait did not sleep")


@needs_fabric
class Libfabric(SharedMemory):
    settings = FABRIC


class Starting(jobs.JobTest):
    def test_a_rank_that_never_starts(self) -> None:
        with jobs.loopback_job(2, {"GPUSCHED_TIMEOUT_MS": "200"}) as job:
            for rank in range(2):
                job.start(rank, [RANK, "describe"])
                self.assert_blamed(job.reports(), 1 - rank, "ETIMEDOUT")

    def test_a_rank_killed_before_it_opens_the_channel(self) -> None:
        with jobs.loopback_job(2, {}) as job:
            job.start_all([RANK, *arguments("exchange", victim=0, phase="joined")])
            self.assert_blamed(job.reports(but=0), 0, "ECONNRESET")


@needs_mpirun
class UnderMpirun(jobs.JobTest):
    def survivors(self, settings: dict[str, str], phase: str) -> dict[int, jobs.Report]:
        """By default mpirun would end the others before they could report."""
        command = [RANK, *arguments("exchange", victim=2, phase=phase)]
        reports = jobs.parse(jobs.mpirun(4, settings, command, "--enable-recovery"))
        self.assertEqual(sorted(reports), [0, 1, 3])
        return reports

    def test_a_rank_killed_in_a_round(self) -> None:
        self.assert_blamed(self.survivors({}, "barrier"), 2, "ECONNRESET")

    def test_a_rank_killed_before_it_joins(self) -> None:
        reports = self.survivors({"GPUSCHED_TIMEOUT_MS": "3000"}, "start")
        self.assert_blamed(reports, 2, "ETIMEDOUT")


if __name__ == "__main__":
    jobs.isolate()
    tap.main()
