#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Each fault is set up in turn. Those that need the real module are in qemu_host.sh."""

import fcntl
import json
import os

import tap
from host import HostCase, until

RELEASE = os.uname().release
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


class Doctor(HostCase):
    def place(self, path: str, content: bytes = b"") -> None:
        file = self.folder / "root" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def problems(self, topic: str) -> str:
        options = ("--json", "--sysroot", self.folder / "root")
        result = self.ctl("doctor", *options, expect=None, LD_LIBRARY_PATH=self.no_driver())
        found = [f for f in json.loads(result.stdout) if f["verdict"] == "problem"]
        self.assertEqual(result.returncode, 1 if found else 0)
        return "\n".join(
            f"{f['message']} {f['fix']}" for f in found if topic in (f["topic"], "any")
        )

    def test_a_sound_host_has_no_problem(self) -> None:
        if os.path.exists("/run/gpusched/socket"):
            self.skipTest("this machine has a broker, which is a second arbiter")
        self.assertEqual(self.problems("any"), "")

    def test_module_not_built_for_this_kernel(self) -> None:
        self.place("usr/src/gpusched-1.0/dkms.conf")
        self.place("lib/modules/0.1-old/updates/dkms/gpusched.ko")
        self.assertIn(f"apt install linux-headers-{RELEASE}", self.problems("module"))
        self.place(f"lib/modules/{RELEASE}/build/Makefile")
        self.assertRegex(self.problems("module"), r"not built .*\. sudo dkms autoinstall")

    def test_module_not_loaded_with_and_without_secure_boot(self) -> None:
        self.place(f"lib/modules/{RELEASE}/updates/dkms/gpusched.ko.xz")
        self.place(SECURE_BOOT, b"\6\0\0\0\0")
        self.assertRegex(self.problems("module"), r"not loaded\. sudo modprobe gpusched$")
        self.place(SECURE_BOOT, b"\6\0\0\0\1")
        self.assertIn("mokutil --import", self.problems("module"))

    def test_no_cards_and_no_driver(self) -> None:
        self.ctl("remove", "0", "1")
        self.assertIn("gpuschedctl scan", self.problems("cards"))
        self.assertIn("nvidia-smi", self.problems("driver"))

    def test_two_arbiters(self) -> None:
        other = self.folder / f"gpusched-{os.geteuid()}" / "socket"
        other.parent.mkdir(0o700)
        self.start("gpuschedd", "--socket", other, "--virtual-gpus", "1")
        until(lambda: f"the broker at {other}" in self.problems("rivals"))
        self.place("dev/gpusched")
        self.assertIn("and the module", self.problems("rivals"))

    def test_a_socket_without_a_broker(self) -> None:
        self.env["GPUSCHED_SOCKET"] = str(self.folder / "gone")
        self.assertIn("unset GPUSCHED_SOCKET", self.problems("arbiter"))

    def test_a_lock_file_held_by_a_stranger(self) -> None:
        with (self.tmpdir / "bellman.gpu.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.assertRegex(self.problems("lock-files"), rf"pid {os.getpid()} .*gpuschedctl run")

    def test_a_mistake_in_the_configuration(self) -> None:
        self.place("etc/gpusched.conf", b"\ngroup a 7\n")
        self.assertIn("gpusched.conf:2: ", self.problems("config"))


tap.main()
