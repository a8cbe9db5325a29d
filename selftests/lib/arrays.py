# SPDX-License-Identifier: MIT
"""gpusched/array.h through ctypes, for tests and benchmarks. Host memory is given by address."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import byref, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
library = ctypes.CDLL(str(BUILD / "lib/libgpusched-compute.so"))
library.gpusched_last_error.restype = ctypes.c_char_p
for getter in ("array_map", "mesh_stream", "stream_handle"):
    getattr(library, f"gpusched_{getter}").restype = c_void_p

Type = IntEnum("Type", "FLOAT32 FLOAT64 INT32 INT64 BLS12_381 BN254")
Mode = IntEnum("Mode", "REPLICA SUM PROD MIN MAX", start=0)
Operation = IntEnum(
    "Operation",
    "COPY NEGATE ABSOLUTE ADD SUBTRACT MULTIPLY DIVIDE MINIMUM MAXIMUM MULTIPLY_SUBTRACT INVERT "
    "TO_MONTGOMERY FROM_MONTGOMERY",
    start=0,
)
Backend = IntEnum("Backend", "CUDA CPU")
MODULI = {
    Type.BLS12_381: 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001,
    Type.BN254: 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001,
}
ALL = -1
FOREVER = EVERY = (1 << 64) - 1

Placement = tuple[int, tuple[slice, ...]]


class Chunk(ctypes.Structure):
    _fields_ = [("device", c_uint32), ("slices", c_uint64 * 3 * 8)]


class KernelCall(ctypes.Structure):
    _fields_ = [
        ("chunk", Chunk),
        ("index", c_size_t),
        ("count", c_size_t),
        ("stream", c_void_p),
        ("result", c_void_p),
        ("inputs", c_void_p * 16),
    ]


class Memory(ctypes.Structure):
    _fields_ = [("count", c_size_t), ("stream", c_void_p), ("buffer", c_void_p), ("raw", c_void_p)]


class ClaimOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("flags", c_uint32),
        ("priority", c_int),
        ("min_cards", c_uint32),
        ("max_cards", c_uint32),
        ("candidates_and_group", c_uint64 * 3),
        ("memory", c_uint64),
    ]


class RuntimeOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("backend", c_int),
        ("devices", c_uint32),
        ("cpu_threads", c_uint64),
        ("memory_budget", c_uint64),
    ]


def call(name: str, *arguments: object) -> int:
    result: int = getattr(library, f"gpusched_{name}")(*arguments)
    if result < 0:
        raise OSError(-result, library.gpusched_last_error().decode())
    return result


def make(name: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def sized(kind: type[ctypes.Structure], **fields: int) -> object:
    return byref(kind(size=ctypes.sizeof(kind), **fields))


def acquire(**options: int) -> c_void_p:
    return make("claim_acquire", sized(ClaimOptions, **options), c_uint64(FOREVER))


def count_cards() -> int:
    most, bytes_for_each = 64, 1024
    return call("discover", 0, ctypes.create_string_buffer(most * bytes_for_each), c_size_t(most))


def lengths(shape: Sequence[int]) -> tuple[int, object]:
    return len(shape), (c_uint64 * len(shape))(*shape)


def capsule_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((f"PyCapsule_{name}", ctypes.pythonapi))


class Tensor:
    """An exported chunk, for one call of numpy.from_dlpack() or cupy.from_dlpack()."""

    def __init__(self, handle: c_void_p) -> None:
        self.handle = handle

    def __dlpack_device__(self) -> tuple[int, int]:
        words = ctypes.cast(self.handle, ctypes.POINTER(c_int))
        return words[2], words[3]

    def __dlpack__(self, **_: object) -> object:
        new = capsule_function("New", ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)
        return new(self.handle, b"dltensor", None)


class Mesh:
    """A runtime and its mesh, which frees what was made on it."""

    def __init__(self, claim: c_void_p | None, job: c_void_p | None = None, **options: int) -> None:
        self.runtime = make("runtime_open", claim, sized(RuntimeOptions, **options))
        self.handle = make("mesh_open", self.runtime, job)
        self.devices = call("mesh_devices", self.handle)
        self.arrays: list[Array] = []
        self.maps: list[c_void_p] = []

    def clear(self) -> None:
        while self.arrays:
            self.arrays[-1].free()
        while self.maps:
            library.gpusched_map_free(self.maps.pop())

    def close(self) -> None:
        self.clear()
        library.gpusched_mesh_close(self.handle)
        library.gpusched_runtime_close(self.runtime)

    def stats(self) -> dict[str, int]:
        names = ("size", "bytes_from_devices", "bytes_from_ranks", "rounds", "cublas_calls")
        counts = (c_uint64 * len(names))(8 * len(names))
        call("mesh_get_stats", self.handle, counts)
        return dict(zip(names, counts, strict=True))

    def map(self, kind: str, shape: Sequence[int], *arguments: object) -> c_void_p:
        self.maps.append(make(f"map_{kind}", self.handle, *lengths(shape), *arguments))
        return self.maps[-1]

    def map_of(self, shape: Sequence[int], placements: Sequence[Placement]) -> c_void_p:
        chunks = (Chunk * len(placements))()
        for chunk, (device, slices) in zip(chunks, placements, strict=True):
            chunk.device = device
            for axis, part in enumerate(slices):
                stop = EVERY if part.stop is None else part.stop
                chunk.slices[axis][:] = part.start or 0, stop, part.step or 0
        return self.map("create", shape, chunks, c_size_t(len(chunks)))

    def create(self, where: c_void_p, kind: Type) -> "Array":
        return Array(self, make("array_create", where, kind))

    def adopt(self, where: c_void_p, kind: Type, sources: Sequence[Any]) -> "Array":
        capsules = [source.__dlpack__() for source in sources]
        pointer = capsule_function("GetPointer", c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensors = (c_void_p * len(sources))(*(pointer(one, b"dltensor") for one in capsules))
        handle = make("array_from_dlpack", where, kind, tensors, c_size_t(len(sources)))
        rename = capsule_function("SetName", c_int, ctypes.py_object, ctypes.c_char_p)
        for capsule in capsules:
            rename(capsule, b"used_dltensor")
        return Array(self, handle)


class Array:
    def __init__(self, mesh: Mesh, handle: c_void_p) -> None:
        self.mesh, self.handle = mesh, handle
        self.map = c_void_p(library.gpusched_array_map(handle))
        self.type = Type(call("array_type", handle))
        shape = (c_uint64 * 8)()
        axes = call("map_shape", self.map, shape)
        self.shape = tuple(shape[:axes])
        mesh.arrays.append(self)

    def free(self) -> None:
        self.mesh.arrays.remove(self)
        library.gpusched_array_free(self.handle)

    def call(self, name: str, *arguments: object) -> int:
        return call(f"array_{name}", self.handle, *arguments)

    def derive(self, name: str, *arguments: object) -> "Array":
        return Array(self.mesh, make(f"array_{name}", self.handle, *arguments))

    def placements(self) -> list[Placement]:
        chunks = [Chunk() for _ in range(call("map_chunks", self.map))]
        for index, chunk in enumerate(chunks):
            call("map_get_chunk", self.map, c_size_t(index), byref(chunk))
        axes = len(self.shape)
        return [(one.device, tuple(slice(*part) for part in one.slices[:axes])) for one in chunks]

    def memory(self, index: int) -> Memory:
        memory = Memory()
        self.call("get_memory", c_size_t(index), byref(memory))
        return memory

    def compute(self, operation: int, *operands: "Array | bytes") -> "Array":
        pairs = (c_void_p * 2 * len(operands))()
        for pair, operand in zip(pairs, operands, strict=True):
            if isinstance(operand, Array):
                pair[0] = operand.handle
            else:
                pair[1] = ctypes.cast(ctypes.c_char_p(operand), c_void_p)
        self.call("compute", operation, pairs, c_size_t(len(operands)))
        return self

    def run(self, inputs: Sequence["Array"], kernel: Callable[[KernelCall], int]) -> None:
        prototype = ctypes.CFUNCTYPE(c_int, ctypes.POINTER(KernelCall), c_void_p)
        handles = (c_void_p * len(inputs))(*(array.handle for array in inputs))
        function = prototype(lambda work, _: kernel(work.contents))
        self.call("run", handles, c_size_t(len(inputs)), function, None)

    def export(self, index: int) -> Tensor:
        return Tensor(make("array_to_dlpack", self.handle, c_size_t(index)))
