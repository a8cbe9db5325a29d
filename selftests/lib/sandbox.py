# SPDX-License-Identifier: MIT
"""Run a test program in a session and a TMPDIR of its own, and leave nothing of either."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Settings of the caller's that would change what a test sees.
HIDDEN_VARIABLES = {
    "BELLMAN_NO_GPU",
    "BELLPERSON_GPUS_PER_LOCK",
    "MAKEFLAGS",
    "MAKELEVEL",
    "MFLAGS",
}
GRACE_SECONDS = 5

_sessions: set[int] = set()


@dataclass
class Ending:
    seconds: float
    fault: str | None


def _signal_session(session: int, number: int) -> None:
    """The kselftest harness gives each test a process group, so a group's signal misses them."""
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError):
            if os.getsid(pid) == session:
                os.kill(pid, number)


def _environment(scratch: str) -> dict[str, str]:
    environment = {k: v for k, v in os.environ.items() if k not in HIDDEN_VARIABLES}
    search_path = [str(Path(__file__).resolve().parent), environment.get("PYTHONPATH", "")]
    return environment | {
        "TMPDIR": scratch,
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
    }


def _wait(process: subprocess.Popen[bytes], limit: float) -> str | None:
    try:
        status = process.wait(limit)
    except subprocess.TimeoutExpired:
        _signal_session(process.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        return f"still running after {limit:g} s"
    if status < 0:
        return f"killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exit status {status}" if status else None


def run(program: str, log: Path, limit: float) -> Ending:
    start = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="gs.", ignore_cleanup_errors=True) as scratch,
        log.open("wb") as output,
    ):
        os.chmod(scratch, 0o1777)  # like /tmp, for tests that change user
        try:
            process = subprocess.Popen(
                [os.path.abspath(program)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=_environment(scratch),
                start_new_session=True,
            )
        except OSError as error:
            return Ending(0, f"cannot start: {error.strerror}")
        _sessions.add(process.pid)
        fault = _wait(process, limit)
        _signal_session(process.pid, signal.SIGKILL)
        _sessions.discard(process.pid)
        process.wait()
    return Ending(time.monotonic() - start, fault)


@contextlib.contextmanager
def killing_programs_on_exit() -> Iterator[None]:
    """The terminal's signals don't reach other sessions, so pass the end on."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for session in list(_sessions):
            _signal_session(session, signal.SIGKILL)
