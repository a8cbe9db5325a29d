#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What gpusched claims, when it waits, and when it gives way."""

import tap
from command import DEADLINE_SECONDS, CommandTest, lines, ntt_text, stop

NTT = ["ntt", "--curve", "bn254", "one"]
RESULT = ntt_text([1])
ENDLESS = ["gpusched", "bench", "--only", "msm", "--sizes", "12-14", "--repeat", 1000]


class Claims(CommandTest):
    def setUp(self):
        self.save("one", "1")
        self.wait_until(lambda: not self.status()["claims"])

    def start(self, state, *command, **options):
        """Return the process and its claim, once that is in the state."""
        process = self.spawn(*command, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

        def find():
            self.assertIsNone(process.poll())
            claims = self.status()["claims"]
            return [c for c in claims if c["pid"] == process.pid and c["state"] == state]

        return process, self.wait_until(find)[0]

    def hold(self, *options):
        return self.start("held", *ENDLESS, "--threads", 1, *options)[0]

    def test_it_waits_for_a_holder_and_runs_when_that_is_killed(self):
        holder = self.hold()
        waiter, claim = self.start("waiting", "gpusched", *NTT)
        self.assertEqual(claim["name"], "gpusched ntt")
        self.assertIn(b"waits", waiter.stderr.readline())
        stop(holder)
        self.assertEqual(waiter.communicate(timeout=DEADLINE_SECONDS)[0].decode(), RESULT)

    def test_it_never_runs_unclaimed(self):
        self.hold()
        for options in (["-n"], ["-w", "0.05"], ["-n", "--backend", "cpu"]):
            self.expect_refusal("gpusched: ", *NTT, *options)

    def test_counts_of_cards(self):
        for setting, options, count in (
            (None, [], 3),
            ("2", [], 2),
            ("9", [], 3),
            ("2", ["--gpus", 1], 1),
            ("1", ["--gpus", "all"], 3),
            ("1", ["--gpu", 2, "--gpu", 0, "--gpu", 2], 2),
        ):
            with self.subTest(setting=setting, options=options):
                variables = setting and {"BELLPERSON_GPUS_PER_LOCK": setting}
                process, claim = self.start("held", *ENDLESS, *options, variables=variables)
                stop(process)
                self.assertEqual(len(claim["gpus"]), count)

    def test_a_count_that_is_no_number_gives_a_warning(self):
        messages = self.expect(RESULT, *NTT, variables={"BELLPERSON_GPUS_PER_LOCK": "two"})
        self.assertRegex(messages, "warning: .*BELLPERSON_GPUS_PER_LOCK")

    def test_no_lock_and_no_gpu_pass_a_holder(self):
        self.hold()
        self.expect(RESULT, *NTT, "-n", variables={"BELLPERSON_GPUS_PER_LOCK": "0"})
        messages = self.expect(RESULT, *NTT, "-n", variables={"BELLMAN_NO_GPU": "1"})
        self.assertRegex(messages, "CPU: BELLMAN_NO_GPU")
        self.expect_refusal("gpusched: ", *NTT, "-n", variables={"BELLMAN_NO_GPU": "0"})

    def test_shares_fit_beside_each_other(self):
        self.hold("--memory", "10G")
        self.expect(RESULT, *NTT, "-n", "--memory", "6G")
        self.expect_refusal("gpusched: ", *NTT, "-n", "--memory", "7G")

    def test_what_can_never_be_met_is_refused(self):
        self.expect_refusal("card", *NTT, "--gpus", 4)
        self.expect_refusal("no card .*'7'", *NTT, "--gpu", 7)

    def test_falling_back_is_said_and_can_be_forbidden(self):
        self.assertIn("CPU", self.expect(RESULT, *NTT))
        self.assertIn("CPU", self.expect(RESULT, *NTT, variables={"CUDA_VISIBLE_DEVICES": ""}))
        self.assertEqual(self.expect(RESULT, *NTT, "--backend", "cpu"), "")
        self.expect_refusal("no CUDA GPU", *NTT, "--backend", "cuda")

    def test_it_yields_and_goes_on(self):
        holder = self.hold("--priority", "background")
        self.expect(RESULT, *NTT, "--priority", "urgent")
        self.wait_until(lambda: [c["state"] for c in self.status()["claims"]] == ["held"])
        self.assertIsNone(holder.poll())

    def test_a_slow_reader_keeps_no_card(self):
        file = self.save("many", lines(range(8192)))
        process = self.spawn("gpusched", "ntt", "--curve", "bn254", file)
        self.addCleanup(stop, process)
        self.assertEqual(process.stdout.readline().decode(), ntt_text([8191 * 4096]))
        self.expect(RESULT, *NTT)
        self.assertIsNone(process.poll())


tap.main()
