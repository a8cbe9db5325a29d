# SPDX-License-Identifier: MIT
"""Distributed arrays on one card, beside CuPy in the same process and on the same memory."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from arrays import (
    ALL,
    MODULI,
    Array,
    Backend,
    Mesh,
    Mode,
    Operation,
    Type,
    acquire,
    count_cards,
    library,
)

GIB = 1 << 30
SIDE = 1 << 14  # of a square of float32 that fills 1 GiB
MATRIX = 8192
SAMPLES = 7
# Montgomery multiplications of 255 bits in a second, measured on an H100 80GB HBM3.
MULTIPLIER_LIMIT = 59.9e9

Work = Callable[[], object]


class Bench:
    def __init__(self, cupy: Any, mesh: Mesh) -> None:
        self.cupy, self.mesh = cupy, mesh
        self.bandwidth = 0.0

    def seconds(self, *works: Work, calls: int = 20) -> list[float]:
        """The works take turns; a sample is the wall time of several queued calls."""
        samples: list[list[float]] = [[] for _ in works]
        for _ in range(SAMPLES + 1):
            for work, times in zip(works, samples, strict=True):
                self.cupy.cuda.runtime.deviceSynchronize()
                start = time.perf_counter()
                for _ in range(calls):
                    work()
                self.cupy.cuda.runtime.deviceSynchronize()
                times.append((time.perf_counter() - start) / calls)
        return [statistics.median(times[1:]) for times in samples]

    def view(self, array: Array) -> Any:
        self.cupy.cuda.runtime.deviceSynchronize()
        return self.cupy.from_dlpack(array.export(0))

    def random(self, *shape: int) -> tuple[Array, Any]:
        array = self.mesh.create(self.mesh.map("blocks", shape, 0), Type.FLOAT32)
        view = self.view(array)
        view[...] = self.cupy.random.random(shape, dtype="float32")
        return array, view

    def compare(self, name: str, ours: Array, theirs: Any) -> None:
        if not self.cupy.allclose(self.view(ours), theirs, rtol=1e-4, atol=1e-6):
            sys.exit(f"{name}: the result differs from CuPy's")

    def float_row(self, name: str, gibibytes: int, ours: Work, theirs: Work) -> None:
        mine, peer = self.seconds(ours, theirs)
        share = gibibytes * GIB / mine / self.bandwidth
        verdict = "met" if mine <= peer and share >= 0.85 else "MISSED"
        cells = f"{mine * 1e3:.3f} | {peer * 1e3:.3f} | {peer / mine:.1%} | {share:.1%}"
        print(f"| {name} | {cells} | {verdict} |", flush=True)

    def floats(self) -> None:
        cupy, two = self.cupy, self.cupy.float32(2)
        (a, x), (b, y), (c, z), (out, _) = (self.random(SIDE, SIDE) for _ in range(4))
        (row, r), into = self.random(SIDE), cupy.empty_like(x)
        (copy,) = self.seconds(lambda: into.data.copy_from_device_async(x.data, GIB))
        self.bandwidth = 2 * GIB / copy
        print(f"The card copies {self.bandwidth / 1e9:.0f} GB/s, reads and writes together.\n")
        print("| 1 GiB of float32 | ms | CuPy, ms | of CuPy's speed | of the copy's | target |")
        print("|---|---|---|---|---|---|")
        fused = cupy.ElementwiseKernel("T a, T b, T c", "T out", "out = a * b - c")
        steps: list[tuple[str, int, Operation, list[Array | bytes], Work]] = [
            ("a + b", 3, Operation.ADD, [a, b], partial(cupy.add, x, y, into)),
            (
                "2 a",
                2,
                Operation.MULTIPLY,
                [a, two.tobytes()],
                partial(cupy.multiply, x, two, into),
            ),
            ("a + a row", 2, Operation.ADD, [a, row], partial(cupy.add, x, r, into)),
            ("a b - c", 4, Operation.MULTIPLY_SUBTRACT, [a, b, c], partial(fused, x, y, z, into)),
        ]
        for name, gibibytes, operation, operands, theirs in steps:
            self.float_row(name, gibibytes, partial(out.compute, operation, *operands), theirs)
            self.compare(name, out, into)
        for mode, axis in ((Mode.SUM, ALL), (Mode.MAX, ALL), (Mode.SUM, 0), (Mode.SUM, 1)):
            name = mode.name.lower() + ("" if axis == ALL else f" along axis {axis} of {SIDE}²")
            theirs = partial(getattr(x, mode.name.lower()), axis=None if axis == ALL else axis)
            self.float_row(name, 1, partial(discard, a, "reduce", mode, axis), theirs)
            self.compare(name, a.derive("reduce", mode, axis), theirs())

    def field(self, kind: Type) -> None:
        modulus, count = MODULI[kind], GIB // 32
        a, b, out = (self.mesh.create(self.mesh.map("blocks", [count], 0), kind) for _ in range(3))

        def stored(value: int) -> bytes:
            return ((value << 256) % modulus).to_bytes(32, "little")

        a.call("powers", stored(5), None)
        b.call("powers", stored(7), None)
        cases: list[tuple[Operation, list[Array], Callable[[int, int], int]]] = [
            (Operation.ADD, [a, b], lambda x, y: x + y),
            (Operation.MULTIPLY, [a, b], lambda x, y: x * y),
            (Operation.INVERT, [a], lambda x, _: pow(x, -1, modulus)),
        ]
        for operation, operands, exact in cases:
            (seconds,) = self.seconds(partial(out.compute, operation, *operands), calls=10)
            view = self.view(out)
            for at in range(0, count, count // 64 - 1):
                expected = exact(pow(5, at, modulus), pow(7, at, modulus))
                if view[at].get().tobytes() != stored(expected):
                    sys.exit(f"{kind.name} {operation.name}: element {at} differs from Python's")
            share = count / seconds / min(self.bandwidth / 96, MULTIPLIER_LIMIT)
            judged = f"{share:.1%} | {'met' if share >= 0.85 else 'MISSED'}"
            name = f"{kind.name.replace('_', '-')} {operation.name.lower()}"
            cells = f"{name} | {seconds * 1e3:.3f} | {count / seconds / 1e9:.1f}"
            print(f"| {cells} | {judged if len(operands) == 2 else ' | none'} |", flush=True)

    def fields(self) -> None:
        print("\n| 2^25 field elements | ms | G/s | of the lower limit | target |")
        print("|---|---|---|---|---|")
        for kind in MODULI:
            self.field(kind)

    def product(self) -> None:
        (a, x), (b, y) = self.random(MATRIX, MATRIX), self.random(MATRIX, MATRIX)
        # CuPy goes first, since that loads a cuBLAS which only Python's packages may have.
        theirs = x @ y
        mine, peer = self.seconds(partial(discard, a, "matmul", b.handle), lambda: x @ y, calls=3)
        self.compare("the matrix product", a.derive("matmul", b.handle), theirs)
        how = "cuBLAS" if self.mesh.stats()["cublas_calls"] else "our kernel"
        print("\n| float32 matrix product | ms | CuPy, ms | of CuPy's speed | target |")
        print("|---|---|---|---|---|")
        cells = f"{mine * 1e3:.2f} | {peer * 1e3:.2f} | {peer / mine:.1%}"
        print(f"| {MATRIX}², by {how} | {cells} | {'met' if peer / mine >= 0.95 else 'MISSED'} |")


def discard(array: Array, name: str, *arguments: object) -> None:
    array.derive(name, *arguments).free()


def main() -> None:
    if not count_cards():
        print("Skipped: there is no CUDA card.")
        return
    try:
        cupy = importlib.import_module("cupy")
    except ImportError:
        print("Skipped: CuPy is not installed.")
        return
    claim = acquire()
    bench = Bench(cupy, Mesh(claim, backend=Backend.CUDA))
    print(f"CuPy {cupy.__version__}; medians of {SAMPLES} samples of queued calls.")
    for table in (bench.floats, bench.fields, bench.product):
        table()
        bench.mesh.clear()
    bench.mesh.close()
    library.gpusched_claim_release(claim)


if __name__ == "__main__":
    main()
