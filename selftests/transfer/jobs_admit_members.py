#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Joining a job: who is admitted, which settings are refused, and builds without the libraries."""

import contextlib
import hashlib
import hmac
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import jobs
import tap
from jobs import FABRIC, RANK, needs_fabric

BARE = RANK + "-bare"
SECRET = "sixteen bytes at least"


def call(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    deadline = time.monotonic() + jobs.PATIENCE_SECONDS
    while True:
        try:
            return socket.create_connection((host, int(port)), jobs.PATIENCE_SECONDS)
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def read(connection: socket.socket, size: int) -> bytes:
    with connection.makefile("rb", buffering=size) as stream:
        return stream.read(size)


def alone(program: str, **settings: str) -> jobs.Report:
    output = subprocess.check_output([program, "exchange"], env=jobs.environment(settings))
    (report,) = jobs.parse(output.decode()).values()
    return report


class Admission(jobs.JobTest):
    def test_a_rank_with_another_secret_is_refused_and_the_job_goes_on(self) -> None:
        with jobs.loopback_job(2, {}) as job:
            job.start(0, [RANK, "exchange"])
            job.start(1, [RANK, "exchange"], GPUSCHED_SECRET=SECRET)
            self.assert_blamed({1: job.report(1)}, 0, "EACCES")
            job.start(1, [RANK, "exchange"])
            self.assert_completed(job.reports(), 2, 6)

    def test_silent_and_babbling_callers_keep_no_member_out(self) -> None:
        with jobs.loopback_job(2, {}) as job, contextlib.ExitStack() as callers:
            job.start(0, [RANK, "exchange"])
            for _ in range(100):
                callers.enter_context(call(job.addresses[0]))
            babbler = callers.enter_context(call(job.addresses[0]))
            babbler.sendall(b"\xff" * 192)
            self.assertEqual(read(babbler, 100)[32:], bytes(32))  # a blank proof, and the end
            job.start(1, [RANK, "exchange"])
            self.assert_completed(job.reports(), 2, 6)

    def test_proofs_are_hmac_sha256_and_cannot_be_played_again(self) -> None:
        key = hashlib.sha256(SECRET.encode()).digest()
        greeting = struct.pack("<16s4I128s", b"a nonce", 1, 0, 2, 1, b"unused")
        with jobs.loopback_job(2, {"GPUSCHED_SECRET": SECRET}) as job:
            job.start(0, [RANK, "describe"])
            with call(job.addresses[0]) as first, call(job.addresses[0]) as second:
                signed = read(first, 32) + greeting
                message = greeting + hmac.digest(key, b"\x01" + signed, "sha256")
                first.sendall(message)
                self.assertEqual(read(first, 32), hmac.digest(key, b"\x02" + signed, "sha256"))
                second.sendall(message)
                self.assertEqual(read(second, 100)[32:], bytes(32))

    def test_ranks_that_disagree_on_who_sends_are_told(self) -> None:
        with jobs.loopback_job(2, {}) as job:
            job.start(0, [RANK, "exchange", "senders=1"])
            job.start(1, [RANK, "exchange"])
            for rank, report in job.reports().items():
                self.assert_blamed({rank: report}, 1 - rank, "EINVAL")


class Settings(jobs.JobTest):
    def test_a_process_on_its_own_is_a_job_of_one(self) -> None:
        self.assert_completed({0: alone(RANK)}, 1, 6)

    def test_a_list_is_read_as_people_save_it(self) -> None:
        with jobs.loopback_job(3, {}) as job:
            a, b, c = job.addresses
            job.settings["GPUSCHED_ADDRESSES"] = (
                f"\ufeff# ranks\r\n{a} # first\r\n\r\n\t{b} , {c},\n"
            )
            job.start_all([RANK, "exchange"])
            self.assert_completed(job.reports(), 3, 6)

    def test_socket_paths_replace_stale_sockets_and_are_removed(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            with socket.socket(socket.AF_UNIX) as stale:
                stale.bind(f"{folder}/0")
            with jobs.Job([f"{folder}/0", f"{folder}/1"], {}) as job:
                job.start_all([RANK, "exchange"])
                self.assert_completed(job.reports(), 2, 6)
            self.assertEqual(list(Path(folder).iterdir()), [])

    def test_a_file_in_the_place_of_a_socket_is_kept(self) -> None:
        with tempfile.NamedTemporaryFile() as file:
            settings = {"GPUSCHED_RANK": "0", "GPUSCHED_SECRET": SECRET}
            report = alone(RANK, GPUSCHED_ADDRESSES=file.name, **settings)
            self.assertEqual(report["error"], "EADDRINUSE")
            self.assertTrue(Path(file.name).is_file())

    def test_bad_settings_are_refused_with_their_cause(self) -> None:
        good = {"ADDRESSES": "127.0.0.1:1", "RANK": "0", "SECRET": SECRET}
        for name, value, cause in (
            ("ADDRESSES", "127.0.0.1:1,127.0.0.1", "rank 1: '127.0.0.1' is not HOST:PORT"),
            ("ADDRESSES", "127.0.0.1:65536", "is not HOST:PORT"),
            ("ADDRESSES", "::1:80", "is not HOST:PORT"),
            ("ADDRESSES", "\x1b[2J", "'?[2J' is not"),
            ("ADDRESSES", "0.0.0.0:1", "every address"),
            ("ADDRESSES", "[::]:1", "every address"),
            ("ADDRESSES", "/" + "x" * 200, "longer than 107"),
            ("ADDRESSES", "127.0.0.1:1," * 1025, "at most 1024 ranks"),
            ("ADDRESSES", "", "GPUSCHED_ADDRESSES is empty"),
            ("RANK", "", "GPUSCHED_RANK is not"),
            ("RANK", "1", "no rank 1 among 1"),
            ("RANK", "-1", "not a number"),
            ("SECRET", "short", "GPUSCHED_SECRET"),
            ("TIMEOUT_MS", "5s", "GPUSCHED_TIMEOUT_MS is '5s'"),
            ("TRANSPORT", "pigeon", "not auto or fabric"),
        ):
            with self.subTest(cause):
                settings = {f"GPUSCHED_{key}": text for key, text in (good | {name: value}).items()}
                report = alone(RANK, **settings)
                self.assertEqual(report["error"], "EINVAL")
                self.assertIn(cause, report["message"])

    def test_a_launcher_without_pmix_is_refused(self) -> None:
        self.assertIn("--mpi=pmix", alone(RANK, SLURM_STEP_NUM_TASKS="4")["message"])

    @jobs.needs_mpirun
    def test_a_launched_job_stays_off_the_network_unless_told(self) -> None:
        command = ["sh", "-c", 'GPUSCHED_HOST=$PMIX_RANK exec "$0" describe', RANK]
        reports = jobs.parse(jobs.mpirun(2, {}, command))
        self.assertEqual(len(reports), 2)
        for report in reports.values():
            self.assertIn("set GPUSCHED_INTERFACE", report["message"])


class WithoutLibraries(jobs.JobTest):
    def assert_refused(
        self, program: str, settings: dict[str, str], error: str, cause: str
    ) -> None:
        for report in jobs.run(2, FABRIC | settings, [program, "exchange"]).values():
            self.assertEqual(report["error"], error)
            self.assertIn(cause, report["message"])

    def test_a_build_without_their_headers_serves_one_host(self) -> None:
        self.assert_completed(jobs.run(3, {}, [BARE, "exchange"]), 3, 6)
        self.assert_refused(BARE, {}, "ELIBACC", "libfabric-dev")
        self.assertIn("libpmix-dev", alone(BARE, PMIX_NAMESPACE="job")["message"])

    @needs_fabric
    @jobs.needs_mpirun
    def test_a_full_build_serves_one_host_where_they_do_not_load(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name in ("libfabric.so.1", "libpmix.so.2"):
                Path(folder, name).touch()
            hidden = {"LD_LIBRARY_PATH": folder}
            self.assert_completed(jobs.run(2, hidden, [RANK, "exchange"]), 2, 6)
            self.assert_refused(RANK, hidden, "ELIBACC", "libfabric.so.1")
            self.assertIn("libpmix.so.2", alone(RANK, PMIX_NAMESPACE="job", **hidden)["message"])

    @needs_fabric
    def test_an_unknown_provider_is_named(self) -> None:
        self.assert_refused(RANK, {"FI_PROVIDER": "pigeon"}, "ENODEV", "'pigeon'")


if __name__ == "__main__":
    jobs.isolate()
    tap.main()
