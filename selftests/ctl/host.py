# SPDX-License-Identifier: MIT
"""A test case with a broker of its own, which uses gpuschedctl as an operator would."""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
CTL = str(BUILD / "bin/gpuschedctl")
PATIENCE = 60

T = TypeVar("T")
Json = dict[str, Any]
Process = subprocess.Popen[bytes]


def until(condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.02)
    return result


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    except OSError:
        return False


def read_line(process: Process) -> str:
    assert process.stdout
    if not select.select([process.stdout], [], [], PATIENCE)[0]:
        raise AssertionError("no output came")
    return process.stdout.readline().decode().rstrip("\n")


def tell(process: Process) -> None:
    assert process.stdin
    process.stdin.write(b"\n")


class HostCase(unittest.TestCase):
    cards = 2

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.tmpdir = self.folder / "tmp"
        self.tmpdir.mkdir()
        self.socket = self.folder / "gpusched" / "socket"
        self.socket.parent.mkdir()
        self.env = {
            "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
            "LC_ALL": "C.UTF-8",
            "TMPDIR": str(self.tmpdir),
            "GPUSCHED_SOCKET": str(self.socket),
            "GPUSCHED_RUNTIME_DIR": str(self.folder),
        }
        self.start_broker()

    def start_broker(self) -> None:
        self.broker = self.start("gpuschedd", "--socket", self.socket, "--virtual-gpus", self.cards)
        until(lambda: self.socket.exists() and self.ctl("status", expect=None).returncode == 0)

    def start(self, *words: object, **extra: str) -> Process:
        """Starts a program in a process group of its own, which ends with the test."""
        process = subprocess.Popen(
            [str(word) for word in words],
            env=self.env | extra,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            process_group=0,
        )
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process: Process) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
            os.killpg(process.pid, signal.SIGCONT)
        process.communicate(timeout=PATIENCE)

    def call(
        self, *words: object, expect: int | None = 0, text: str = "", **extra: str
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [str(word) for word in words],
            env=self.env | extra,
            input=text,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )
        if expect is not None:
            self.assertEqual(result.returncode, expect, result.stdout + result.stderr)
        return result

    def ctl(
        self, *words: object, expect: int | None = 0, **extra: str
    ) -> subprocess.CompletedProcess[str]:
        return self.call(CTL, *words, expect=expect, text="", **extra)

    def status(self) -> Json:
        status: Json = json.loads(self.ctl("status", "--json").stdout)
        return status

    def claim(self, name: str, state: str) -> Json:
        def find() -> Json | None:
            claims = self.status()["claims"]
            return next((c for c in claims if (c["name"], c["state"]) == (name, state)), None)

        return until(find)

    def hold(self, *options: object, script: str = "echo $$; read _") -> tuple[Process, int]:
        """Gives the wrapper, and the pid that its script prints once it runs."""
        wrapper = self.start(CTL, "run", *options, "--", "sh", "-c", script)
        return wrapper, int(read_line(wrapper))

    def queue(self, name: str, *options: object) -> Process:
        wrapper = self.start(CTL, "run", "--name", name, *options, "--", "echo", "ran")
        self.claim(name, "waiting")
        return wrapper

    def configure(self, text: str | bytes, expect: int = 0) -> subprocess.CompletedProcess[str]:
        path = self.folder / "gpusched.conf"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return self.ctl("scan", "--config", path, expect=expect, LD_LIBRARY_PATH=self.no_driver())

    def no_driver(self) -> str:
        """A folder for LD_LIBRARY_PATH that hides the host's real cards from discovery."""
        for name in ("libcuda.so.1", "libdrm.so.2"):
            (self.folder / name).touch()
        return str(self.folder)
