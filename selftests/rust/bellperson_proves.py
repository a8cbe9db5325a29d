#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""An unchanged bellperson proves on the stand-in, whoever else wants the cards."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tap

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
DEADLINE_SECONDS = 120
VARIABLE = "BELLPERSON_GPUS_PER_LOCK"
SETTINGS = (None, "0", "1", "2", "9", "", "-1", "many")
LIBRARIES = ("lib/libgpusched.so.0", "lib/libgpusched-compute.so.0")
MID_BATCH = "made a transform of a batch of 3"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


class Process:
    """A program whose output is gathered as it comes."""

    def __init__(self, command: list[Any], environment: dict[str, str]) -> None:
        self.lines: list[str] = []
        pipe, merged = subprocess.PIPE, subprocess.STDOUT
        self.child = subprocess.Popen(
            command, env=environment, stdin=pipe, stdout=pipe, stderr=merged, text=True
        )
        self.reader = threading.Thread(target=self.gather)
        self.reader.start()

    def gather(self) -> None:
        for line in self.child.stdout or ():
            self.lines.append(line)

    def count(self, text: str) -> int:
        return sum(text in line for line in self.lines)

    def reach(self, text: str) -> "Process":
        wait_until(lambda: self.count(text) or not self.reader.is_alive())
        assert self.count(text), "".join(self.lines)
        return self

    def go_on(self) -> None:
        assert self.child.stdin
        self.child.stdin.close()

    def stop(self) -> None:
        self.go_on()
        self.child.kill()
        self.reader.join()
        self.child.__exit__(None, None, None)


class Host(unittest.TestCase):
    """Each test has a broker and lock files of its own."""

    cards = 1

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.socket = self.folder / "socket"
        hidden = (VARIABLE, "BELLMAN_NO_GPU", "CUDA_VISIBLE_DEVICES")
        self.environment = {k: v for k, v in os.environ.items() if k not in hidden}
        self.environment |= {"TMPDIR": str(self.folder), "GPUSCHED_SOCKET": str(self.socket)}
        self.start("bin/gpuschedd", "--socket", self.socket, "--virtual-gpus", str(self.cards))
        wait_until(self.socket.exists)

    def start(self, program: str, *arguments: Any, **variables: str) -> Process:
        process = Process([BUILD / program, *arguments], self.environment | variables)
        self.addCleanup(process.stop)
        return process

    def prover(self, circuit: str, *flags: str, setting: str | None = None, **more: str) -> Process:
        key = BUILD / f"tests/rust-{circuit}.params"
        more |= {} if setting is None else {VARIABLE: setting}
        return self.start("tests/rust-helper", "prove", circuit, key, *flags, **more)

    def native(self, *options: str) -> Process:
        command = ("sh", "-c", "echo granted; cat")
        return self.start("bin/gpuschedctl", "run", "--gpus", "all", *options, "--", *command)

    def claims(self, state: str) -> list[dict[str, Any]]:
        command = [str(BUILD / "bin/gpuschedctl"), "status", "--json"]
        status = json.loads(subprocess.check_output(command, env=self.environment))
        return [claim for claim in status["claims"] if claim["state"] == state]

    def await_waiters(self, count: int) -> None:
        wait_until(lambda: len(self.claims("waiting")) == count)

    def finish(self, process: Process) -> None:
        status = process.child.wait(DEADLINE_SECONDS)
        process.reader.join()
        self.assertEqual(status, 0, "".join(process.lines))

    def check(self, prover: Process, proofs: int = 1) -> None:
        """The verifier accepted, and bellperson never fell back on its own arithmetic."""
        self.finish(prover)
        texts = (
            "accepted",
            "made a transform",
            "Falling back",
            "Cannot instantiate",
            "transform on",
        )
        counts = [prover.count(text) for text in texts]
        self.assertEqual(counts, [proofs, 7 * proofs, 0, 0, 0], "".join(prover.lines))


class Sha256OnTwoCards(Host):
    cards = 2

    def test_a_proof_takes_all_cards_and_releases_them(self) -> None:
        prover = self.prover("sha256")
        self.check(prover)
        self.assertEqual(prover.count(" holds 2 cards"), prover.count(" holds "))
        self.assertTrue(prover.count(" holds 2 cards"))
        self.assertEqual(self.claims("held"), [])

    def test_provers_at_once_get_a_card_each_and_a_killed_ones_card(self) -> None:
        victim, other = (self.prover("sha256", f"--pause={MID_BATCH}", setting="1") for _ in "ab")
        victim.reach(MID_BATCH)
        other.reach(MID_BATCH)
        heir = self.prover("sha256", setting="1")
        self.await_waiters(1)
        self.assertEqual(sorted(claim["gpus"] for claim in self.claims("held")), [[0], [1]])
        victim.child.kill()
        heir.reach(MID_BATCH)
        other.go_on()
        self.check(heir)
        self.check(other)


class Yielding(Host):
    def yield_midway(
        self, circuit: str, start_urgent: Callable[[], Process], granted: str
    ) -> Process:
        prover = self.prover(circuit, f"--pause={MID_BATCH}").reach(MID_BATCH)
        urgent = start_urgent()
        self.await_waiters(1)
        prover.go_on()
        urgent.reach(granted)
        self.assertEqual([claim["pid"] for claim in self.claims("waiting")], [prover.child.pid])
        self.assertEqual(prover.count(MID_BATCH), 1)
        urgent.go_on()
        self.check(prover)
        self.assertIn("with 1 yields", [line for line in prover.lines if MID_BATCH in line][1])
        return urgent

    def test_a_priority_proof_interrupts_an_ntt_batch(self) -> None:
        flags = ("--priority", f"--pause={MID_BATCH}")
        self.check(self.yield_midway("sha256", lambda: self.prover("tiny", *flags), MID_BATCH))

    def test_a_native_claim_interrupts_an_ntt_batch(self) -> None:
        self.finish(self.yield_midway("tiny", lambda: self.native("--priority", "high"), "granted"))

    def test_an_old_priority_prover_gets_the_card(self) -> None:
        for setting in (None, "0"):
            prover = self.prover("tiny", f"--pause={MID_BATCH}", setting=setting).reach(MID_BATCH)
            with open(self.folder / "bellman.priority.lock", "w") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                prover.go_on()
                wait_until(lambda: not self.claims("held"))
                self.assertEqual(prover.count("accepted"), 0)
            self.check(prover)


class NoDeadlock(Host):
    cards = 2

    def test_alone(self) -> None:
        for setting in SETTINGS:
            with self.subTest(setting):
                self.check(self.prover("tiny", setting=setting))
                self.check(self.prover("tiny", "--priority", setting=setting))

    def test_between_native_claimants(self) -> None:
        cases: list[tuple[str | None, list[str]]] = [(s, []) for s in SETTINGS if s != "0"]
        for setting, flags in [*cases, (None, ["--priority"]), ("1", ["--priority"])]:
            with self.subTest((setting, flags)):
                holder = self.native().reach("granted")
                ahead = self.native()
                self.await_waiters(1)
                prover = self.prover("tiny", *flags, setting=setting)
                self.await_waiters(2)
                self.assertEqual(prover.count("made a transform"), 0)
                holder.go_on()
                ahead.go_on()
                self.check(prover)
                self.finish(ahead)

    def test_zero_runs_beside_a_holder(self) -> None:
        self.native().reach("granted")
        self.check(self.prover("tiny", setting="0"))

    def test_under_bellpersons_own_flock_beside_a_native_claimant(self) -> None:
        for priority in ([], ["--priority"]):
            pause = "GPU lock acquired"
            prover = self.prover("tiny", "--unset", f"--pause={pause}", *priority).reach(pause)
            native = self.native()
            wait_until(lambda: self.claims("waiting") or self.claims("held"))
            native.go_on()
            prover.go_on()
            self.check(prover)
            self.finish(native)

    def test_behind_an_old_prover(self) -> None:
        with open(self.folder / "bellman.gpu.lock", "w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            prover = self.prover("tiny")
            self.await_waiters(1)
            self.assertEqual(prover.count("made a transform"), 0)
        self.check(prover)

    def test_among_threads_with_one_worker(self) -> None:
        for flag, setting in (("--threads", None), ("--threads", "1"), ("--unset", None)):
            one = {"EC_GPU_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
            self.check(self.prover("tiny", "--threads", flag, setting=setting, **one), proofs=8)

    def test_under_the_wrapper(self) -> None:
        prover = (BUILD / "tests/rust-helper", "prove", "tiny", BUILD / "tests/rust-tiny.params")
        self.check(self.start("bin/gpuschedctl", "run", "--", *prover))

    def test_a_thread_that_holds_a_card_proves_on_the_cpu_and_says_why(self) -> None:
        prover = self.prover("tiny", "--holding").reach("accepted")
        self.assertTrue(prover.count("would wait for ever"))

    def test_a_priority_proof_that_the_policy_refuses(self) -> None:
        if os.geteuid() or shutil.which("setpriv") is None:
            self.skipTest("only root can prove as another user, with setpriv")
        for name in ("tests/rust-helper", "tests/rust-tiny.params", *LIBRARIES):
            shutil.copy(BUILD / name, self.folder)
        (self.folder / "rules").write_text("permit urgent root\n")
        self.finish(self.start("bin/gpuschedctl", "scan", "--config", self.folder / "rules"))
        self.folder.chmod(0o1777)
        self.socket.chmod(0o666)
        nobody = ("--reuid=65534", "--regid=65534", "--clear-groups")
        prove = (self.folder / "rust-helper", "prove", "tiny", self.folder / "rust-tiny.params")
        prover = self.start(
            str(shutil.which("setpriv")),
            *nobody,
            *prove,
            "--priority",
            LD_LIBRARY_PATH=str(self.folder),
        )
        self.check(prover)
        self.assertTrue(prover.count("queueing as an ordinary proof"))


class Environment(Host):
    def test_children_never_inherit_no_lock(self) -> None:
        for setting in (None, "many"):
            prover = self.prover("tiny", setting=setting).reach("accepted")
            self.assertGreater(int(prover.lines[0].split()[1]), 64)
            self.assertEqual(prover.count("is not a number"), 1 if setting else 0)

    def test_no_gpu_takes_no_claim(self) -> None:
        self.native().reach("granted")
        prover = self.prover("tiny", BELLMAN_NO_GPU="1").reach("accepted")
        self.assertEqual(prover.count(" holds "), 0)

    def test_the_cpus_share_is_added(self) -> None:
        self.check(self.prover("tiny", BELLMAN_CPU_UTILIZATION="0.5"))


if __name__ == "__main__":
    tap.main()
