# SPDX-License-Identifier: MIT
"""Runs gpusched as a user does, against a broker and in a folder of the test's own."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
DEADLINE_SECONDS = 120
SIMULATOR = BUILD / "tests/cudasim"

needs_simulator = unittest.skipUnless(
    os.environ.get("NVCC") and (SIMULATOR / "libcuda.so.1").exists(),
    "the simulated CUDA driver needs nvcc and x86-64",
)


def simulated_cards(count):
    return {"LD_LIBRARY_PATH": str(SIMULATOR), "CUDASIM_CARDS": str(count)}


def lines(values):
    return "".join(f"{value}\n" for value in values)


def ntt_text(values):
    return lines(f"0x{value:064x}" for value in values)


def stop(process):
    process.kill()
    process.communicate()


class CommandTest(unittest.TestCase):
    broker_options = ("--virtual-gpus", "3")
    extra_environment = {}
    extra_options = ()

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        socket = cls.folder / "socket"
        cls.environment = os.environ | cls.extra_environment
        cls.environment.pop("CUDA_VISIBLE_DEVICES", None)
        cls.environment["GPUSCHED_SOCKET"] = str(socket)
        cls.environment["PATH"] = f"{BUILD}/bin:{os.environ['PATH']}"
        broker = cls.spawn("gpuschedd", "--socket", socket, *cls.broker_options)
        cls.addClassCleanup(stop, broker)
        cls.wait_until(lambda: broker.poll() is not None or cls.status())
        assert broker.poll() is None, broker.stderr.read()

    @classmethod
    def spawn(cls, *command, variables=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = cls.environment | (variables or {})
        arguments = [str(word) for word in command]
        return subprocess.Popen(arguments, cwd=cls.folder, env=environment, **pipes | options)

    @classmethod
    def execute(cls, *command, feed=b"", **options):
        process = cls.spawn(*command, **options)
        try:
            output, errors = process.communicate(feed if process.stdin else None, DEADLINE_SECONDS)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, process.returncode, output, errors.decode())

    @classmethod
    def status(cls):
        run = cls.execute("gpuschedctl", "status", "--json")
        return None if run.returncode else json.loads(run.stdout)

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.01)
        return result

    def save(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def gpusched(self, *arguments, **options):
        return self.execute("gpusched", *arguments, *self.extra_options, **options)

    def expect(self, expected, *arguments, **options):
        """Return the messages."""
        run = self.gpusched(*arguments, **options)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual(run.stdout, expected.encode() if isinstance(expected, str) else expected)
        return run.stderr

    def expect_msm(self, expected, options, points, scalars):
        files = self.save("points", lines(points)), self.save("scalars", lines(scalars))
        return self.expect(f"{expected}\n", "msm", *options, *files)

    def expect_refusal(self, message, *arguments, status=1, **options):
        run = self.gpusched(*arguments, **options)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertFalse(run.stdout)
        self.assertRegex(run.stderr, message)
        return run.stderr
