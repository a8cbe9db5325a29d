# SPDX-License-Identifier: MIT
"""The rows of the table, and what is measured for each."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field

CURVES = ("bls12-381", "bn254")
FIELD_BYTES = {"bls12-381": 48, "bn254": 32}
SCALAR_BYTES = 32

MSM_COLUMNS = (
    ("host", "uniform"),
    ("resident", "uniform"),
    ("device", "uniform"),
    ("device", "witness"),
    ("device", "equal"),
)
NTT_COLUMNS = (("device", "reversed"), ("device", "natural"), ("host", "natural"))

BATCH = 1000

# sppark gives a bucket to one thread, which adds up every point when all scalars are equal.
SPPARK_LARGEST_EQUAL = 14


@dataclass
class Row:
    work: str  # msm, ntt, batch for many MSMs in a call, or cpu for an MSM on the CPU
    curve: str
    group: str  # g1, g2, or fr for an NTT
    placement: str
    variant: str
    log_size: int
    peer: str  # sppark, blst or none
    ours_ms: list[float] = field(default_factory=list)
    peer_ms: list[float] = field(default_factory=list)
    phases_ms: dict[str, float] = field(default_factory=dict)
    peak_bytes: int = 0
    table_bytes: int = 0
    table_ms: float = 0
    checks: dict[str, bool] = field(default_factory=dict)
    error: str = ""

    @property
    def series(self) -> tuple[str, ...]:
        return self.work, self.curve, self.group, self.placement, self.variant

    @property
    def name(self) -> str:
        return f"{' '.join(self.series)} 2^{self.log_size}"

    @property
    def batch(self) -> int:
        return BATCH if self.work == "batch" else 1

    @property
    def degree(self) -> int:
        return 2 if self.group == "g2" else 1

    @property
    def point_bytes(self) -> int:
        return 0 if self.work == "ntt" else 2 * self.degree * FIELD_BYTES[self.curve]

    @property
    def input_bytes(self) -> int:
        return (self.point_bytes + self.batch * SCALAR_BYTES) << self.log_size

    @property
    def problem(self) -> str:
        if self.checks.get("ours") is False:
            return "our result is WRONG"
        if self.checks.get("peer") is False:
            return f"{self.peer}'s result DIFFERS"
        return self.error

    @property
    def ours(self) -> float | None:
        """The median time, if the result was checked and right."""
        return statistics.median(self.ours_ms) if self.checks.get("ours") else None

    @property
    def theirs(self) -> float | None:
        """The peer makes a batch's sums one by one, and only the first is timed."""
        if not (self.checks.get("peer") and self.peer_ms):
            return None
        return self.batch * statistics.median(self.peer_ms)

    @property
    def speedup(self) -> float | None:
        return self.theirs / self.ours if self.ours and self.theirs else None


def all_rows(sizes: list[int] | None) -> Iterator[Row]:
    """Rows that share inputs come together. Sizes beyond a series' largest are left out."""

    def logs(usual: list[int], largest: int) -> list[int]:
        return [log for log in sizes or usual if log <= largest]

    even = list(range(10, 27, 2))
    for group, largest in (("g1", 26), ("g2", 24)):
        for curve in CURVES:
            for placement, scalars in MSM_COLUMNS:
                for log in logs(even, largest):
                    too_slow = scalars == "equal" and log > SPPARK_LARGEST_EQUAL
                    peer = "none" if too_slow else "sppark"
                    yield Row("msm", curve, group, placement, scalars, log, peer)
                if (group, placement, scalars) == ("g1", "device", "uniform"):
                    for log in logs([20, 22, 24, 26], largest):
                        yield Row("msm", curve, group, "tables", scalars, log, "sppark")
    for curve in CURVES:
        for placement in ("device", "tables"):
            for log in logs([12], 14):
                yield Row("batch", curve, "g1", placement, "uniform", log, "sppark")
    for curve in CURVES:
        for placement, order in NTT_COLUMNS:
            for log in logs([*even, 27], 28):
                yield Row("ntt", curve, "fr", placement, order, log, "sppark")
    for log in logs([16, 20], 22):
        yield Row("cpu", "bls12-381", "g1", "host", "uniform", log, "blst")
