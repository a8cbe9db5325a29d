#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""However an editor, a shell or a spreadsheet saved a file, it means the same."""

import json
import os

import tap
from command import CommandTest, lines, ntt_text
from reference import BN254, BN_G1, BN_G2

VALUES = [0, 10, 0xABCDEF << 200, BN254.r - 1]
NTT = ["ntt", "--curve", "bn254"]


def ways_to_save(words):
    clean = lines(words)
    windows = clean.replace("\n", "\r\n")
    return {
        "clean": clean,
        "no last newline": clean[:-1],
        "upper case": clean.upper(),
        "CRLF": windows,
        "CR": clean.replace("\n", "\r"),
        "Ctrl-Z": windows + "\x1a",
        "BOM": "\ufeff" + windows,
        "files joined": lines(f"\ufeff{word}" for word in words),
        "UTF-16 LE": f"\ufeff# café\r\n{windows}".encode("utf-16-le"),
        "UTF-16 BE": f"\ufeff{windows}".encode("utf-16-be"),
        "UTF-16 without a BOM": windows.encode("utf-16-le"),
        "Latin-1 comment": f"# café\n{clean}".encode("latin-1"),
        "blanks": lines(f"\n \t{word}\u00a0 \n  " for word in words),
        "comments": "# [1, 2]\n" + lines(f'{word}# "3, 4' for word in words),
        "quotes and separators": lines(f'"{word}",;' for word in words),
        "C comments": "// a\n" + lines(f"{word} // b" for word in words),
        "Markdown": f"```json\n{json.dumps(words)}\n```\n",
        "JSON": json.dumps(words),
        "indented JSON with a BOM": "\ufeff" + json.dumps(words, indent=2).replace("\n", "\r\n"),
        "JSON with comments": "# a\n[" + lines(f"'{word}', # b]" for word in words) + "] # c",
    }


class Reader(CommandTest):
    def expect_values(self, values, content, *options):
        self.expect(ntt_text(BN254.ntt(values)), *NTT, *options, self.save("values", content))

    def test_scalars(self):
        for form in ("{}", "{:#x}", "0x{:070x}", "{:064x}"):
            for way, content in ways_to_save([form.format(v) for v in VALUES]).items():
                with self.subTest(form=form, way=way):
                    self.expect_values(VALUES, content)

    def test_points(self):
        points = BN_G1.points(2)
        expected = BN_G1.encode(BN_G1.msm(points, [5, 6])) + "\n"
        words = [BN_G1.encode(points[0]), "0x" + BN_G1.encode(points[1])]
        for way, content in ways_to_save(words).items():
            with self.subTest(way):
                files = self.save("points", content), self.save("scalars", "5\n6\n")
                self.expect(expected, "msm", *BN_G1.options, *files)

    def test_spaces_between_coordinates_and_groups_of_digits(self):
        digits = BN_G2.encode(BN_G2.points(1)[0])
        spaced = " ".join("0x" + digits[start : start + 64] for start in range(0, 256, 64))
        self.expect_msm(digits, BN_G2.options, [spaced], ["0x" + "00000000 " * 7 + "00000001"])

    def test_json_numbers_keep_every_digit(self):
        self.expect_values(VALUES, json.dumps(VALUES))

    def test_hex_and_decimal_mix(self):
        self.expect_values([16, 10, 10, 10**63], f"0x10\n10\n010\n{10**63}\n")
        self.expect_values([16, 10**63], f"0x10\n{10**63}\n")

    def test_one_letter_makes_a_file_of_bare_words_hex(self):
        self.expect_values([0x10, 0xA], f"{0x10:064x}\n{0xA:064x}\n")
        self.expect_values([0x10, 0xA], f"{0x10:#x}\n{0xA:064x}\n")

    def test_flags_settle_bare_words(self):
        content = f"{10:064}\n{11:064}\n"
        self.expect_refusal("line 1: .*--hex.*--decimal", *NTT, self.save("values", content))
        self.expect_values([0x10, 0x11], content, "--hex")
        self.expect_values([10, 11], content, "--decimal")
        self.expect_values([0x10, 0xF], "10\nf\n", "--hex")
        self.expect_values([10, 0x10], "10\n0x10\n", "--decimal")

    def test_pipes(self):
        expected = ntt_text(BN254.ntt(VALUES))
        long = ("# padding\n" * 50000 + lines(VALUES)).encode()
        self.expect(expected, *NTT, "-", feed=long)
        self.expect(expected, *NTT, "/dev/stdin", feed=lines(VALUES).encode("utf-16"))
        self.expect(expected, *NTT, "--raw", "-", feed=BN254.raw_scalars(VALUES, montgomery=True))

    def test_standard_input_goes_on_from_where_the_caller_stopped(self):
        with open(self.folder / self.save("values", "title\n" + lines(VALUES))) as file:
            os.lseek(file.fileno(), len("title\n"), os.SEEK_SET)
            self.expect(ntt_text(BN254.ntt(VALUES)), *NTT, "-", stdin=file)

    def test_other_names_of_the_curve(self):
        for name in ("BN254", "bn128", "alt_bn128"):
            self.expect(ntt_text([3, BN254.r - 1]), "--curve", name, "ntt", "-", feed=b"1\n2\n")


tap.main()
