#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Ethereum's published results, through the command."""

import json
import os
import unittest
from pathlib import Path

import tap
from command import CommandTest, lines
from reference import BLS12_381, BLS_G1, BN254, BN_G1

VECTORS = Path(os.environ["VECTORS"])
KZG = VECTORS / "kzg"
BLS = ["--curve", "bls12-381"]


def cases(name):
    return json.loads((VECTORS / name).read_text())


def eip2537_point(digits):
    """Two coordinates of 64 bytes. Padding that is not zero stays, for the command to refuse."""
    x, y = (digits[start : start + 128].removeprefix("00" * 16) for start in (0, 128))
    return x + y if int(x + y, 16) else BLS_G1.encode(None)


def eip2537_terms(digits):
    terms = [digits[start : start + 320] for start in range(0, len(digits), 320)]
    scalars = [int(term[256:], 16) % BLS12_381.r for term in terms]
    return [eip2537_point(term) for term in terms], scalars


@unittest.skipUnless(os.environ["VECTORS"], "no public vectors: give VECTORS=FOLDER")
class Vectors(CommandTest):
    def test_kzg_commitment_from_the_files_as_they_are(self):
        expected = (KZG / "blob2.commitment.txt").read_text()
        self.expect(expected, "msm", *BLS, KZG / "points.txt", KZG / "blob2.scalars.txt")

    def test_kzg_commitments_from_converted_points(self):
        self.expect("", "convert", *BLS, "-o", "srs", "points", KZG / "points.txt")
        for blob in (0, 2, 5, 6):
            expected = (KZG / f"blob{blob}.commitment.txt").read_text()
            self.expect(
                expected, "msm", *BLS, "--raw-points", "srs", KZG / f"blob{blob}.scalars.txt"
            )

    def test_kzg_extension(self):
        blob = (KZG / "blob2.scalars.txt").read_text().split()
        natural = [blob[int(f"{i:012b}"[::-1], 2)] for i in range(4096)]
        inverse = self.gpusched("ntt", *BLS, "--inverse", self.save("blob", lines(natural)))
        expected = (KZG / "blob2.extension.txt").read_text()
        self.expect(expected, "ntt", *BLS, "-", feed=inverse.stdout + b"0\n" * 4096)

    def test_eip2537_sums(self):
        for case in cases("eip2537/blsG1MultiExp.json"):
            with self.subTest(case["Name"]):
                x, y = int(case["Expected"][:128], 16), int(case["Expected"][128:], 16)
                expected = BLS_G1.encode(((x, 0), (y, 0)) if x or y else None)
                self.expect_msm(expected, BLS, *eip2537_terms(case["Input"]))

    def test_eip2537_bad_points(self):
        bad = cases("eip2537/fail-blsG1MultiExp.json")
        bad_points = [case for case in bad if "length" not in case["ExpectedError"]]
        self.assertEqual(len(bad_points), 4)
        for case in bad_points:
            with self.subTest(case["Name"]):
                points, scalars = eip2537_terms(case["Input"])
                files = self.save("points", lines(points)), self.save("scalars", lines(scalars))
                self.expect_refusal(r"points: line \d", "msm", *BLS, *files)

    def test_eip196_products(self):
        for case in cases("eip196/bn256ScalarMul.json"):
            with self.subTest(case["Name"]):
                digits = case["Input"].ljust(192, "0")
                scalar = int(digits[128:192], 16) % BN254.r
                self.expect_msm(case["Expected"], BN_G1.options, [digits[:128]], [scalar])


tap.main()
