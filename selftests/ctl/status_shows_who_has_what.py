#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""status, watch, top and metrics, also with names that were chosen to break them."""

import fcntl
import json
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
import unicodedata

import tap
from host import BUILD, CTL, PATIENCE, HostCase, read_line, tell, until

AWKWARD_NAMES = [
    "\x1b[2J\x1b]0;title\x07",
    'a"},{"b\\\nc\r\td',
    "\u009b31m \u202eright to left\u2028",
    "证明" * 10,
    "%s%n $(id) `id`",
    "x" * 63,
]


def width(line: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


class Status(HostCase):
    cards = 4

    def test_shows_holders_and_why_each_claim_waits(self) -> None:
        self.hold("--name", "seal", "--gpus", "2")
        self.hold("--name", "small", "--memory", "4G")
        self.ctl("drain", "3")
        self.queue("big", "--gpus", "3", "--priority", "high")
        self.queue("late", "--memory", "1G")
        self.queue("picky", "--gpu", "3")
        text = self.ctl().stdout
        for line in (
            r"3 of 4 cards claimed, 3 waiting; broker at",
            r"  1 .* 16G +held +#1 seal$",
            r"  2 .* shared +#2 small$",
            r"  3 .* drained +-$",
            r"#1 +\d+ .* seal +normal +0,1 +\d+s$",
            r"#2 .* small +normal +2 \(4G\)",
            r"#3 .* big +high +3 +\d+s +cards busy$",
            r"#4 .* late .* behind #3$",
            r"#5 .* picky .* 1 of \{3\} .* drained$",
        ):
            self.assertRegex(text, re.compile(f"^{line}", re.MULTILINE))
        status = self.status()
        self.assertEqual(status["arbiter"], "broker")
        self.assertEqual([card["claims"] for card in status["gpus"]], [[1], [1], [2], []])
        self.assertEqual(
            [(claim["state"], claim["gpus"], claim["why"]) for claim in status["claims"]][1:],
            [
                ("held", [2], None),
                ("waiting", [], "busy"),
                ("waiting", [], "behind"),
                ("waiting", [], "drained"),
            ],
        )

    def test_names_stay_text_and_fit_80_columns(self) -> None:
        for name in AWKWARD_NAMES[:3]:
            self.hold("--name", name, "--lease", "9h", "--memory", "10.5G")
        for name in AWKWARD_NAMES[3:]:
            self.queue(name, "--gpus", "all", "--priority", "background")
        self.assertEqual([claim["name"] for claim in self.status()["claims"]], AWKWARD_NAMES)
        self.assertTrue(self.ctl("status", "--json").stdout.isascii())
        for locale in ("C.UTF-8", "C"):
            for command in (["status"], ["top", "-n1"]):
                text = self.ctl(*command, LC_ALL=locale).stdout
                self.assertIn(r"\x1b[2J", text)
                self.assertEqual("证明" in text, locale != "C")
                self.assertEqual(text.count("cards busy"), 3, text)
                for line in text.split("\n"):
                    self.assertTrue(line.isprintable(), line)
                    self.assertLessEqual(width(line), 80, line)

    def test_bytes_that_are_not_utf8_are_replaced(self) -> None:
        self.hold("--name", os.fsdecode(b"a\xff\xc0\x80\xed\xa0\x80\xe8\xaf"))
        self.assertEqual(self.status()["claims"][0]["name"], "a" + "\ufffd" * 8)
        self.assertIn(r"a\xff\xc0", self.ctl().stdout)

    def test_messages_escape_what_they_quote(self) -> None:
        self.assertIn(r"'\x1b[2J'", self.ctl("drain", "\x1b[2J", expect=1).stderr)

    def test_a_full_disk_is_an_error(self) -> None:
        result = self.call("sh", "-c", "gpuschedctl status >/dev/full", expect=1)
        self.assertIn("can't write", result.stderr)

    def test_shows_the_holders_of_all_three_lock_files(self) -> None:
        uuid = self.status()["gpus"][2]["uuid"].removeprefix("GPU-")
        for name, kind, rows in (
            ("bellman.gpu.lock", "all", 4),
            (f"bellman.gpu.lock.{uuid}", "gpu", 1),
            ("bellman.priority.lock", "priority", 1),
        ):
            with (self.tmpdir / name).open("w") as file:
                fcntl.flock(file, fcntl.LOCK_SH)
                self.assertEqual(self.status()["lock_files"], [])
                fcntl.flock(file, fcntl.LOCK_EX)
                found = [(lock["kind"], lock["pid"]) for lock in self.status()["lock_files"]]
                self.assertEqual(found, [(kind, os.getpid())])
                self.assertEqual(self.ctl().stdout.count(f"pid {os.getpid()} "), rows)

    def test_an_urgent_claim_is_no_stranger_to_the_priority_file(self) -> None:
        probe = ("flock", "-ns", self.tmpdir / "bellman.priority.lock", "true")
        with (self.tmpdir / "bellman.gpu.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.queue("urgent", "--priority", "urgent")
            until(lambda: self.call(*probe, expect=None).returncode)
            self.assertEqual([lock["kind"] for lock in self.status()["lock_files"]], ["all"])

    def test_finds_the_process_that_keeps_a_dead_ones_lock_file(self) -> None:
        script = 'exec 9>"$TMPDIR/bellman.gpu.lock"; flock 9; echo; read _'
        heir = self.start("sh", "-c", script)
        read_line(heir)
        self.assertEqual([lock["pid"] for lock in self.status()["lock_files"]], [heir.pid])

    def test_nvml_gives_real_use_and_flags_a_process_without_a_claim(self) -> None:
        _, claimed = self.hold("--gpu", "1")
        _, astray = self.hold("--gpu", "0")
        self.env |= {
            "LD_LIBRARY_PATH": str(BUILD / "tests/fake-nvml"),
            "FAKE_NVML_UUID": self.status()["gpus"][1]["uuid"],
            "FAKE_NVML_PIDS": f"{claimed} {astray}",
        }
        unknown, card, *_ = self.status()["gpus"]
        self.assertEqual((unknown["memory_used"], card["memory_used"]), (None, 3 << 30))
        self.assertEqual(
            [(user["pid"], user["memory"], user["unclaimed"]) for user in card["processes"]],
            [(claimed, 1 << 30, False), (astray, 1 << 30, True)],
        )
        text = self.ctl().stdout
        self.assertIn("3G/16G", text)
        self.assertEqual(re.findall(r"NO CLAIM: pid (\d+)", text), [str(astray)])
        self.assertIn('unclaimed_processes{gpu="1"} 1\n', self.ctl("metrics").stdout)
        self.assertIn(f"pid {astray}", self.ctl("doctor", "--json", expect=1).stdout)


class Following(HostCase):
    def start_watch(self, *options: str) -> subprocess.Popen[bytes]:
        watch = self.start("sh", "-c", 'exec gpuschedctl watch "$@" 2>&1', "sh", *options)
        self.assertIn("watching", read_line(watch))
        return watch

    def test_watch_follows_a_claim_with_its_name(self) -> None:
        for_people, for_programs = self.start_watch(), self.start_watch("--json")
        name = AWKWARD_NAMES[1]
        self.hold("--name", name, "--gpu", "1")
        event = until(
            lambda: (e := json.loads(read_line(for_programs)))["event"] == "granted" and e
        )
        line = until(lambda: "granted" in (text := read_line(for_people)) and text)
        assert isinstance(event, dict) and isinstance(line, str)
        self.assertEqual((event["claim"], event["gpus"], event["name"]), (1, [1], name))
        self.assertRegex(line, r"^\d\d:\d\d:\d\d\.\d{3} granted +#1 gpu 1 .*\\x0ac\\x0d")
        os.kill(event["pid"], signal.SIGKILL)
        event = json.loads(read_line(for_programs))
        self.assertEqual(
            (event["event"], event["why"], event["name"]), ("ended", "owner-died", name)
        )

    def test_watch_says_when_it_missed_events_and_goes_on(self) -> None:
        watch = self.start_watch("--json")
        self.broker.kill()
        self.broker.wait()
        self.start_broker()
        self.assertEqual(json.loads(read_line(watch))["event"], "missed")
        self.ctl("drain", "0")
        self.assertEqual(json.loads(read_line(watch))["event"], "card-drained")

    def test_top_draws_a_timeline_and_restores_the_terminal(self) -> None:
        self.hold()
        self.ctl("drain", "1")
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        modes = termios.tcgetattr(theirs)
        with subprocess.Popen(
            [CTL, "top", "-d.05"], env=self.env, stdin=theirs, stdout=theirs
        ) as top:
            seen = b""
            while not re.search(rb"  0 +#1===.*  1 +xxxxx", seen):
                self.assertLess(len(seen), 100_000)
                seen += os.read(ours, 4096)
            os.write(ours, b"q")
            while not seen.endswith(b"\x1b[?1049l"):
                seen += os.read(ours, 4096)
        self.assertEqual((top.returncode, termios.tcgetattr(theirs)), (0, modes))
        os.close(ours)
        os.close(theirs)

    def test_metrics_count_what_happened(self) -> None:
        self.ctl("run", "true")
        self.ctl("run", "sh", "-c", "kill -KILL $$", expect=-signal.SIGKILL)
        evicted, _ = self.hold("--name", "evicted", script="trap exit TERM; echo $$; read _")
        self.ctl("evict", self.claim("evicted", "held")["id"])
        evicted.wait(PATIENCE)
        holder, _ = self.hold("--gpus", "all")
        self.queue("waiter", "--priority", "high")
        self.ctl("metrics", "--output", self.folder / "out.prom")
        lines = (self.folder / "out.prom").read_text().splitlines()
        values = dict(line.removeprefix("gpusched_").rsplit(" ", 1) for line in lines)
        for name, value in {
            "grants_total": "4",
            "deaths_total": "1",
            "evictions_total": "1",
            "yields_total": "0",
            "wait_seconds_count": "4",
            'wait_seconds_bucket{le="+Inf"}': "4",
            'queue_length{priority="high"}': "1",
            'queue_length{priority="normal"}': "0",
            'gpu_memory_bytes{gpu="1"}': str(16 << 30),
        }.items():
            self.assertEqual(values[name], value, name)
        self.assertGreater(float(values['gpu_busy_seconds_total{gpu="0"}']), 0)
        tell(holder)

    def test_promtool_accepts_the_metrics(self) -> None:
        cached = os.path.join(os.environ.get("CACHE", ""), "promtool")
        promtool = shutil.which("promtool") or shutil.which("promtool", path=cached)
        if not promtool:
            self.skipTest("promtool is not installed: run make setup-test")
        self.hold("--name", AWKWARD_NAMES[1])
        self.call(BUILD / "tests/ctl-add-card", os.fsdecode(b'a"b\\c\nd\xff\x1b'))
        text = self.ctl("metrics").stdout
        self.assertIn(r'name="a\"b\\c\nd' + '\ufffd\ufffd"', text)
        self.call(promtool, "check", "metrics", text=text)


tap.main()
