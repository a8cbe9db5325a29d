# SPDX-License-Identifier: MIT
"""The results as Markdown."""

from collections.abc import Iterable, Iterator

from floors import phase_floors
from rows import CURVES, Row
from targets import GOALS, REQUIRED, Target, Verdict, verdicts

TITLES = {
    "msm": "MSM beside sppark",
    "batch": "1,000 MSMs in a call, beside 1,000 times one of sppark's",
    "ntt": "NTT beside sppark",
    "cpu": "CPU MSM beside blst",
}
USUAL_PHASE_SIZES = (16, 20, 24)


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def table(title: str, header: list[str], lines: list[list[str]]) -> Iterator[str]:
    if lines:
        yield f"\n### {title}\n"
        for cells in (header, ["---"] * len(header), *lines):
            yield f"| {' | '.join(cells)} |"


def distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def timing_cell(row: Row) -> str:
    if not row.ours:
        return "FAILED" if row.problem else "-"
    if row.speedup:
        return f"{number(row.ours)} / {number(row.theirs)} = {row.speedup:.2f}×"
    return number(row.ours) + (" / FAILED" if row.problem else "")


def timings(work: str, rows: list[Row]) -> Iterator[str]:
    lines: dict[tuple[str, str], dict[str, str]] = {}
    for row in rows:
        if row.work == work:
            line = lines.setdefault((f"{row.curve} {row.group}", f"2^{row.log_size}"), {})
            line[f"{row.placement}, {row.variant}"] = timing_cell(row)
    columns = distinct(column for line in lines.values() for column in line)
    return table(
        f"{TITLES[work]}: ms, ours / the peer's = speed-up",
        ["Group", "Size", *columns],
        [[*key, *(line.get(column, "") for column in columns)] for key, line in lines.items()],
    )


def phase_cell(row: Row, phase: str) -> str:
    time, floor = row.phases_ms.get(phase), phase_floors(row).get(phase)
    if floor:
        return f"{number(time)} ({number(floor)})"
    return number(time) if time else ""


def phases(work: str, rows: list[Row]) -> Iterator[str]:
    rows = [row for row in rows if row.work == work and row.ours]
    columns = distinct(phase for row in rows for phase in (*phase_floors(row), *row.phases_ms))
    return table(
        f"Phases of our {work} rows: ms (floor on an H100), and peak memory over inputs",
        ["Row", *columns, "Memory"],
        [
            [
                row.name.removeprefix(f"{work} "),
                *(phase_cell(row, phase) for phase in columns),
                f"{row.peak_bytes >> 20} MiB, {number(row.peak_bytes / row.input_bytes)}×",
            ]
            for row in rows
        ],
    )


def precomputation(rows: list[Row]) -> Iterator[str]:
    return table(
        "Our tables",
        ["Row", "MiB", "ms to build"],
        [
            [row.name, number(row.table_bytes / 2**20), number(row.table_ms)]
            for row in rows
            if row.table_ms
        ],
    )


def verdict_cell(verdict: Verdict | None) -> str:
    if not verdict:
        return ""
    return f"{verdict.value:.2f} {verdict.status}" if verdict.value else verdict.status


def targets(title: str, listed: list[Target], rows: list[Row]) -> Iterator[str]:
    lines = []
    for target in listed:
        found = verdicts(target, rows)
        if any(verdict and verdict.value for verdict in found):
            sizes = " to ".join(distinct(f"2^{log}" for log in (target.first, target.last)))
            bound = (
                f"{target.summary} {'≤' if target.summary == 'most' else '≥'} {target.bound:.2g}"
            )
            lines.append([target.title, sizes, bound, *map(verdict_cell, found)])
    yield from table(title, ["Work", "Sizes", "Bound", *CURVES], lines)
    if len(lines) < len(listed):
        yield f"\n{title}: {len(listed) - len(lines)} of {len(listed)} were not measured."


def markdown(machine: str, rows: list[Row], all_phases: bool) -> str:
    usual = [
        row
        for row in rows
        if row.log_size in USUAL_PHASE_SIZES
        and row.placement != "resident"
        and row.variant in ("uniform", "natural")
    ]
    lines = [machine]
    for work in TITLES:
        lines += timings(work, rows)
    lines += precomputation(rows)
    for work in ("msm", "batch", "ntt"):
        lines += phases(work, rows if all_phases else usual)
    lines += targets("Requirements", REQUIRED, rows)
    lines += targets("Goals", GOALS, rows)
    failures: dict[str, list[str]] = {}
    for row in rows:
        if row.problem:
            failures.setdefault(row.problem.replace("|", "\\|"), []).append(row.name)
    lines += table(
        "Failures",
        ["First row", "Rows", "Reason"],
        [[names[0], str(len(names)), reason] for reason, names in failures.items()],
    )
    return "\n".join(lines) + "\n"
