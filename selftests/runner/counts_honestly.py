#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The runner and the TAP helpers must never turn a failure into a pass."""

import os
import select
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap


class Runner(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def expect(self, totals, body, *options, interpreter="sh"):
        program = self.folder / "program"
        program.write_text(f"#!/usr/bin/env {interpreter}\n{body}\n")
        program.chmod(0o755)
        command = ["selftests/run", "--logs", self.folder, *options, program]
        run = subprocess.run(command, capture_output=True, text=True)
        last_line = "{} passed, {} failed, {} skipped".format(*totals)
        self.assertEqual(run.stdout.splitlines()[-1], last_line, run.stdout)
        self.assertEqual(run.returncode, 1 if totals[1] else 0)
        return run.stdout

    def test_counts_each_outcome_and_shows_reasons(self):
        body = r"printf '1..3\nok 1 a\nnot ok 2 b\nok 3 # SKIP no card\n'; exit 1"
        self.assertIn("skipped: no card", self.expect((1, 1, 1), body))

    def test_a_bad_ending_fails(self):
        for ending in ("exit 1", "exit 4", "kill -SEGV $$", "echo ok 2", "echo 'Bail out!'"):
            with self.subTest(ending):
                passed = 2 if ending == "echo ok 2" else 1
                self.expect((passed, 1, 0), f"echo 1..1; echo ok 1; {ending}")

    def test_a_short_or_missing_plan_fails(self):
        self.expect((1, 1, 0), "echo 1..2; echo ok 1")
        self.expect((0, 1, 0), "true")
        self.expect((0, 1, 0), "echo 1..0")

    def test_a_required_program_may_not_skip(self):
        body = "echo '1..0 # SKIP no emulator'; exit 4"
        self.expect((0, 0, 1), body)
        self.expect((0, 1, 0), body, "--require", "program")

    def test_only_a_missing_helper_is_excused_and_only_on_request(self):
        self.expect((0, 1, 0), 'exec "$BUILD/tests/absent"')
        self.expect((0, 0, 1), 'exec "$BUILD/tests/absent"', "--skip-absent", "offline")
        self.expect((0, 1, 0), "echo 1..1; echo not ok; exit 1", "--skip-absent", "offline")

    def test_the_time_limit_ends_a_program(self):
        self.assertIn("still running", self.expect((0, 1, 0), "sleep 600", "--timeout", "0.2"))

    def test_no_process_outlives_its_program(self):
        self.expect((1, 0, 0), f"sleep 600 & echo $! >{self.folder}/pid; echo 1..1; echo ok")
        try:
            pidfd = os.pidfd_open(int((self.folder / "pid").read_text()))
        except ProcessLookupError:
            return
        self.addCleanup(os.close, pidfd)
        self.assertTrue(select.select([pidfd], [], [], 60)[0])

    def test_any_step_fails_a_shell_check(self):
        body = """set -e; . selftests/lib/tap.sh
            steps() { tap_same 1 2; echo ok; }
            tap_check a steps; tap_check b true; tap_skip c why; tap_done"""
        self.expect((1, 1, 1), body)

    def test_python_subtests_and_fixtures_can_fail(self):
        body = """import tap, unittest
class A(unittest.TestCase):
    def test_pass(self): pass
    def test_skip(self): self.skipTest("why")
    def test_subtest(self):
        with self.subTest(): self.fail()
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_never_runs(self): pass
tap.main()"""
        self.expect((1, 2, 1), body, interpreter="python3")


tap.main()
