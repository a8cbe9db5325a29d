#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""A result is written whole, or the command fails and what was there stays."""

import os
import re
import resource
from pathlib import Path

import tap
from command import CommandTest, lines, ntt_text
from reference import BN254

NTT = ["ntt", "--curve", "bn254"]


class Output(CommandTest):
    def test_a_full_disk_is_an_error(self):
        for count in (1, 4096):
            file = self.save("values", lines(range(count)))
            with open("/dev/full", "wb") as full:
                self.expect_refusal("standard output: No space", *NTT, file, stdout=full)

    def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        old, values = self.save("old", "precious"), self.save("values", lines(range(64)))
        self.expect_refusal("old: File too large", *NTT, "-o", old, values, preexec_fn=limit_files)
        self.assertEqual([f.read_text() for f in self.folder.glob("old*")], ["precious"])

    def test_the_output_may_be_the_mapped_input_behind_a_link(self):
        file = self.folder / self.save("data", BN254.raw_scalars([1, 2, 3, 4], montgomery=True))
        file.chmod(0o640)
        (self.folder / "link").symlink_to(file)
        self.expect("", *NTT, "--raw", "-o", "link", "link")
        self.assertEqual(file.read_text(), ntt_text(BN254.ntt([1, 2, 3, 4])))
        self.assertEqual(file.stat().st_mode & 0o777, 0o640)

    def test_a_named_pipe_is_written_and_not_replaced(self):
        os.mkfifo(self.folder / "fifo")
        reader = os.open(self.folder / "fifo", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.expect("", *NTT, "-o", "fifo", "-", feed=b"5")
        self.assertEqual(os.read(reader, 100).decode(), ntt_text([5]))

    def test_a_bad_destination_is_found_before_the_input_is_read(self):
        self.expect_refusal("write no/file: No such", *NTT, "-o", "no/file", "absent")
        self.expect_refusal(r"write \.: Is a directory", *NTT, "-o", ".", "absent")

    def test_binary_stays_off_a_terminal(self):
        for end in (ends := os.openpty()):
            self.addCleanup(os.close, end)
        self.expect_refusal("terminal", *NTT, "--raw-output", "-", feed=b"1", stdout=ends[1])

    def test_help_fits_80_columns_and_the_manual_has_each_option(self):
        manual = Path("docs/man/gpusched.1").read_text().replace("\\-", "-")
        for command in ([], ["msm"], ["ntt"], ["convert"], ["bench"]):
            text = self.gpusched(*command, "--help").stdout.decode()
            self.assertIn("Examples:", text)
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            for option in re.findall(r"--[a-z-]+", text):
                self.assertIn(option, manual)
        self.assertRegex(self.gpusched("--version").stdout, rb"^gpusched \d+\.\d+\.\d+\n$")


tap.main()
