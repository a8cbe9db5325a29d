# SPDX-License-Identifier: MIT
"""Chunks in others' hands: kernels of the caller's, NumPy and CuPy."""

import ctypes
import errno
import importlib
import importlib.util
import random
import sys
import unittest
from typing import Any

import model
import numpy as np
from arrays import ALL, KernelCall, Mode, Operation, Type, call, library
from rig import TIER, MeshTest

HAS_CUPY = TIER == "gpu" and importlib.util.find_spec("cupy") is not None
peer: Any = importlib.import_module("cupy") if HAS_CUPY else np


def on_host(array: Any) -> np.ndarray:
    return array.get() if HAS_CUPY else array


def settle() -> None:
    if HAS_CUPY:
        peer.cuda.runtime.deviceSynchronize()


def at_address(address: int, count: int, dtype: str) -> Any:
    size = count * np.dtype(dtype).itemsize
    if not HAS_CUPY:
        return np.frombuffer((ctypes.c_char * size).from_address(address), dtype)
    memory = peer.cuda.UnownedMemory(address, size, None, 0)
    return peer.ndarray(count, dtype, peer.cuda.MemoryPointer(memory, 0))


@unittest.skipUnless(TIER == "cpu" or HAS_CUPY, "CuPy is not installed")
class Sharing(MeshTest):
    def test_own_kernel_gets_aligned_chunks_of_any_types(self) -> None:
        def kernel(work: KernelCall) -> int:
            def run() -> None:
                a = at_address(work.inputs[0], work.count, "i4")
                b = at_address(work.inputs[1], work.count, "f4")
                at_address(work.result, work.count, "f8")[...] = a.astype("f8") * b

            if not HAS_CUPY:
                run()
                return 0
            handle = library.gpusched_stream_handle(ctypes.c_void_p(work.stream))
            with peer.cuda.ExternalStream(handle):
                run()
            return 0

        for rng in map(random.Random, range(20)):
            a, x = model.random_array(rng, self.mesh, Type.INT32, (7, 9))
            b, y = model.random_array(rng, self.mesh, Type.FLOAT32, (7, 1))
            out, _ = model.random_array(rng, self.mesh, Type.FLOAT64, (7, 9))
            out.run([a, b], kernel)
            model.check(out, x.astype("f8") * y)
        with self.assertRaisesRegex(OSError, r"for chunk \d+, on device \d") as caught:
            out.run([], lambda _: -errno.EDOM)
        self.assertEqual(caught.exception.errno, errno.EDOM)

    def test_exported_chunks_share_memory_and_outlive_the_array(self) -> None:
        for kind in Type:
            values = model.random_values(random.Random(9), kind, (7, 5))
            array = model.upload(self.mesh, self.mesh.map("cyclic", (7, 5), 0), kind, values)
            tensor = peer.from_dlpack(array.export(1))
            model.same(on_host(tensor), model.encode(kind, values[1::3]))
            array.compute(Operation.ADD, array, array).free()
            model.upload(self.mesh, self.mesh.map("cyclic", (7, 5), 0), kind, values)
            model.same(on_host(tensor), model.encode(kind, model.typed(kind, 2 * values[1::3])))

    def test_imported_tensors_share_memory_and_are_given_back(self) -> None:
        for kind in Type:
            values = model.random_values(random.Random(10), kind, (7, 5))
            # A tensor of numbers that starts one element into its memory is not aligned to 16.
            parts = [model.encode(kind, values[first::3]) for first in range(3)]
            lead = 4 if kind in model.MODULI else 1
            padded = [np.concatenate([part.ravel()[:lead], part.ravel()]) for part in parts]
            tensors = [
                peer.array(p)[lead:].reshape(q.shape) for p, q in zip(padded, parts, strict=True)
            ]
            references = sys.getrefcount(tensors[0])
            settle()
            array = self.mesh.adopt(self.mesh.map("cyclic", (7, 5), 0), kind, tensors)
            self.assertGreater(sys.getrefcount(tensors[0]) - references, 0)
            model.check(array.derive("reshard", self.mesh.map("blocks", (7, 5), 1)), values)
            model.check(
                array.derive("reduce", Mode.SUM, ALL), model.reduce(kind, Mode.SUM, ALL, values)
            )
            array.compute(Operation.NEGATE, array).free()
            model.same(on_host(tensors[2]), model.encode(kind, model.typed(kind, -values[2::3])))
            self.assertEqual(sys.getrefcount(tensors[0]) - references, 0)

    def test_tensors_that_do_not_fit_are_refused(self) -> None:
        where, good = self.mesh.map("blocks", (6, 4), 0), peer.zeros((2, 4), "f4")
        for text, last in [
            ("tensor 2 .* axis 1 has length 5, not 4", [peer.zeros((2, 5), "f4")]),
            ("axis 1 has length 5, not 4", [peer.zeros((2, 6), "f4")[:, :5]]),
            ("not float32", [peer.zeros((2, 4), "i4")]),
            ("1 axes, not 2", [peer.zeros(8, "f4")]),
            ("not packed", [peer.zeros((4, 2), "f4").T]),
            ("3 chunks, but 2 tensors", []),
            *([(r"device \(1, 0\), not \(2, 0\)", [on_host(good)])] if HAS_CUPY else []),
        ]:
            with self.assertRaisesRegex(OSError, text):
                self.mesh.adopt(where, Type.FLOAT32, [good, good, *last])


@unittest.skipUnless(HAS_CUPY, "CuPy is not installed")
class BesideCupy(MeshTest):
    def test_large_random_floats_match(self) -> None:
        rng, mesh = random.Random(11), self.mesh
        for kind, tolerance in ((Type.FLOAT32, 1e-4), (Type.FLOAT64, 1e-12)):
            shapes = (3, 700, 1030), (700, 1), (1030, 515)
            x, y, z = (
                peer.random.RandomState(1).rand(*s, dtype=model.DTYPES[kind]) for s in shapes
            )
            a, b, c = (
                model.upload(mesh, model.random_map(rng, mesh, v.shape), kind, v.get())
                for v in (x, y, z)
            )
            out = mesh.create(model.random_map(rng, mesh, x.shape), kind)
            # CuPy's product loads cuBLAS first, wherever Python's packages keep it.
            pairs = [
                (x @ z, a.derive("matmul", c.handle)),
                (x / y, out.compute(Operation.DIVIDE, a, b)),
            ]
            for axis in range(ALL, 3):
                along = None if axis == ALL else axis
                pairs.append((x.sum(along), a.derive("reduce", Mode.SUM, axis)))
                pairs.append((x.min(along), a.derive("reduce", Mode.MIN, axis)))
            for theirs, ours in pairs:
                np.testing.assert_allclose(model.download(ours), theirs.get(), rtol=tolerance)
        self.assertGreater(mesh.stats()["cublas_calls"], 0)

    def test_a_chunk_may_have_more_than_2_to_the_32_elements(self) -> None:
        shape, mesh = (65537, 65537), self.mesh
        if peer.cuda.Device().mem_info[0] < 64 << 30:
            self.skipTest("the card has under 64 GiB free")
        values = np.arange(shape[0], dtype="i4")
        row = model.upload(mesh, mesh.map("blocks", values.shape, 0), Type.INT32, values)
        array = mesh.create(mesh.map_of(shape, [(1, (slice(None),) * 2)]), Type.INT32)
        array.compute(Operation.COPY, row).compute(Operation.ADD, array, array)
        model.check(array.derive("reduce", Mode.SUM, 0), values * np.int32(2 * shape[0]))
        model.check(array.derive("reduce", Mode.MAX, 1), np.full(shape[0], 2 * 65536))
        call("mesh_wait", mesh.handle)
