#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""gpusched msm, ntt and convert give what Python's integers give."""

import itertools
import os
import random
import unittest

import tap
from command import CommandTest, lines, ntt_text
from reference import BLS_G1, CURVES, GROUPS


def random_scalars(curve, count):
    source = random.Random(count)
    return [source.randrange(curve.r) for _ in range(count)]


def sum_of_multiples(group, scalars):
    """The MSM with group.points(), whose logarithms are 1, 2, 3 and so on."""
    logarithm = sum(i * scalar for i, scalar in enumerate(scalars, 1)) % group.curve.r
    return group.multiply(group.points(1)[0], logarithm)


class OnCpu(CommandTest):
    def test_msm_with_edge_cases_in_both_encodings(self):
        for group in GROUPS:
            p, q, s = group.points(3)
            self.assertIsNone(group.multiply(p, group.curve.r))
            a, b, c = random_scalars(group.curve, 3)
            points = [p, None, q, q, group.negate(q), s, s, group.negate(p)]
            scalars = [a, b, c, 1, c, 0, group.curve.r - 1, b]
            expected = group.encode(group.msm(points, scalars))
            for compressed in (True, False):
                with self.subTest(group=group.options, compressed=compressed):
                    encoded = [group.encode(point, compressed) for point in points]
                    self.expect_msm(expected, group.options, encoded, scalars)

    def test_msm_of_nothing_is_infinity(self):
        for group in GROUPS:
            self.expect_msm(group.encode(None), group.options, [], [])

    def test_raw_msm_in_both_forms_and_with_a_stride(self):
        for group in GROUPS:
            scalars = random_scalars(group.curve, 131)
            raw_points = [group.raw(point) for point in group.points(131)]
            expected = sum_of_multiples(group, scalars)
            self.save("packed", b"".join(raw_points))
            self.save("padded", b"".join(point + b"\xee" * 8 for point in raw_points))
            self.save("canonical", group.curve.raw_scalars(scalars, montgomery=False))
            self.save("montgomery", group.curve.raw_scalars(scalars, montgomery=True))
            command = ["msm", *group.options, "--raw"]
            self.expect(group.encode(expected) + "\n", *command, "--check", "packed", "canonical")
            command += ["--stride", len(raw_points[0]) + 8, "--montgomery", "--raw-output"]
            self.expect(group.raw(expected), *command, "padded", "montgomery")

    def test_ntt_in_each_direction(self):
        flag_sets = ([], ["--inverse"], ["--coset"], ["--inverse", "--coset"])
        for curve, count, flags in itertools.product(CURVES, (1, 2, 128), flag_sets):
            with self.subTest(curve=curve.name, count=count, flags=flags):
                values = [curve.r - 1, 0, *random_scalars(curve, count)][:count]
                expected = curve.ntt(values, "--inverse" in flags, "--coset" in flags)
                file = self.save("values", lines(values))
                self.expect(ntt_text(expected), "ntt", "--curve", curve.name, *flags, file)

    def test_raw_ntt_is_in_montgomery_form_and_leaves_its_input(self):
        for curve in CURVES:
            values = random_scalars(curve, 16)
            expected = curve.ntt(values)
            raw_in, raw_out = (curve.raw_scalars(v, montgomery=True) for v in (values, expected))
            command = ["ntt", "--curve", curve.name]
            self.expect(ntt_text(expected), *command, "--raw", self.save("raw", raw_in))
            self.expect(raw_out, *command, "--raw", "--raw-output", "raw")
            self.expect(raw_out, *command, "--raw-output", self.save("text", lines(values)))


@unittest.skipUnless(os.path.exists("/dev/nvidiactl"), "needs an NVIDIA GPU")
class OnGpu(OnCpu):
    broker_options = ()
    extra_options = ("--backend", "cuda")


class Elsewhere(CommandTest):
    def test_every_count_of_cards_gives_the_same_sum(self):
        for terms, cards in itertools.product((2, 29), (1, 2, 3)):
            scalars = random_scalars(BLS_G1.curve, terms)
            expected = BLS_G1.encode(sum_of_multiples(BLS_G1, scalars))
            points = map(BLS_G1.encode, BLS_G1.points(terms))
            self.expect_msm(expected, [*BLS_G1.options, "--gpus", cards], points, scalars)

    def test_convert_goes_both_ways(self):
        for group in GROUPS:
            points, scalars = [None, *group.points(3)], random_scalars(group.curve, 4)
            forms = [
                (["points"], lines(map(group.encode, points)), b"".join(map(group.raw, points))),
                (["scalars"], ntt_text(scalars), group.curve.raw_scalars(scalars, False)),
                (
                    ["scalars", "--montgomery"],
                    ntt_text(scalars),
                    group.curve.raw_scalars(scalars, True),
                ),
            ]
            for kind, text, raw in forms:
                self.expect(raw, "convert", *group.options, *kind, self.save("text", text))
                self.expect(text, "convert", *group.options, "--raw", *kind, self.save("raw", raw))


tap.main()
