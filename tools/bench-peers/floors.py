# SPDX-License-Identifier: MIT
"""The least time that each phase needs at an H100's rates; docs/benchmarks.md has the model."""

import math

from rows import FIELD_BYTES, SCALAR_BYTES, Row

# Rates for each millisecond, measured on an H100 80GB HBM3.
MULTIPLICATIONS = {48: 27.3e6, 32: 59.9e6}  # by the field's bytes
DEVICE_BYTES = 2990e6
UPLOAD_BYTES = 53.6e6
DOWNLOAD_BYTES = 55.2e6

SCALAR_BITS = {"bls12-381": 255, "bn254": 254}
# An affine addition with a shared inversion; a product in Fp2 takes three.
MULTIPLICATIONS_AN_ADDITION = {"g1": 6, "g2": 18}
DIGIT_BYTES = 4


def msm_floors(row: Row) -> dict[str, float]:
    count = 1 << row.log_size
    dense, ones = (0.1 * count, 0.45 * count) if row.variant == "witness" else (count, 0)
    bits = SCALAR_BITS[row.curve]

    def buckets(width: int) -> int:
        """With a table for each window, they all share one set."""
        return (1 if row.placement == "tables" else math.ceil(bits / width)) << width

    width = min(range(1, 32), key=lambda width: math.ceil(bits / width) * dense + buckets(width))
    windows = math.ceil(bits / width)
    addition = MULTIPLICATIONS_AN_ADDITION[row.group] / MULTIPLICATIONS[FIELD_BYTES[row.curve]]
    uploaded = {"host": row.input_bytes, "resident": count * SCALAR_BYTES}
    digit_bytes = windows * dense * DIGIT_BYTES
    return {
        "upload": uploaded.get(row.placement, 0) / UPLOAD_BYTES,
        "digits": (count * SCALAR_BYTES + digit_bytes) / DEVICE_BYTES,
        "sort": 2 * digit_bytes / DEVICE_BYTES,
        "accumulate": (windows * dense + ones) * addition,
        "reduce": buckets(width) * addition,
    }


def ntt_floors(row: Row) -> dict[str, float]:
    copied = row.input_bytes if row.placement == "host" else 0
    return {
        "upload": copied / UPLOAD_BYTES,
        "transform": (row.log_size << row.log_size) / 2 / MULTIPLICATIONS[SCALAR_BYTES],
        "download": copied / DOWNLOAD_BYTES,
    }


def phase_floors(row: Row) -> dict[str, float]:
    """In milliseconds, without the phases that the row does not need."""
    if row.work == "cpu":
        return {}
    floors = ntt_floors(row) if row.work == "ntt" else msm_floors(row)
    return {phase: row.batch * floor for phase, floor in floors.items() if floor}
