# SPDX-License-Identifier: MIT
"""Runs the measuring program, and starts it again after a row that fails, crashes or hangs."""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rows import Row


class WorkerError(Exception):
    pass


def take_fact(row: Row, key: str, rest: str) -> None:
    value, _, name = rest.partition(" ")
    if key == "ours":
        row.ours_ms = [float(word) for word in rest.split()]
    elif key == "peer":
        row.peer_ms = [float(word) for word in rest.split()]
    elif key == "phase":
        row.phases_ms[name] = row.phases_ms.get(name, 0) + float(value)
    elif key == "memory":
        row.peak_bytes = int(value)
    elif key == "tables":
        row.table_bytes, row.table_ms = int(value), float(name)
    elif key == "check":
        row.checks[name] = value == "1"


def drop_failed_series(failed: Row, rest: list[Row]) -> list[Row]:
    """Larger sizes would most likely fail too, and each restart makes the inputs anew."""
    only_the_peer_failed = "ours" in failed.checks
    for row in rest:
        if row.series != failed.series:
            continue
        row.peer = "none"
        if not only_the_peer_failed:
            row.error = "not run, since a smaller size failed"
    return [row for row in rest if not row.error]


@dataclass
class Worker:
    program: Path
    repeats: int
    patience: float  # seconds of silence after which a row counts as hung
    deadline: float  # on time.monotonic()

    def facts(self, arguments: list[str]) -> Iterator[tuple[str, str]]:
        with subprocess.Popen(
            [self.program, *arguments], stdout=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            assert process.stdout
            while True:
                seconds = min(self.patience, self.deadline - time.monotonic())
                watchdog = threading.Timer(seconds, process.kill)
                watchdog.daemon = True
                watchdog.start()
                key, _, rest = process.stdout.readline().rstrip("\n").partition(" ")
                timed_out = watchdog.finished.is_set()
                watchdog.cancel()
                if key == "error":
                    process.kill()
                    raise WorkerError(rest)
                if not key:
                    break
                yield key, rest
        if process.returncode:
            raise WorkerError("out of time" if timed_out else f"exit status {process.returncode}")

    def card(self) -> dict[str, str]:
        return dict(self.facts(["card"]))

    def run_once(self, rows: list[Row], on_row: Callable[[Row], None]) -> list[Row]:
        """Gives the rows that are left for another process."""
        arguments = [
            "/".join(map(str, (*row.series, row.log_size, row.batch, self.repeats, row.peer)))
            for row in rows
        ]
        done = 0
        try:
            for key, rest in self.facts(arguments):
                take_fact(rows[done], key, rest)
                if key == "done":
                    on_row(rows[done])
                    done += 1
            reason = "the program ended early"
        except WorkerError as error:
            reason = str(error)
        if done == len(rows):
            return []
        rows[done].error = reason
        on_row(rows[done])
        return drop_failed_series(rows[done], rows[done + 1 :])

    def measure(self, rows: list[Row], on_row: Callable[[Row], None]) -> None:
        """The rows must share their work, curve and group."""
        while rows and time.monotonic() < self.deadline:
            rows = self.run_once(rows, on_row)
        for row in rows:
            row.error = "not run, since the time limit was reached"
