# SPDX-License-Identifier: MIT
"""What arrays should hold, by NumPy; field elements are Python's integers in NumPy's arrays."""

import itertools
import math
import random
from collections.abc import Sequence
from ctypes import c_size_t, c_void_p
from typing import Any

import numpy as np
from arrays import ALL, MODULI, Array, Mesh, Mode, Operation, Placement, Type, call

DTYPES = {Type.FLOAT32: "f4", Type.FLOAT64: "f8", Type.INT32: "i4", Type.INT64: "i8"}
COMBINE = {Mode.SUM: np.add, Mode.PROD: np.multiply, Mode.MIN: np.minimum, Mode.MAX: np.maximum}
R = 1 << 256

np.seterr(all="ignore")


def is_float(kind: Type) -> bool:
    return kind in (Type.FLOAT32, Type.FLOAT64)


def modes(kind: Type) -> list[Mode]:
    return list(Mode)[: 3 if kind in MODULI else 5]


def typed(kind: Type, values: Any) -> np.ndarray:
    if kind in MODULI:
        return np.asarray(np.asarray(values, object) % MODULI[kind], object)
    return np.asarray(values).astype(DTYPES[kind])


def encode(kind: Type, values: np.ndarray) -> np.ndarray:
    if kind not in MODULI:
        return np.array(values, order="C")
    stored = (int(value) * R % MODULI[kind] for value in values.flat)
    data = b"".join(value.to_bytes(32, "little") for value in stored)
    return np.frombuffer(data, "u8").reshape(*values.shape, 4).copy()


def poisoned(kind: Type, shape: Sequence[int]) -> np.ndarray:
    if kind in MODULI:
        return np.full((*shape, 4), 0x0123456789ABCDEF, "u8")
    return np.full(shape, -12345, DTYPES[kind])


def decode(kind: Type, data: np.ndarray) -> np.ndarray:
    if kind not in MODULI:
        return data
    raw, scale = data.tobytes(), pow(R, -1, MODULI[kind])
    stored = [int.from_bytes(raw[at : at + 32], "little") for at in range(0, len(raw), 32)]
    assert all(value < MODULI[kind] for value in stored), "an element is not reduced"
    return typed(kind, [value * scale for value in stored]).reshape(data.shape[:-1])


def span(data: np.ndarray) -> tuple[c_void_p, c_size_t]:
    return c_void_p(data.ctypes.data), c_size_t(data.nbytes)


def upload(mesh: Mesh, where: c_void_p, kind: Type, values: np.ndarray) -> Array:
    array, data = mesh.create(where, kind), encode(kind, values)
    array.call("write", *span(data))
    return array


def download(array: Array) -> np.ndarray:
    data = poisoned(array.type, array.shape)
    array.call("read", ALL, *span(data))
    return decode(array.type, data)


def move_chunk(direction: str, array: Array, index: int, data: np.ndarray) -> bool:
    """Reads or writes a chunk's buffer, if this rank has it."""
    memory = array.memory(index)
    if memory.buffer:
        ends = c_void_p(memory.stream), c_void_p(memory.buffer), c_size_t(0)
        call(f"buffer_{direction}", *ends, *span(data))
    return bool(memory.buffer)


def combine(kind: Type, mode: Mode, shape: Sequence[int], chunks: list[Any]) -> np.ndarray:
    total, seen = typed(kind, np.zeros(shape, int)), np.zeros(shape, bool)
    for slices, values in chunks:
        merged = typed(kind, COMBINE[mode](total[slices], values))
        total[(*slices, ...)] = np.where(seen[slices], merged, values)
        seen[slices] = True
    assert seen.all(), "the chunks leave a gap"
    return total


def same(found: np.ndarray, expected: np.ndarray) -> None:
    assert found.shape == expected.shape, (found.shape, expected.shape)
    np.testing.assert_array_equal(found, expected)


def check(array: Array, expected: np.ndarray) -> None:
    """Both the value that is read back, and what the chunks hold."""
    same(download(array), expected)
    mode, chunks, whole = Mode(array.call("mode")), [], True
    for index, (_, slices) in enumerate(array.placements()):
        part = expected[(*slices, ...)]
        data = poisoned(array.type, part.shape)
        if move_chunk("read", array, index, data):
            chunks.append((slices, decode(array.type, data)))
        elif part.size:
            whole = False
    if mode == Mode.REPLICA:
        for slices, values in chunks:
            same(values, expected[(*slices, ...)])
    elif whole:
        same(combine(array.type, mode, array.shape, chunks), expected)


def apply(kind: Type, operation: Operation, *operands: np.ndarray) -> np.ndarray:
    def invert(values: np.ndarray) -> np.ndarray:
        return np.frompyfunc(lambda x: pow(x, -1, MODULI[kind]) if x else 0, 1, 1)(values)

    def divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if kind in MODULI:
            return a * typed(kind, invert(b))
        return a / b if is_float(kind) else a // b

    functions = {
        Operation.COPY: lambda a: a,
        Operation.DIVIDE: divide,
        Operation.MULTIPLY_SUBTRACT: lambda a, b, c: typed(kind, a * b) - c,
        Operation.INVERT: invert,
        Operation.TO_MONTGOMERY: lambda a: a * typed(kind, R),
        Operation.FROM_MONTGOMERY: lambda a: a * typed(kind, pow(R, -1, MODULI[kind])),
        Operation.NEGATE: np.negative,
    }
    function = functions.get(operation) or getattr(np, operation.name.lower())
    return typed(kind, function(*operands))


def reduce(kind: Type, mode: Mode, axis: int, values: np.ndarray) -> np.ndarray:
    along = None if axis == ALL else axis
    if kind in MODULI and mode == Mode.PROD:
        product = np.frompyfunc(lambda a, b: a * b % MODULI[kind], 2, 1, identity=1)
        return typed(kind, product.reduce(values, axis=along, initial=1))
    return typed(kind, COMBINE[mode].reduce(values, axis=along, dtype=values.dtype))


def random_values(rng: random.Random, kind: Type, shape: Sequence[int]) -> np.ndarray:
    """Floats are small integers, so that no order of additions can change a result."""
    generator = np.random.default_rng(rng.getrandbits(32))
    if is_float(kind):
        return typed(kind, generator.integers(-2, 3, shape))
    if kind in MODULI:
        draws = (
            rng.getrandbits(300) if rng.random() < 0.9 else rng.randint(-2, 2)
            for _ in range(math.prod(shape))
        )
        return typed(kind, list(draws)).reshape(shape)
    limits = np.iinfo(DTYPES[kind])
    edges = generator.choice([limits.min, limits.max, -7, -1, 0, 1, 3], shape)
    odd = generator.integers(limits.min, limits.max, shape) | 1
    return typed(kind, np.where(generator.random(shape) < 0.2, edges, odd))


def random_slice(rng: random.Random, length: int) -> slice:
    if rng.random() < 0.4:
        return slice(None)
    return slice(rng.randint(0, length // 2), rng.randint(length // 2, length), rng.randint(1, 4))


def random_cuts(rng: random.Random, length: int) -> list[slice]:
    cut, step = rng.randint(0, length), rng.randint(2, 3)
    dealt = [slice(min(cut + first, length), None, step) for first in range(step)]
    halves = [slice(0, min(cut + rng.choice([0, 0, 2]), length)), slice(cut, None)]
    return rng.choice([[slice(None)], [slice(None)], halves, halves, [slice(0, cut), *dealt]])


def random_map(rng: random.Random, mesh: Mesh, shape: Sequence[int]) -> c_void_p:
    if rng.random() < 0.1:
        return mesh.map("replicated", shape)
    if shape and rng.random() < 0.3:
        return mesh.map(rng.choice(["blocks", "cyclic"]), shape, rng.randrange(len(shape)))
    cut_axes = rng.sample(range(len(shape)), min(len(shape), 2))
    cuts = [random_cuts(rng, n) if i in cut_axes else [slice(None)] for i, n in enumerate(shape)]
    boxes = list(itertools.product(*cuts))
    boxes += [tuple(random_slice(rng, n) for n in shape) for _ in range(rng.choice([0, 0, 1, 3]))]
    rng.shuffle(boxes)
    placements: list[Placement] = [(rng.randrange(mesh.devices), box) for box in boxes]
    return mesh.map_of(shape, placements)


def random_array(
    rng: random.Random, mesh: Mesh, kind: Type, shape: Sequence[int]
) -> tuple[Array, np.ndarray]:
    """In a mode other than replica, each chunk is written with values of its own."""
    where, values = random_map(rng, mesh, shape), random_values(rng, kind, shape)
    if rng.random() < 0.6:
        return upload(mesh, where, kind, values), values
    array, mode, chunks = mesh.create(where, kind), rng.choice(modes(kind)[1:]), []
    for index, (_, slices) in enumerate(array.placements()):
        chunks.append((slices, random_values(rng, kind, values[(*slices, ...)].shape)))
        move_chunk("write", array, index, encode(kind, chunks[-1][1]))
    array.call("assume_mode", mode)
    return array, combine(kind, mode, shape, chunks)
