#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""--gpus N gives the reference's bytes, and long steps show on a terminal."""

import os
import pty

import tap
from command import CommandTest, lines, needs_simulator, ntt_text, simulated_cards, stop
from reference import BLS12_381, BLS_G1, BN254, BN_G1


class VirtualCards(CommandTest):
    broker_options = ("--virtual-gpus", "8")

    def test_an_msm_on_any_count_of_cards(self):
        points, scalars = BLS_G1.points(5), [BLS12_381.r - 1, 2**200, 3, 0, 12345]
        expected = BLS_G1.encode(BLS_G1.msm(points, scalars))
        for cards in range(1, 9):
            with self.subTest(cards=cards):
                options = ["--gpus", cards, *BLS_G1.options]
                self.expect_msm(expected, options, map(BLS_G1.encode, points), scalars)

    def test_an_ntt_on_any_count_of_cards(self):
        for count, flags in ((1, []), (4, ["--coset"]), (64, ["--inverse", "--coset"])):
            values = [pow(3, 100 + i, BN254.r) for i in range(count)]
            expected = ntt_text(BN254.ntt(values, "--inverse" in flags, "--coset" in flags))
            command = ["ntt", "--curve", "bn254", *flags, self.save("values", lines(values))]
            for cards in range(1, 9):
                with self.subTest(count=count, cards=cards):
                    self.expect(expected, *command, "--gpus", cards)

    def test_an_ntt_too_large_for_the_cards_goes_through_the_host(self):
        self.save("values", lines([7] + [0] * (2**15 - 1)))
        options = ["--gpus", 2, "--memory", "256K"]
        self.expect(ntt_text([7] * 2**15), "ntt", "--curve", "bn254", "values", *options)

    def test_progress_is_erased_and_stays_off_the_output(self):
        files = self.save("points", BN_G1.encode(None)), self.save("scalars", "1")
        command = ["msm", *BN_G1.options, *files]
        expected = f"{BN_G1.encode(None)}\n"
        self.assertRegex(self.expect(expected, *command, "--progress"), r"\rsumming: \d+%.*\r +\r$")
        self.assertNotIn("\r", self.expect(expected, *command))

    def test_a_long_step_shows_on_a_terminal(self):
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        command = ["setsid", "--ctty", "sh", "-c", 'exec "$@" <&1 >/dev/null', "sh"]
        reader, writer = os.pipe()
        process = self.spawn(
            *command,
            *("gpusched", "ntt", "--curve", "bn254", "-"),
            stdin=device,
            stdout=reader,
            stderr=device,
        )
        self.addCleanup(stop, process)
        os.close(device)
        os.close(reader)
        shown = b""
        while b"reading: " not in shown:
            shown += os.read(terminal, 100)
        os.write(writer, b"1\n")
        os.close(writer)
        self.assertEqual(process.wait(), 0)


@needs_simulator
class SimulatedCards(CommandTest):
    broker_options = ()
    extra_environment = simulated_cards(3)
    extra_options = ("--backend", "cuda")

    def test_an_ntt_with_and_without_peer_access(self):
        values = [pow(5, 100 + i, BLS12_381.r) for i in range(256)]
        expected = ntt_text(BLS12_381.ntt(values, coset=True))
        command = ["ntt", "--curve", "bls12-381", "--coset", self.save("values", lines(values))]
        for access in "01":
            self.expect(expected, *command, "--gpus", 3, variables={"CUDASIM_PEER_ACCESS": access})


tap.main()
