# SPDX-License-Identifier: MIT
"""Start jobs of transfer-rank, and gather what their ranks report."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
RANK = str(BUILD / "tests/transfer-rank")
PATIENCE_SECONDS = 200
EVERY_SIZE = 1 << 30
# By default the provider fills 70 MB of buffers for each endpoint, which is most of a short test.
FABRIC = {"GPUSCHED_TRANSPORT": "fabric", "FI_PROVIDER": "tcp", "FI_OFI_RXM_MSG_RX_SIZE": "64"}
SHARED: dict[str, str] = {}
ISOLATED = "TRANSFER_TEST_ISOLATED" in os.environ

Report = dict[str, Any]


def isolate() -> None:
    """Run this script again in a network namespace of its own, where the kernel allows one."""
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    if ISOLATED:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    if not shutil.which("ip", path=path) or not shutil.which("unshare"):
        return
    if subprocess.run([*unshare, "true"], check=False, capture_output=True).returncode == 0:
        settings = os.environ | {"TRANSFER_TEST_ISOLATED": "1", "PATH": path}
        os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], settings)


def installed(package: str) -> bool:
    command = ["pkg-config", "--exists", package]
    return subprocess.run(command, check=False).returncode == 0


needs_fabric = unittest.skipUnless(installed("libfabric"), "libfabric-dev is not installed")
needs_mpirun = unittest.skipUnless(
    shutil.which("mpirun") and installed("pmix"), "openmpi-bin or libpmix-dev is not installed"
)


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    foreign = ("GPUSCHED_", "FI_", "PMIX_", "PMI_", "SLURM_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return clean | {"GPUSCHED_TIMEOUT_MS": "100000"} | dict(settings)


def arguments(scenario: str, **settings: object) -> list[str]:
    return [scenario, *(f"{key}={value}" for key, value in settings.items())]


def parse(output: str) -> dict[int, Report]:
    reports = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    return {report["rank"]: report for report in reports}


class Job:
    """Ranks that find each other from a list of addresses."""

    def __init__(self, addresses: Sequence[str], settings: Mapping[str, str]) -> None:
        self.addresses = addresses
        self.settings = {
            "GPUSCHED_ADDRESSES": ",".join(addresses),
            "GPUSCHED_SECRET": secrets.token_hex(16),
            **settings,
        }
        self.processes: dict[int, subprocess.Popen[str]] = {}

    def start(self, rank: int, command: Sequence[str], **settings: str) -> None:
        self.processes[rank] = subprocess.Popen(
            command,
            env=environment(self.settings | {"GPUSCHED_RANK": str(rank)} | settings),
            stdout=subprocess.PIPE,
            text=True,
        )

    def start_all(self, command: Sequence[str]) -> None:
        for rank in range(len(self.addresses)):
            self.start(rank, command)

    def await_pause(self, rank: int) -> None:
        change = os.waitid(
            os.P_PID, self.processes[rank].pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT
        )
        assert change is not None and change.si_code == os.CLD_STOPPED, change

    def resume(self, rank: int) -> None:
        self.processes[rank].send_signal(signal.SIGCONT)

    def output(self, rank: int) -> str:
        output, _ = self.processes[rank].communicate(timeout=PATIENCE_SECONDS)
        status = self.processes.pop(rank).returncode
        assert status == 0, f"rank {rank} ended with status {status}: {output}"
        return output

    def report(self, rank: int) -> Report:
        return parse(self.output(rank))[rank]

    def reports(self, but: int | None = None) -> dict[int, Report]:
        return {rank: self.report(rank) for rank in sorted(self.processes) if rank != but}

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()
            process.communicate()


@contextlib.contextmanager
def loopback_job(ranks: int, settings: Mapping[str, str]) -> Iterator[Job]:
    """A bound socket keeps each port from others, and lets the rank listen on it."""
    with contextlib.ExitStack() as stack:
        holders = [stack.enter_context(socket.socket()) for _ in range(ranks)]
        for holder in holders:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
        addresses = [f"127.0.0.1:{holder.getsockname()[1]}" for holder in holders]
        yield stack.enter_context(Job(addresses, settings))


def run(ranks: int, settings: Mapping[str, str], command: Sequence[str]) -> dict[int, Report]:
    with loopback_job(ranks, settings) as job:
        job.start_all(command)
        return job.reports()


def mpirun(ranks: int, settings: Mapping[str, str], command: Sequence[str], *flags: str) -> str:
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", *flags]
    launcher += ["--mca", "oob_tcp_if_include", "lo", "-n", str(ranks)]
    with tempfile.TemporaryDirectory() as scratch:
        return subprocess.run(
            [*launcher, *command],
            env=environment({"TMPDIR": scratch, **settings}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=True,
        ).stdout


class JobTest(unittest.TestCase):
    def assert_completed(self, reports: Mapping[int, Report], ranks: int, rounds: int) -> None:
        """The ranks have checked each byte themselves."""
        self.assertEqual(sorted(reports), list(range(ranks)))
        for report in reports.values():
            self.assertEqual(report.get("rounds"), rounds, report)

    def assert_blamed(self, reports: Mapping[int, Report], rank: int, *errors: str) -> None:
        self.assertTrue(reports)
        for report in reports.values():
            self.assertIn(report.get("error"), errors, report)
            self.assertRegex(report["message"], rf"^rank {rank} ")
            self.assertIn(report["culprit"], (rank, -1), report)
