#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""A refusal names the file, the line and the cause, and comes before any claim."""

import os

import tap
from command import CommandTest, lines
from reference import BLS_G1, BN254, BN_G1, CURVES, GROUPS

NTT = ["ntt", "--curve", "bn254"]
BARE = f"{0xAB:064x}"


class Refusals(CommandTest):
    def expect_refusal(self, *arguments, **options):
        """With no arbiter to be had, a claim that came first would give another message."""
        variables = {"GPUSCHED_SOCKET": str(self.folder / "nothing")}
        return super().expect_refusal(*arguments, variables=variables, **options)

    def refuse_points(self, message, group, points, scalars=None):
        files = self.save("p", lines(points)), self.save("s", lines(scalars or [1] * len(points)))
        self.expect_refusal(message, "msm", *group.options, *files)

    def test_bad_text(self):
        for content, message in {
            "1\n\n# c\n2x\n": "4: 'x' is not a decimal digit",
            "1\r\n\r\nff\r\n": "3: 'f' is not a decimal digit.*--hex",
            "1\r0xfg\r": "2: 'g' is not a hex digit",
            "1\n-2\n": "2: a negative",
            "1\n2.1E+76\n": "2: not written as a whole number",
            "1\n0x\n": "2: no digits",
            "1 2\n": "1: a space",
            "0x1 2\n": "1: a space",
            "1,000\n2\n": "1: more than one value",
            '1\n"2\n': "2: a quote",
            "1\n\u0662\n": "2: a character",
            f"1\n{2**256}\n": "2: .*256 bits",
            f"1\n{2**256:#x}\n": "2: .*256 bits",
            f"{BARE}\n{BARE[1:]}\n": "2: not 64 digits",
            f"{BARE}\n{BARE[1:]}z\n": "2: 'z' is not a hex digit",
            f"0x1\n{10:064}\n": "2: .*--hex or --decimal",
            "1\n2\n3\n": "3: .*power of two",
            '[\n"1",\n"2"\n': "3: .*ends before",
            "[1,\n2\n3, 4]": "2: a ',' or ']'",
            "[1,,2]": "1: a value is missing",
            '[1, ""]': "1: a value is missing",
            "[1,\nnull]": "2: item 2: 'n'",
            "[[1, 2]]": "1: .*flat array",
            '{"values": [1]}': "1: .*flat array",
            "[1]\n[2]": "2: text after",
            "1\n2\0": "2: not text.*--raw",
            "1\n23".encode("utf-16")[:-1]: "2: not text",
            "1\r\n\r\nq\r\n".encode("utf-16"): "3: 'q'",
        }.items():
            with self.subTest(content):
                self.expect_refusal(f"bad.txt: line {message}", *NTT, self.save("bad.txt", content))

    def test_scalars_must_be_under_r(self):
        for curve in CURVES:
            for form in (str, hex):
                file = self.save("v", lines([form(curve.r - 1), form(curve.r)]))
                self.expect_refusal("v: line 2: .*under r", "ntt", "--curve", curve.name, file)
        self.refuse_points("s: line 1: .*under r", BN_G1, [BN_G1.encode(None)], [BN254.r])

    def test_points_must_be_in_the_group(self):
        for group in GROUPS:
            (x, y), good = group.points(1)[0], group.encode(group.points(1)[0])
            bad = {
                group.encode((x, group.plus(y, (1, 0))), compressed=False): "not on the curve",
                group.encode(((group.curve.p, 0), y), compressed=False): r"\bp\b|modulus",
                good[:-2]: "bytes",
                good[:-1]: "odd",
                good * 5: "too long",
                good[:-1] + "o": "'o'",
            }
            if group.cofactor > 1:
                bad[group.encode(group.curve_point())] = "subgroup"
            for point, cause in bad.items():
                with self.subTest(group=group.options, cause=cause):
                    self.refuse_points(f"p: line 2: .*({cause})", group, [good, point])

    def test_threads_report_the_first_of_many_bad_points(self):
        good, bad = BLS_G1.encode(BLS_G1.points(1)[0]), BLS_G1.encode(BLS_G1.curve_point())
        self.save("p", lines([good] * 63 + [bad] * 200))
        self.save("s", lines([1] * 263))
        self.expect_refusal("p: line 64: ", "msm", *BLS_G1.options, "--threads", 16, "p", "s")

    def test_counts_must_agree(self):
        point = BN_G1.encode(None)
        self.refuse_points("p: line 2: .*2 points in p and 1 scalars in s", BN_G1, [point] * 2, [1])
        self.refuse_points("s: line 2: .*no point", BN_G1, [point], [1, 2])
        self.expect_refusal("empty: no values", *NTT, self.save("empty", ""))

    def test_bad_raw_files(self):
        raw = [*NTT, "--raw"]
        self.expect_refusal("r: 33 bytes .* 32-byte", *raw, self.save("r", bytes(33)))
        self.expect_refusal("r: this is text", *raw, self.save("r", "1234567\n" * 4))
        self.save("r", bytes(32) + BN254.r.to_bytes(32, "little"))
        self.expect_refusal("r: value 2, at byte 32: .*under r", *raw, "r")

        good, bad = BN_G1.raw(BN_G1.points(1)[0]), BN_G1.raw(((1, 0), (1, 0)))
        msm = ["msm", *BN_G1.options, "--raw-points", "p", self.save("s", "1\n2\n3\n")]
        self.save("p", bad + good + good)
        self.expect_refusal("p: point 1, at byte 0: .*curve", *msm)
        self.save("p", good + bad + good)
        self.expect_refusal("p: point 2, at byte 64: .*curve", *msm, "--check")
        self.expect_refusal("less than a point", *msm, "--stride", 32)

    def test_input_past_the_limit_is_refused_unread(self):
        os.truncate(self.folder / self.save("huge", ""), 32 << 29)
        self.expect_refusal(r"huge: .*limit of 2\^28", *NTT, "--raw", "huge")
        self.expect_refusal("/dev/zero: line 1: not text", *NTT, "/dev/zero")

    def test_files_that_cannot_be_read(self):
        self.expect_refusal("absent: No such file", *NTT, "absent")
        self.expect_refusal(r"\.: Is a directory", *NTT, ".")
        self.expect_refusal("both .* standard input", "msm", "--curve", "bn254", "-", "-")
        self.assertNotIn("\x1b", self.expect_refusal("No such file", *NTT, "\x1b[2Jname"))

    def test_bad_usage(self):
        for arguments, message in {
            "": "command is missing",
            "fft": "unknown command 'fft'",
            "ntt v": "needs --curve",
            "ntt --curve": "--curve needs an argument",
            "ntt --curve bls12-377 v": "bls12-381, bn254",
            "ntt --curve bn254": "too few",
            "ntt --curve bn254 v w": "too many",
            "ntt --curve bn254 --group g2 v": "ntt takes no --group",
            "ntt --curve bn254 --hex --decimal v": "exclude",
            "msm --curve bn254 --montgomery p s": "raw scalars",
            "bench --gpus 0": "--gpus: '0'",
            "bench --backend opencl": "auto, cuda, cpu",
            "bench --sizes 20-29": "--sizes: '29'",
            "bench --fast": "unknown .*--fast",
            "bench -q": "unknown option -q",
        }.items():
            with self.subTest(arguments):
                self.expect_refusal(message, *arguments.split(), status=2)


tap.main()
