#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""gpusched bench and the demo print timings, and only of results that are right."""

import json

import tap
from command import BUILD, CommandTest


class Measures(CommandTest):
    def test_json_has_a_row_for_each_kind_of_work(self):
        report = json.loads(self.gpusched("bench", "--json", "--sizes", "0,5-6").stdout)
        self.assertEqual(report["backend"], "cpu")
        rows = [(r["work"], r.get("group"), r["curve"], r["log_size"]) for r in report["results"]]
        expected = [
            (*work, curve, size)
            for work in (("msm", "g1"), ("msm", "g2"), ("ntt", None))
            for curve in ("bls12-381", "bn254")
            for size in (0, 5, 6)
        ]
        self.assertEqual(rows, expected)
        self.assertTrue(all(row["milliseconds"] > 0 for row in report["results"]))

    def test_options_narrow_the_table(self):
        options = ["--only", "msm", "--curve", "bn254", "--group", "g2", "--sizes", 4]
        table = self.gpusched("bench", *options).stdout.decode()
        self.assertRegex(table, r"MILLIONS/S\nmsm g2 +bn254 +2\^4 +host +[\d.]+ +[\d.]+\n$")

    def test_a_wrong_result_is_no_timing(self):
        variables = {"LD_PRELOAD": str(BUILD / "tests/libwrong-results.so")}
        for work in ("msm", "ntt"):
            self.expect_refusal("WRONG", "bench", "--only", work, "--sizes", 6, variables=variables)

    def test_the_demo_passes_a_card_from_a_killed_holder(self):
        run = self.execute(BUILD / "demo/demo")
        self.assertEqual(run.returncode, 0, run.stderr)
        story = ["A .* holds card 0", "B .* asks", "kill", "B holds card 0", "MSM.* ms", "NTT.* ms"]
        self.assertRegex(run.stdout.decode(), "(?s)" + ".*".join(story))
        self.wait_until(lambda: not self.status()["claims"])


tap.main()
