#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""bench-peers, over a scripted measuring program: its sums, and what it does with failures."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import tap

# We take 1 ms. The peer takes 2 ms at 2^20, and doubles with each further size.
MEASURE = f"""#!{sys.executable} -u
import os, signal, sys
if sys.argv[1] == "card":
    sys.exit(print("name <Card> & Co\\nuuid GPU-0\\nvirtual 0\\nthreads 4"))
for row in sys.argv[1:]:
    *_, log, _, _, peer = row.split("/")
    fault = os.environ["FAULT"] if "bn254/g1/device/uniform/22" in row else ""
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    print("ours 9 1 0.5\\nmemory 1000\\ncheck", int(fault != "wrong"), "ours")
    if fault == "peer hangs":
        signal.pause()
    if peer != "none":
        print("peer", 2 ** (int(log) // 2 - 9), "\\ncheck 1 peer")
    print("done")
"""


class Benchmark(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        program = self.folder / "bench/measure"
        program.parent.mkdir()
        program.write_text(MEASURE)
        program.chmod(0o755)

    def bench(self, *flags: str, fault: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["tools/bench-peers/run", "--output", self.folder, *flags],
            env=os.environ | {"BUILD": str(self.folder), "FAULT": fault},
            capture_output=True,
            encoding="utf-8",
        )

    def row(self, *words: str | int) -> Any:
        rows = json.loads((self.folder / "peers.json").read_text())["rows"]
        keys = ("curve", "group", "placement", "variant", "log_size")
        (found,) = (row for row in rows if tuple(row[key] for key in keys) == words)
        return found

    def test_goals_are_judged_by_geometric_means_of_medians(self) -> None:
        run = self.bench()
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertIn("| 2^20 to 2^26 | mean ≥ 2 | 5.66 met | 5.66 met |", run.stdout)
        self.assertIn("| 2^10 to 2^18 | mean ≥ 4 | 0.25 MISSED | 0.25 MISSED |", run.stdout)
        self.assertIn("| 2^12 | mean ≥ 50 | 125.00 met | 125.00 met |", run.stdout)

    def test_the_chart_is_drawn_again_from_the_json(self) -> None:
        first = self.bench()
        (self.folder / "peers.svg").unlink()
        self.assertEqual(self.bench("--redraw", f"{self.folder}/peers.json").stdout, first.stdout)
        texts = list(ElementTree.parse(self.folder / "peers.svg").getroot().itertext())
        self.assertIn("5.66×", texts)
        self.assertIn("<Card> & Co; 4 host threads.", texts)

    def test_floors_match_those_worked_out_for_the_h100(self) -> None:
        self.bench()
        for log, expected in ((20, 3.9), (22, 14), (24, 51), (26, 188)):
            floors = self.row("bls12-381", "g1", "device", "uniform", log)["floors_ms"]
            self.assertAlmostEqual(
                (floors["accumulate"] + floors["reduce"]) / expected, 1, delta=0.03
            )
        floors = self.row("bn254", "fr", "device", "natural", 27)["floors_ms"]
        self.assertEqual(round(floors["transform"]), 30)

    def test_a_wrong_result_has_no_time_and_fails_the_run(self) -> None:
        run = self.bench(fault="wrong")
        self.assertEqual(run.returncode, 1)
        self.assertIsNone(self.row("bn254", "g1", "device", "uniform", 22)["speedup"])
        self.assertIn("our result is WRONG", run.stdout)
        self.assertIn("met on 3 of 4 rows", run.stdout)

    def test_a_crash_loses_only_the_rest_of_its_column(self) -> None:
        self.assertEqual(self.bench(fault="crash").returncode, 1)
        self.assertIn("not run", self.row("bn254", "g1", "device", "uniform", 24)["error"])
        self.assertEqual(self.row("bn254", "g1", "device", "witness", 24)["speedup"], 8)

    def test_we_go_on_alone_after_the_peer_hangs(self) -> None:
        run = self.bench("--rows", "bn254,g1,device,uniform", "--patience", "9", fault="peer hangs")
        self.assertIn("out of time", run.stdout)
        self.assertIn("| 2^24 | 1.00 |", run.stdout)

    def test_bad_choices_are_refused_by_name(self) -> None:
        for flag, value in (("--rows", "g3"), ("--sizes", "29"), ("--sizes", "20-16")):
            run = self.bench(flag, value)
            self.assertNotEqual(run.returncode, 0)
            self.assertIn(value, run.stderr)


if __name__ == "__main__":
    tap.main()
