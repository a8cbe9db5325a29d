# SPDX-License-Identifier: MIT
"""Run a script's unittest cases and print TAP: end the script with tap.main().

Arguments select tests, as unittest's do. A test counts once, whatever its subtests.
"""

import sys
import unittest
from typing import NoReturn


class _Result(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self.good = True

    def report(self, name: str | None) -> None:
        """Print what has gathered. With no name, that came from a class's or module's fixture."""
        problems = self.errors + self.failures
        for test, trace in problems:
            print("\n".join(f"# {line}" for line in f"{test}\n{trace}".splitlines()))
        if problems:
            self.good = False
            self._line("not ok", name or "fixture")
        elif self.skipped:
            for test, reason in self.skipped[: 1 if name else None]:
                self._line("ok", f"{name or test} # SKIP {reason}")
        elif name:
            self._line("ok", name)
        self.errors, self.failures, self.skipped = [], [], []

    def _line(self, verdict: str, text: str) -> None:
        self.count += 1
        print(verdict, self.count, text, flush=True)

    def startTest(self, test: unittest.TestCase) -> None:
        self.report(None)
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        self.report(test.id().removeprefix("__main__."))


def main() -> NoReturn:
    loader, module = unittest.defaultTestLoader, sys.modules["__main__"]
    if sys.argv[1:]:
        suite = loader.loadTestsFromNames(sys.argv[1:], module)
    else:
        suite = loader.loadTestsFromModule(module)
    result = _Result()
    print("TAP version 13", flush=True)
    suite.run(result)
    result.report(None)
    print(f"1..{result.count}")
    sys.exit(0 if result.good else 1)
