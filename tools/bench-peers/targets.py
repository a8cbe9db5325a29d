# SPDX-License-Identifier: MIT
"""What the project requires of its speed, what it aims for, and how the rows compare."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from rows import CURVES, Row, all_rows

Figure = Callable[[Row, list[Row]], float | None]


def speedup(row: Row, _: list[Row]) -> float | None:
    return row.speedup


def speedup_over_uniform(row: Row, rows: list[Row]) -> float | None:
    for other in rows:
        if other.series == (*row.series[:-1], "uniform") and other.log_size == row.log_size:
            return other.ours / row.ours if other.ours and row.ours else None
    return None


def milliseconds(row: Row, _: list[Row]) -> float | None:
    return row.ours


def memory_over_inputs(row: Row, _: list[Row]) -> float | None:
    return row.peak_bytes / row.input_bytes if row.ours else None


SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "mean": statistics.geometric_mean,
    "least": min,
    "most": max,
}


@dataclass
class Target:
    title: str
    words: str  # that a row's series must all have; rows with tables count only if named
    first: int
    last: int
    summary: str  # "most" must stay under the bound, and the others reach it
    bound: float
    figure: Figure = speedup

    def covers(self, row: Row, curve: str) -> bool:
        words = {*self.words.split(), curve}
        if row.placement == "tables" and "tables" not in words:
            return False
        return words <= set(row.series) and self.first <= row.log_size <= self.last


@dataclass
class Verdict:
    target: Target
    curve: str
    value: float | None
    status: str


PLACEMENTS = {"host": "host inputs", "resident": "resident bases", "device": "on the device"}

REQUIRED = [
    *(
        Target(f"{group.upper()} MSM, {title}", f"msm {group} {place} uniform", 16, last, *bound)
        for group, last, bound in (
            ("g1", 26, ("least", 1.0)),
            ("g1", 26, ("mean", 1.3)),
            ("g2", 24, ("least", 1.0)),
        )
        for place, title in PLACEMENTS.items()
    ),
    Target("NTT on the device", "ntt device", 16, 27, "mean", 1),
    Target("NTT from host memory", "ntt host", 16, 27, "mean", 2),
    Target("Witness against our uniform", "witness", 16, 26, "least", 1, speedup_over_uniform),
    Target("All equal against our uniform", "equal", 16, 26, "least", 1, speedup_over_uniform),
    Target("MSM's memory over its inputs", "msm", 24, 24, "most", 3, memory_over_inputs),
    Target("CPU MSM", "cpu", 16, 20, "least", 1 / 1.5),
]

GOALS = [
    Target("G1 MSM, on the device", "msm g1 device uniform", 20, 26, "mean", 2),
    Target("G2 MSM, on the device", "msm g2 device uniform", 20, 24, "mean", 2),
    Target("G1 MSM, with tables", "msm tables", 20, 26, "mean", 2.5),
    Target("The same, in ms", "msm tables bls12-381", 24, 24, "most", 62, milliseconds),
    Target("G1 MSM, host inputs", "msm g1 host", 16, 26, "mean", 3),
    Target("MSM of a witness", "witness", 16, 26, "mean", 3),
    Target("Small MSM", "msm device uniform", 10, 18, "mean", 4),
    Target("1,000 MSMs in a call", "batch device", 12, 12, "mean", 50),
    Target("1,000 MSMs, with tables", "batch tables", 12, 12, "mean", 50),
    Target("NTT on the device", "ntt device", 20, 27, "mean", 1.2),
    Target("NTT from host memory", "ntt host", 16, 27, "mean", 3),
    Target("CPU MSM", "cpu", 16, 20, "mean", 1),
]


def judge(target: Target, curve: str, rows: list[Row]) -> Verdict | None:
    """None if the target is not about this curve."""
    needed = {row.name for row in all_rows(None) if target.covers(row, curve)}
    if not needed:
        return None
    figures = {row.name: target.figure(row, rows) for row in rows if target.covers(row, curve)}
    measured = {name: figure for name, figure in figures.items() if figure}
    if not measured:
        return Verdict(target, curve, None, "not measured")
    value = SUMMARIES[target.summary](list(measured.values()))
    met = value <= target.bound if target.summary == "most" else value >= target.bound
    status = "met" if met else "MISSED"
    if not needed <= measured.keys():
        status += f" on {len(needed & measured.keys())} of {len(needed)} rows"
    return Verdict(target, curve, value, status)


def verdicts(target: Target, rows: list[Row]) -> list[Verdict | None]:
    return [judge(target, curve, rows) for curve in CURVES]
