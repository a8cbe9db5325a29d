#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What callers and commands see of `run`: statuses, environment, signals, terminal."""

import json
import os
import pty
import signal
import sys
from pathlib import Path

import tap
from host import BUILD, CTL, PATIENCE, HostCase, read_line, tell, until


class Statuses(HostCase):
    def test_exits_as_the_command_does(self) -> None:
        for status in (0, 1, 42, 255):
            self.ctl("run", "--", "sh", "-c", f"exit {status}", expect=status)
        self.ctl("run", "sh", "-c", "kill -USR1 $$", expect=-signal.SIGUSR1)
        self.assertEqual(self.status()["claims"], [])

    def test_a_command_that_cannot_run_gives_126_or_127(self) -> None:
        self.assertIn("no-such", self.ctl("run", "--", "no-such", expect=127).stderr)
        self.assertIn("denied", self.ctl("run", "--", self.folder, expect=126).stderr)

    def test_a_bad_request_gives_125_and_runs_nothing(self) -> None:
        for *options, cause in (
            ("--gpus", "0", "'0'"),
            ("--gpus", "-1", "'-1'"),
            ("--gpus", "2x", "'2x'"),
            ("--gpus", "99999999999999999999", "1 to 64"),
            ("--gpus", "3", "3"),
            ("-n", "--gpus", "3", "3"),
            ("--gpu", "7", "7"),
            ("--gpu", "GPU-nope", "GPU-nope"),
            ("--group", "nowhere", "nowhere"),
            ("--memory", "17G", "memory"),
            ("--memory", "1X", "not a size"),
            ("--memory", "0", "not a size"),
            ("--priority", "now", "background, normal"),
            ("--name", "n" * 64, "63"),
            ("--on-yield", "SIGNOPE", "not a signal"),
            ("--lease", "0", "longer"),
            ("-w", "nan", "not a time"),
            ("-w", "-1", "not a time"),
            ("-E", "256", "0 to 255"),
            ("--frobnicate", "--frobnicate"),
            ("-x", "-x"),
        ):
            with self.subTest(options):
                result = self.ctl("run", *options, "--", "echo", "ran", expect=125)
                self.assertEqual(result.stdout, "")
                self.assertIn(cause, result.stderr)
        self.assertIn("no command", self.ctl("run", "--", expect=125).stderr)

    def test_a_missing_broker_is_an_error_and_no_reason_to_start_one(self) -> None:
        missing = str(self.folder / "missing")
        result = self.ctl("run", "echo", "ran", expect=125, GPUSCHED_SOCKET=missing)
        self.assertEqual(result.stdout, "")
        self.assertIn(missing, result.stderr)

    def test_gives_up_as_flock_does(self) -> None:
        self.hold("--gpus", "all")
        for *options, status in (("-n", 1), ("-w0", 1), ("-w", ".1", 1), ("-nE9", 9), ("-nE0", 0)):
            assert isinstance(status, int)
            self.assertEqual(self.ctl("run", *options, "echo", "ran", expect=status).stdout, "")
        self.assertEqual(len(self.status()["claims"]), 1)

    def test_keeps_the_status_for_a_caller_that_ignores_children(self) -> None:
        self.call("env", "--ignore-signal=CHLD", CTL, "run", "sh", "-c", "exit 7", expect=7)


class Environment(HostCase):
    def cards_of(self, *options: str, **extra: str) -> list[str]:
        script = "echo $GPUSCHED_GPUS $CUDA_VISIBLE_DEVICES"
        return self.ctl("run", *options, "sh", "-c", script, expect=0, **extra).stdout.split()

    def test_names_the_cards(self) -> None:
        first, second = (card["uuid"] for card in self.status()["gpus"])
        self.assertEqual(self.cards_of(), ["0", first])
        self.assertEqual(self.cards_of("--gpus", "all"), ["0,1", f"{first},{second}"])
        self.assertEqual(self.cards_of("--gpu", "1", "--gpu", second.upper()), ["1", second])
        self.assertEqual(self.cards_of("--gpu", "1", "--gpu", "0")[0], "0,1")
        self.assertEqual(self.cards_of(CUDA_VISIBLE_DEVICES=second), ["1", second])

    def test_passes_input_and_arguments_and_no_descriptor_of_its_own(self) -> None:
        script = 'cat; echo "$1"; ls /proc/$$/fd'
        result = self.call(CTL, "run", "sh", "-c", script, "sh", "--gpus $(x)", text="in\n")
        self.assertEqual(result.stdout, "in\n--gpus $(x)\n0\n1\n2\n")

    def test_closed_streams_stay_closed(self) -> None:
        self.call("sh", "-c", "gpuschedctl run test ! -e /proc/self/fd/2 <&- >&- 2>&-")

    def test_lock_files_in_the_private_tmpdir_meet_nobody_and_go_away(self) -> None:
        script = 'echo "$TMPDIR"; flock -n "$TMPDIR/bellman.gpu.lock" true'
        private = Path(self.ctl("run", "sh", "-c", script).stdout.strip())
        self.assertEqual(private.parent, self.tmpdir)
        self.assertEqual(list(self.tmpdir.glob("gpusched-*")), [])

    def test_other_files_in_the_private_tmpdir_are_kept(self) -> None:
        result = self.ctl("run", "sh", "-c", 'echo proof >"$TMPDIR/out"; echo "$TMPDIR"')
        self.assertEqual(Path(result.stdout.strip(), "out").read_text(), "proof\n")
        self.assertIn(result.stdout.strip(), result.stderr)

    def test_a_tmpdir_too_long_for_a_socket_works(self) -> None:
        long = self.tmpdir / ("long name " * 15)
        long.mkdir()
        self.ctl("run", CTL, "run", "true", TMPDIR=str(long))

    def test_claims_inside_get_only_its_cards_and_budget(self) -> None:
        outer = ("run", "--gpu", "1", "--memory", "2.5G", "--", CTL)
        cards = json.loads(self.ctl(*outer, "status", "--json").stdout)["gpus"]
        self.assertEqual([(card["id"], card["memory"]) for card in cards], [(1, 5 << 29)])
        self.assertEqual(self.ctl(*outer, "run", "printenv", "GPUSCHED_GPUS").stdout, "1\n")
        self.ctl(*outer, "run", "--memory", "3G", "true", expect=125)

    def test_claims_inside_get_a_card_that_has_no_uuid(self) -> None:
        self.call(BUILD / "tests/ctl-add-card", "model")
        inner = (CTL, "run", "printenv", "GPUSCHED_GPUS")
        self.assertEqual(self.ctl("run", "--gpu", self.cards, *inner).stdout, f"{self.cards}\n")

    def test_claims_inside_queue_among_themselves(self) -> None:
        inner = 'gpuschedctl run sh -c \'mkdir "$0" && sleep .1 && rmdir "$0" && echo alone\' $0 &'
        result = self.ctl("run", "sh", "-c", f"{inner * 3} wait", self.folder / "token")
        self.assertEqual(result.stdout, "alone\n" * 3)


class Signals(HostCase):
    def test_signals_reach_the_command(self) -> None:
        for name in ("HUP", "INT", "QUIT", "TERM", "USR1"):
            script = f"trap 'exit 33' {name}; echo; while sleep .05; do :; done"
            wrapper = self.start("env", "--default-signal", CTL, "run", "sh", "-c", script)
            read_line(wrapper)
            wrapper.send_signal(signal.Signals[f"SIG{name}"])
            self.assertEqual(wrapper.wait(PATIENCE), 33, name)

    def test_a_signal_that_the_caller_ignores_stays_ignored(self) -> None:
        wrapper = self.start("nohup", CTL, "run", "sh", "-c", "echo; read _; exit 5")
        read_line(wrapper)
        wrapper.send_signal(signal.SIGHUP)
        tell(wrapper)
        self.assertEqual(wrapper.wait(PATIENCE), 5)

    def test_a_waiter_that_is_ended_leaves_the_queue(self) -> None:
        self.hold("--gpus", "all")
        for number in (signal.SIGTERM, signal.SIGKILL):
            waiter = self.queue("waiter")
            waiter.send_signal(number)
            self.assertEqual(waiter.wait(PATIENCE), -number)
            until(lambda: len(self.status()["claims"]) == 1)
            self.assertEqual(read_line(waiter), "")

    def test_the_command_has_the_terminal_and_one_interrupt_counts_once(self) -> None:
        program = (
            "import signal as s; s.pthread_sigmask(s.SIG_BLOCK, {2}); print('got', input());"
            "s.sigwait({2}); raise SystemExit(9 if s.sigtimedwait({2}, .3) else 8)"
        )
        pid, terminal = pty.fork()
        if not pid:
            os.execve(CTL, [CTL, "run", sys.executable, "-c", program], self.env)
        os.write(terminal, b"typed\n")
        seen = b""
        while b"got typed" not in seen:
            seen += os.read(terminal, 100)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 8)
        os.close(terminal)


tap.main()
