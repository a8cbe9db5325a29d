# SPDX-License-Identifier: MIT
"""Turn a program's TAP, and the way it ended, into results."""

import enum
import re
from typing import NamedTuple

PLAN = re.compile(r"1\.\.(\d+)\s*(?:#\s*(?:SKIP\S*)?\s*(.*))?$", re.IGNORECASE)
TEST = re.compile(r"(not )?ok\b\s*\d*\s*(?:- )?(.*)")
SKIP = re.compile(r"(?:^|\s)#\s*(?:SKIP|XFAIL)\S*\s*(.*)", re.IGNORECASE)


class Outcome(enum.Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Result(NamedTuple):
    outcome: Outcome
    text: str  # the test's name, or the reason for a skip


def _skipped(reason: str, must_run: bool) -> Result:
    if not reason:
        return Result(Outcome.FAILED, "a skip that gives no reason")
    if must_run:
        return Result(Outcome.FAILED, f"must not be skipped here: {reason}")
    return Result(Outcome.SKIPPED, reason)


def _result(test: re.Match[str], must_run: bool) -> Result:
    if test[1]:
        return Result(Outcome.FAILED, test[2])
    if skip := SKIP.search(test[2]):
        return _skipped(skip[1], must_run)
    return Result(Outcome.PASSED, test[2])


def _protocol_fault(lines: list[str], plans: list[re.Match[str]], ran: int) -> str | None:
    for line in lines:
        if line.startswith("Bail out!"):
            return line
    if len(plans) != 1:
        return f"printed {len(plans)} plans, not one"
    if int(plans[0][1]) != ran:
        return f"planned {plans[0][1]} tests and ran {ran}"
    return None


def judge(lines: list[str], exit_fault: str | None, must_run: bool) -> list[Result]:
    results = [_result(test, must_run) for test in map(TEST.match, lines) if test]
    plans = [plan for plan in map(PLAN.match, lines) if plan]
    fault = _protocol_fault(lines, plans, len(results))

    if not fault and not results:
        results.append(_skipped(plans[0][2], must_run))
        if exit_fault == "exit status 4":  # kselftest's KSFT_SKIP
            exit_fault = None
    if exit_fault == "exit status 1" and any(r.outcome == Outcome.FAILED for r in results):
        exit_fault = None  # counted already
    if fault or exit_fault:
        results.append(Result(Outcome.FAILED, "; ".join(filter(None, [exit_fault, fault]))))
    return results
