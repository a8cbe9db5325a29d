# SPDX-License-Identifier: MIT
"""A seeded chain of operations on random shapes, maps and modes, checked after each step."""

import math
import random
from collections.abc import Sequence
from ctypes import c_uint

import model
import numpy as np
from arrays import ALL, MODULI, Array, Mesh, Mode, Operation, Type, lengths

STEPS = 6
ARITIES = dict(zip(Operation, [1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 1, 1, 1], strict=True))
ORDERED = {Operation.ABSOLUTE, Operation.MINIMUM, Operation.MAXIMUM}
FIELD_ONLY = {Operation.INVERT, Operation.TO_MONTGOMERY, Operation.FROM_MONTGOMERY}


class Chain:
    def __init__(self, mesh: Mesh, seed: int) -> None:
        self.mesh, self.rng = mesh, random.Random(seed)
        self.kind = list(Type)[seed % len(Type)]
        self.restart()

    def length(self) -> int:
        return 0 if self.rng.random() < 0.02 else self.rng.choice([1, 2, 3, 4, 5, 7, 8, 12])

    def fresh(self, shape: Sequence[int]) -> tuple[Array, np.ndarray]:
        return model.random_array(self.rng, self.mesh, self.kind, shape)

    def restart(self) -> None:
        shape = [self.length() for _ in range(self.rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]))]
        if len(shape) in (1, 2):
            shape[self.rng.randrange(len(shape))] = self.rng.randint(1, 90)
        self.array, self.values = self.fresh(shape)

    def stays_exact(self) -> bool:
        values = self.values
        if values.size > 1500:
            return False
        return not model.is_float(self.kind) or bool(
            np.all((abs(values) <= 64) & (values % 1 == 0))
        )

    def broadcastable(self, shape: Sequence[int]) -> list[int]:
        tail = shape[self.rng.randint(0, len(shape)) :] if self.rng.random() < 0.4 else shape
        return [1 if self.rng.random() < 0.2 else length for length in tail]

    def operand(self, shape: Sequence[int]) -> tuple[Array | bytes, np.ndarray]:
        if self.rng.random() < 0.7:
            return self.fresh(self.broadcastable(shape))
        value = model.random_values(self.rng, self.kind, ())
        return model.encode(self.kind, value).tobytes(), value

    def compute(self) -> None:
        excluded = ORDERED if self.kind in MODULI else FIELD_ONLY
        operation = self.rng.choice([one for one in Operation if one not in excluded])
        result, shape = self.array, self.array.shape
        if self.rng.random() < 0.7:
            shape = (2, *shape) if self.rng.random() < 0.2 else shape
            result = self.fresh(shape)[0]
        operands = [self.operand(shape) for _ in range(ARITIES[operation])]
        if self.rng.random() < 0.9:
            operands[self.rng.randrange(len(operands))] = self.array, self.values
        self.array = result.compute(operation, *(operand for operand, _ in operands))
        values = model.apply(self.kind, operation, *(values for _, values in operands))
        self.values = np.broadcast_to(values, shape)
        assert result.call("mode") == Mode.REPLICA

    def change_mode(self) -> None:
        mode = self.rng.choice(model.modes(self.kind))
        self.array.call("change_mode", mode)
        assert self.array.call("mode") == mode

    def reshard(self) -> None:
        mode, where = (
            self.array.call("mode"),
            model.random_map(self.rng, self.mesh, self.array.shape),
        )
        self.array = self.array.derive("reshard", where)
        assert self.array.call("mode") == mode

    def reduce(self) -> None:
        mode = self.rng.choice(
            model.modes(self.kind)[1:] if self.values.size else [Mode.SUM, Mode.PROD]
        )
        axis = self.rng.randrange(ALL, self.values.ndim)
        if model.is_float(self.kind) and mode == Mode.PROD:
            self.values = np.asarray(self.values % 2 * 2 - 1, self.values.dtype)
            self.array = model.upload(self.mesh, self.array.map, self.kind, self.values)
        self.array = self.array.derive("reduce", mode, axis)
        self.values = model.reduce(self.kind, mode, axis, self.values)
        assert self.array.call("mode") == mode

    def matmul(self) -> None:
        shape = self.array.shape
        if not shape:
            return
        batch = self.broadcastable(shape[:-2])
        batch = [2, *batch] if len(batch) == len(shape[:-2]) and self.rng.random() < 0.3 else batch
        on_left, vector = self.rng.random() < 0.5, self.rng.random() < 0.15
        depth = shape[-1] if on_left else shape[-2:][0]
        sides = [depth, self.length()][:: 1 if on_left else -1]
        factors = [(self.array, self.values), self.fresh([depth] if vector else batch + sides)]
        (a, x), (b, y) = factors[:: 1 if on_left else -1]
        self.array = a.derive("matmul", b.handle)
        product = x @ y if depth else np.zeros(x.shape, int) @ np.zeros(y.shape, int)
        self.values = model.typed(self.kind, product)
        assert self.array.call("mode") == Mode.SUM

    def transpose(self) -> None:
        order = self.rng.sample(range(self.values.ndim), self.values.ndim)
        self.array = self.array.derive("transpose", (c_uint * len(order))(*order))
        self.values = self.values.transpose(order)

    def reshape(self) -> None:
        """A new axis of length 1 suits any map."""
        self.values = np.expand_dims(self.values, self.rng.randint(0, self.values.ndim))
        viewed, self.array = self.array, self.array.derive("reshape", *lengths(self.values.shape))
        viewed.free()

    def powers(self) -> None:
        if self.kind not in MODULI:
            return
        base, first = model.random_values(self.rng, self.kind, [2])
        scalars = (
            model.encode(self.kind, model.typed(self.kind, x)).tobytes() for x in (base, first)
        )
        self.array.call("powers", *scalars)
        series = [
            first * pow(base, i, MODULI[self.kind]) for i in range(math.prod(self.array.shape))
        ]
        self.values = model.typed(self.kind, series).reshape(self.array.shape)


def run_chain(mesh: Mesh, seed: int) -> None:
    names = ["compute"] * 4 + ["change_mode", "reshard", "reduce", "matmul"] * 2
    names += ["transpose", "reshape", "powers"]
    chain, history = Chain(mesh, seed), ["write"]
    try:
        model.check(chain.array, chain.values)
        for _ in range(STEPS):
            if not chain.stays_exact() or chain.values.ndim > 6:
                chain.restart()
            history.append(chain.rng.choice(names))
            getattr(chain, history[-1])()
            model.check(chain.array, chain.values)
    except Exception as error:
        error.add_note(f"seed {seed}, {chain.kind.name}, after {', '.join(history)}")
        raise
    finally:
        mesh.clear()
