#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""`gpusched prove` names the file and the cause, and leaves no output."""

import resource
import struct

import tap
from proving import KEYS, ProofTest, join, split

KEY = KEYS / "bn128/weighted.zkey"
WITNESS = KEYS / "bn128/weighted.0.wtns"
OUTPUTS = ["proof.json", "public.json"]
# Offsets in a BN254 key's header.
SIGNALS, PUBLIC, DOMAIN, ALPHA, DELTA = 72, 76, 80, 84, 84 + 2 * 64 + 2 * 128


def u32(number):
    return struct.pack("<I", number)


def changed(path, kind, change):
    data = path.read_bytes()
    return join(data[:4], [(k, change(body) if k == kind else body) for k, body in split(data)])


def patched(path, kind, offset, new):
    return changed(path, kind, lambda old: old[:offset] + new + old[offset + len(new) :])


class Refusals(ProofTest):
    def refuse(self, message, key=KEY, witness=WITNESS):
        self.expect_refusal(message, "prove", key, witness, *OUTPUTS)
        self.assertEqual(self.outputs(), [])

    def refuse_each(self, role, cases):
        for message, data in cases:
            with self.subTest(message):
                self.refuse(f"^gpusched: bad: .*{message}", **{role: self.save("bad", data)})

    def test_truncated_files(self):
        for role, path in ("key", KEY), ("witness", WITNESS):
            data, ends = path.read_bytes(), [12]
            for _, body in split(data):
                ends.append(ends[-1] + 12 + len(body))
            cuts = {0, 3, *(end + step for end in ends for step in (-1, 0, 5))}
            self.refuse_each(role, [("truncated", data[:cut]) for cut in cuts if cut < len(data)])

    def test_keys_of_other_protocols(self):
        for curve in "bn128", "bls12381":
            self.refuse("plonk.zkey: this is a PLONK key", key=KEYS / curve / "plonk.zkey")
        names = {10: "FFLONK", 7: "unknown protocol 7"}
        self.refuse_each("key", [(name, patched(KEY, 1, 0, u32(n))) for n, name in names.items()])

    def test_a_witness_of_another_curve_or_length(self):
        message = "wtns: wrong curve: the witness is for BLS12-381, but the key is for BN254"
        self.refuse(message, witness=KEYS / "bls12381/weighted.0.wtns")
        message = "wtns: wrong length: the witness has 3 values, but the key needs 78"
        self.refuse(message, witness=KEYS / "bn128/hidden.0.wtns")

    def test_files_of_other_kinds(self):
        self.refuse(r"wtns: not a \.zkey file: it starts like a \.wtns", key=WITNESS, witness=KEY)
        self.refuse(r"not a \.wtns file", witness=self.save("input", '{"a": 1}'))
        self.refuse("nowhere: No such file", key="nowhere")
        self.refuse("Is a directory", witness=".")

    def test_damaged_keys(self):
        data = KEY.read_bytes()
        sections = split(data)
        cases = [
            ("version 3", data[:4] + u32(3) + data[8:]),
            (r"section 9 \(H\) is missing", join(b"zkey", [s for s in sections if s[0] != 9])),
            ("more than once", join(b"zkey", [*sections, (5, dict(sections)[5])])),
            ("too short", changed(KEY, 2, lambda body: body[:-1])),
            ("too long", changed(KEY, 2, lambda body: body + b"\0")),
            ("neither BN254 nor BLS12-381", patched(KEY, 2, 4, b"\0")),
            ("header calls for", patched(KEY, 2, SIGNALS, u32(2**32 - 1))),
            ("cannot hold", patched(KEY, 2, PUBLIC, u32(78))),
            ("not a power of two", patched(KEY, 2, DOMAIN, u32(12))),
            (r"limit of 2\^28", patched(KEY, 2, DOMAIN, u32(2**29))),
            ("alpha: .*not on the curve", patched(KEY, 2, ALPHA, bytes(8))),
            ("delta is the point at infinity", patched(KEY, 2, DELTA, bytes(64))),
            ("counts 4294967295", patched(KEY, 4, 0, u32(2**32 - 1))),
            ("coefficient 1 is for matrix 2", patched(KEY, 4, 48, u32(2))),
            ("coefficient 0 is for constraint 8", patched(KEY, 4, 8, u32(8))),
            ("coefficient 0 is for signal 78", patched(KEY, 4, 12, u32(78))),
            ("coefficient 0 is not under r", patched(KEY, 4, 16, b"\xff" * 32)),
            (r"\(B in G2\), point 2: .*not on the curve", patched(KEY, 7, 256, b"damage")),
            (r"\(H\), point 1: .*x is not under", patched(KEY, 9, 64, b"\xff" * 32)),
        ]
        self.refuse_each("key", cases)

    def test_damaged_witnesses(self):
        modulus = dict(split(WITNESS.read_bytes()))[1][4:36]
        cases = [
            ("an unknown field", patched(WITNESS, 1, 4, b"\0")),
            ("too short", patched(WITNESS, 1, 0, u32(2**32 - 1))),
            ("header calls for 2496", changed(WITNESS, 2, lambda body: body[:-32])),
            ("first value is not 1", patched(WITNESS, 2, 0, b"\2")),
            ("value 77 is not under r", patched(WITNESS, 2, 77 * 32, modulus)),
        ]
        self.refuse_each("witness", cases)

    def test_an_output_that_would_overwrite_another_operand(self):
        key = self.save("key", KEY.read_bytes())
        for outputs in ["./key", "public.json"], ["proof.json", "./proof.json"]:
            self.expect_refusal("are the same file", "prove", key, WITNESS, *outputs)
        self.assertEqual((self.folder / key).read_bytes(), KEY.read_bytes())
        self.assertEqual(self.outputs(), [])

    def test_neither_output_changes_unless_both_can(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        files = "prove", KEY, WITNESS, self.save("proof.json", "old")
        self.expect_refusal("cannot write absent/public.json", *files, "absent/public.json")
        self.expect_refusal("No space left", *files, "/dev/full")
        self.expect_refusal("File too large", *files, "public.json", preexec_fn=limit_files)
        self.assertEqual(self.outputs(), ["proof.json"])
        self.assertEqual((self.folder / "proof.json").read_text(), "old")

    def test_operands_come_in_threes(self):
        self.expect_refusal("too few", "prove", KEY, WITNESS, "proof.json", status=2)
        self.expect_refusal("too few", "prove", KEY, WITNESS, *OUTPUTS, WITNESS, status=2)


tap.main()
