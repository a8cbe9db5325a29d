# SPDX-License-Identifier: MIT
"""The headline as an SVG: for each goal, the geometric mean of our speed over the peer's."""

import math
from collections.abc import Iterator
from html import escape

from rows import CURVES, Row
from targets import GOALS, Target, Verdict, verdicts

WIDTH, LEFT, RIGHT, TOP = 760, 200, 70, 78
BAR, PITCH = 14, 44
# Beyond this, a bar would dwarf the rest; the tables have those goals.
LARGEST_GOAL = 10
COLOURS = {"bls12-381": "#1f6feb", "bn254": "#d4760a"}
INK, FAINT = "#1f2328", "#59636e"


def text(x: float, y: float, words: str, colour: str = INK, extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" {extra}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def goal_bars(goal: Target, found: list[Verdict | None], top: int, scale: float) -> Iterator[str]:
    right_aligned = 'text-anchor="end"'
    sizes = f"2^{goal.first} to 2^{goal.last}, goal {goal.bound:g}×"
    yield text(LEFT - 10, top + 12, goal.title, INK, right_aligned)
    yield text(LEFT - 10, top + 27, sizes, FAINT, right_aligned + ' font-size="11"')
    for place, verdict in enumerate(found):
        if verdict and verdict.value:
            y, length = top + place * (BAR + 2), verdict.value * scale
            partial = "" if verdict.status in ("met", "MISSED") else " (some sizes)"
            yield box(LEFT, y, length, BAR, COLOURS[verdict.curve])
            yield text(LEFT + max(length, scale) + 5, y + 12, f"{verdict.value:.2f}×{partial}")


def chart(machine: str, rows: list[Row]) -> str | None:
    """None if nothing was measured beside a peer."""
    judged = [(goal, verdicts(goal, rows)) for goal in GOALS if goal.bound <= LARGEST_GOAL]
    judged = [(goal, found) for goal, found in judged if any(v and v.value for v in found)]
    if not judged:
        return None
    most = max(v.value for _, found in judged for v in found if v and v.value)
    scale = (WIDTH - LEFT - RIGHT) / math.ceil(most)
    bottom = TOP + len(judged) * PITCH
    title = "Speed over sppark's (on the CPU, over blst's), as a geometric mean of sizes"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}" '
        'font-family="sans-serif" font-size="13" role="img">',
        f"<title>{escape(title)}</title>",
        box(0, 0, WIDTH, bottom + 24, "#ffffff"),
        text(16, 24, title, INK, 'font-size="15" font-weight="bold"'),
        text(16, 43, machine, FAINT),
    ]
    for place, curve in enumerate(CURVES):
        x = LEFT + place * 110
        parts += [box(x, 54, 11, 11, COLOURS[curve]), text(x + 16, 64, curve.upper())]
    for place, (goal, found) in enumerate(judged):
        parts += goal_bars(goal, found, TOP + place * PITCH, scale)
    parts += [
        box(LEFT + scale, TOP - 5, 1, bottom - TOP + 2, INK),
        text(LEFT + scale, bottom + 12, "the peer", FAINT, 'text-anchor="middle"'),
        "</svg>\n",
    ]
    return "\n".join(parts)
