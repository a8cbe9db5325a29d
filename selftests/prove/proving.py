# SPDX-License-Identifier: MIT
"""The keys that set-up made with circom and snarkjs, and their files' sections."""

import os
import shutil
import struct
import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "cli"))

from command import BUILD, CommandTest, stop

__all__ = ["BUILD", "KEYS", "MODULES", "ProofTest", "join", "split", "stop"]

MODULES = Path(os.environ["CACHE"], "snarkjs/node_modules")
KEYS = Path(os.environ["CACHE"], "snarkjs-keys")


def split(data: bytes) -> list[tuple[int, bytes]]:
    sections, offset = [], 12
    while offset < len(data):
        kind, size = struct.unpack_from("<IQ", data, offset)
        sections.append((kind, data[offset + 12 : offset + 12 + size]))
        offset += 12 + size
    return sections


def join(magic: bytes, sections: list[tuple[int, bytes]]) -> bytes:
    body = b"".join(struct.pack("<IQ", kind, len(data)) + data for kind, data in sections)
    return magic + struct.pack("<II", 1, len(sections)) + body


@unittest.skipUnless(
    shutil.which("node") and MODULES.exists() and KEYS.exists(),
    "Node.js, snarkjs or the keys are missing: run `make setup-test`",
)
class ProofTest(CommandTest):
    def setUp(self) -> None:
        for path in self.folder.glob("*.json"):
            path.unlink()

    def outputs(self) -> list[str]:
        """Drafts count too."""
        return sorted(path.name for path in self.folder.glob("*.json*"))
