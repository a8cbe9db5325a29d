#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""snarkjs accepts what `gpusched prove` makes of snarkjs's own keys and witnesses."""

import json
import os
import random
import signal
import subprocess
import unittest
from pathlib import Path

import tap
from proving import BUILD, KEYS, MODULES, ProofTest, join, split, stop

SIMULATOR = BUILD / "tests/cudasim"
HAS_SIMULATOR = os.environ.get("NVCC") and (SIMULATOR / "libcuda.so.1").exists()
OUTPUTS = ["proof.json", "public.json"]
# From the test vectors of Poseidon's authors.
POSEIDON_OF_1_AND_2 = 0x115CC0F5E7D690413DF64C6B9662E9CF2A3617F2743245519E19607A4417189A
verifiers: list[subprocess.Popen[str]] = []


def verifies(stem: str, public: object, proof: object) -> bool:
    if not verifiers:
        command = ["node", str(Path(__file__).with_name("verify.cjs")), str(MODULES)]
        pipe = subprocess.PIPE
        verifiers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
        unittest.addModuleCleanup(stop, verifiers[0])
    key = json.loads((KEYS / f"{stem}.vk.json").read_text())
    print(json.dumps([key, public, proof]), file=verifiers[0].stdin, flush=True)
    assert verifiers[0].stdout
    return bool(json.loads(verifiers[0].stdout.readline()))


class Proofs:
    """Wrapped, so that only the subclasses run."""

    class OnAnyDevice(ProofTest):
        def load(self, name):
            return json.loads((self.folder / name).read_text())

        def expect_accepted(self, stem, index=0, outputs=OUTPUTS):
            proof, public = map(self.load, outputs)
            self.assertEqual(public, json.loads((KEYS / f"{stem}.{index}.json").read_text()))
            self.assertTrue(verifies(stem, public, proof))
            return proof, public

        def prove(self, stem):
            self.expect("", "prove", KEYS / f"{stem}.zkey", KEYS / f"{stem}.0.wtns", *OUTPUTS)
            return self.expect_accepted(stem)

        def many(self, stem):
            return [
                name
                for i in range(3)
                for name in (KEYS / f"{stem}.{i}.wtns", f"proof{i}.json", f"public{i}.json")
            ]

        def expect_many(self, stem, indices=range(3)):
            for i in indices:
                self.expect_accepted(stem, i, [f"proof{i}.json", f"public{i}.json"])

        def test_poseidon_from_circomlib(self):
            self.assertEqual(self.prove("bn128/poseidon")[1], [str(POSEIDON_OF_1_AND_2)])

        def test_a_comparator_from_circomlib_on_bls12_381(self):
            self.assertEqual(self.prove("bls12381/less")[1], ["1"])

        def test_no_public_signals(self):
            self.assertEqual(self.prove("bn128/hidden")[1], [])

        def test_many_witnesses_for_one_key(self):
            self.expect("", "prove", KEYS / "bn128/weighted.zkey", *self.many("bn128/weighted"))
            self.expect_many("bn128/weighted")


class OnTheCpu(Proofs.OnAnyDevice):
    def test_no_public_signals_on_bls12_381(self):
        self.assertEqual(self.prove("bls12381/hidden")[1], [])

    def test_no_private_signals(self):
        self.prove("bn128/bare")

    def test_the_command_of_snarkjs_agrees(self):
        self.prove("bn128/weighted")
        key, cli = KEYS / "bn128/weighted.vk.json", MODULES / ".bin/snarkjs"
        run = self.execute("node", cli, "groth16", "verify", key, "public.json", "proof.json")
        self.assertEqual(run.returncode, 0, run.stdout)
        self.assertIn(b"OK", run.stdout)

    def test_proofs_differ_and_bind_their_signals(self):
        first, public = self.prove("bls12381/weighted")
        second, _ = self.prove("bls12381/weighted")
        self.assertEqual((first["protocol"], first["curve"]), ("groth16", "bls12381"))
        for point in "pi_a", "pi_b", "pi_c":
            self.assertNotEqual(first[point], second[point])
        self.assertFalse(verifies("bls12381/weighted", [*public[:-1], "8"], first))

    def test_sections_and_coefficients_in_any_order(self):
        shuffler = random.Random(1)
        key = dict(split((KEYS / "bn128/poseidon.zkey").read_bytes()))
        records = [key[4][i : i + 44] for i in range(4, len(key[4]), 44)]
        key[4] = key[4][:4] + b"".join(shuffler.sample(records, len(records)))
        witness = split((KEYS / "bn128/poseidon.0.wtns").read_bytes())
        for _ in range(3):
            sections = shuffler.sample([*key.items(), (99, b"odd")], len(key) + 1)
            self.save("key", join(b"zkey", sections))
            self.save("witness", join(b"wtns", [(77, b"x"), *reversed(witness)]))
            self.expect("", "prove", "key", "witness", *OUTPUTS)
            self.expect_accepted("bn128/poseidon")

    def test_pipes(self):
        witness = (KEYS / "bn128/bare.0.wtns").read_bytes()
        run = self.gpusched("prove", KEYS / "bn128/bare.zkey", "-", "-", "/dev/null", feed=witness)
        public = json.loads((KEYS / "bn128/bare.0.json").read_text())
        self.assertTrue(verifies("bn128/bare", public, json.loads(run.stdout)))

    def test_many_witnesses_on_two_cards(self):
        stem = "bls12381/weighted"
        self.expect("", "prove", "--gpus", 2, KEYS / f"{stem}.zkey", *self.many(stem))
        self.expect_many(stem)

    def test_a_refused_witness_holds_up_no_other(self):
        files = self.many("bn128/weighted")
        files[3] = KEYS / "bn128/hidden.0.wtns"
        message = r"(?s)hidden.0.wtns: wrong length.*1 of 3 witnesses were refused"
        self.expect_refusal(message, "prove", KEYS / "bn128/weighted.zkey", *files)
        self.assertEqual(len(self.outputs()), 4)
        self.expect_many("bn128/weighted", [0, 2])

    def test_it_holds_one_card_and_lets_go_on_a_signal(self):
        files = self.many("bn128/weighted")[:6]
        witness, files[3] = files[3].read_bytes(), "-"
        prover = self.spawn("gpusched", "prove", KEYS / "bn128/weighted.zkey", *files)
        self.addCleanup(prover.kill)
        self.wait_until((self.folder / "public0.json").exists)
        self.assertEqual([len(claim["gpus"]) for claim in self.status()["claims"]], [1])
        prover.terminate()
        status = Path(f"/proc/{prover.pid}/status")
        self.wait_until(lambda: f"ShdPnd:\t{0:016}" in status.read_text())
        prover.communicate(witness)
        self.assertEqual(prover.returncode, -signal.SIGTERM)
        self.assertEqual(self.outputs(), ["proof0.json", "public0.json"])


@unittest.skipUnless(HAS_SIMULATOR, "the simulated CUDA driver needs nvcc and x86-64")
class OnASimulatedCard(Proofs.OnAnyDevice):
    broker_options = ()
    extra_environment = {"LD_LIBRARY_PATH": str(SIMULATOR)}
    extra_options = ("--backend", "cuda")

    def test_tables_with_no_private_signals(self):
        files = KEYS / "bn128/bare.zkey", KEYS / "bn128/bare.0.wtns"
        self.expect("", "prove", "--precompute", *files, *OUTPUTS)
        self.expect_accepted("bn128/bare")

    def test_a_driver_error_leaves_no_output(self):
        files = KEYS / "bn128/weighted.zkey", *self.many("bn128/weighted")
        variables = {"CUDASIM_FAIL_FUNCTION": "cuLaunchKernel"}
        self.expect_refusal("CUDA_ERROR", "prove", *files, variables=variables)
        self.assertEqual(self.outputs(), [])


tap.main()
