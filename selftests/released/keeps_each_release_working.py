#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Each folder beside this file has what a release gave its users, and never changes."""

import gzip
import platform
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import interface
import tap

sys.path.append("selftests/ctl")
from host import BUILD, HostCase

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
BOOT_ID = slice(8, 48)
RULES = [(["seal"], None), (["seal"], None), (["post"], "high"), (["seal"], None)]


def released_facts() -> set[str]:
    return {
        fact for folder in RELEASES for fact in (folder / "interface.txt").read_text().splitlines()
    }


class Interface(unittest.TestCase):
    def test_no_constant_layout_or_prototype_has_changed(self) -> None:
        if platform.machine() != "x86_64" or not shutil.which("clang"):
            self.skipTest("needs clang on x86-64")
        self.assertTrue(released_facts())
        self.assertEqual(sorted(released_facts() - set(interface.facts())), [])

    def test_each_function_is_still_exported(self) -> None:
        libraries = [BUILD / "lib/libgpusched.so.0", BUILD / "lib/libgpusched-compute.so.0"]
        listing = subprocess.check_output(["nm", "-Dj", "--defined-only", *libraries], text=True)
        exported = {symbol.partition("@")[0] for symbol in listing.split()}
        functions = {fact.split()[1] for fact in released_facts() if fact.startswith("function")}
        self.assertIn("gpusched_msm", functions)
        self.assertEqual(sorted(functions - exported), [])


class Stored(HostCase):
    cards = 4

    def rules(self) -> list[tuple[list[str], str | None]]:
        return [(card["groups"], card["reserved_for"]) for card in self.status()["gpus"]]

    def test_each_configuration_applies(self) -> None:
        for folder in RELEASES:
            self.configure("")
            self.configure((folder / "gpusched.conf").read_bytes())
            self.assertEqual(self.rules(), RULES)

    def test_a_broker_takes_over_each_state(self) -> None:
        """Its broker had that configuration, card 1 drained, and one holder, of card 3."""
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_bytes()
        for folder in RELEASES:
            state = bytearray(gzip.decompress((folder / "socket.state.gz").read_bytes()))
            state[BOOT_ID] = boot_id.ljust(40, b"\0")
            self.end(self.broker)
            Path(f"{self.socket}.state").write_bytes(state)
            self.start_broker()
            self.assertEqual(self.rules(), RULES)
            status = self.status()
            self.assertEqual(status["gpus"][1]["state"], "drained")
            metrics = self.ctl("metrics").stdout
            self.assertIn("gpusched_grants_total 1\n", metrics)
            # The holder is found dead, unless it lay in another pid namespace than this one.
            self.assertIn(f"gpusched_deaths_total {1 - len(status['claims'])}\n", metrics)


if __name__ == "__main__":
    tap.main()
