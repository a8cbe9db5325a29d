#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The command on a host with CUDA cards, which the simulated driver provides."""

import json

import tap
from command import CommandTest, lines, needs_simulator, ntt_text, simulated_cards, stop
from reference import BN254, BN_G1

NTT = ["ntt", "--curve", "bn254", "values"]
RESULT = ntt_text(BN254.ntt(range(8)))


@needs_simulator
class SimulatedCards(CommandTest):
    broker_options = ()
    extra_environment = simulated_cards(2)

    def setUp(self):
        self.save("values", lines(range(8)))

    def test_a_gpu_is_used_without_a_word(self):
        self.assertEqual(self.expect(RESULT, *NTT), "")

    def test_an_msm_on_two_cards(self):
        points, scalars = BN_G1.points(3), [BN254.r - 1, 2**200, 3]
        expected, options = BN_G1.encode(BN_G1.msm(points, scalars)), ["--gpus", 2, *BN_G1.options]
        self.expect_msm(
            expected, ["--backend", "cuda", *options], map(BN_G1.encode, points), scalars
        )

    def test_the_option_overrides_no_gpu(self):
        self.expect(RESULT, *NTT, "--backend", "cuda", variables={"BELLMAN_NO_GPU": "1"})

    def test_the_cpu_back_end_waits_for_no_gpu(self):
        holder = self.spawn("gpuschedctl", "run", "--gpus", "all", "--", "sh", "-c", "echo; cat")
        self.addCleanup(stop, holder)
        holder.stdout.readline()
        self.expect_refusal("busy", *NTT, "-n")
        self.expect(RESULT, *NTT, "-n", "--backend", "cpu")

    def test_a_driver_error_is_reported(self):
        variables = {"CUDASIM_FAIL_FUNCTION": "cuLaunchKernel"}
        self.expect_refusal("CUDA_ERROR", *NTT, "--backend", "cuda", variables=variables)

    def test_bench_times_each_placement(self):
        options = ["--curve", "bn254", "--group", "g1", "--sizes", 5, "--repeat", 1]
        report = json.loads(self.gpusched("bench", "--json", *options).stdout)
        self.assertEqual(report["backend"], "cuda")
        placements = [row["inputs"] for row in report["results"]]
        self.assertEqual(placements, ["host", "resident", "device", "host", "device"])


tap.main()
