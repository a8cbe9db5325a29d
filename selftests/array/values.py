# SPDX-License-Identifier: MIT
"""Results, in one process."""

import errno
import itertools
import random
import subprocess
import unittest
from ctypes import c_uint
from fractions import Fraction

import model
import numpy as np
from arrays import ALL, BUILD, MODULI, Mesh, Mode, Operation, Type, call, lengths, library
from chains import run_chain
from rig import TIER, TIGHT_BUDGET, MeshTest, bytes_in_use, cases, open_mesh


def reshard_in_many_rounds(mesh: Mesh) -> None:
    values = np.arange(3 * 100 * 131, dtype="i4").reshape(3, 100, 131)
    array = model.upload(mesh, mesh.map("cyclic", values.shape, 2), Type.INT32, values)
    for where in (mesh.map("replicated", values.shape), mesh.map("blocks", values.shape, 1)):
        array.call("change_mode", Mode.SUM)
        old, array = array, array.derive("reshard", where)
        old.free()
        model.check(array, values)
    mesh.clear()


class Values(MeshTest):
    def test_random_chains_match_numpy_and_python(self) -> None:
        for seed in cases(cpu=600, cudasim=120, gpu=180):
            run_chain(self.mesh, seed)

    def test_special_floats_behave_as_in_numpy(self) -> None:
        edges = [0.0, -0.0, 0.1, -3.7, 1e-42, 3e38, np.inf, -np.inf, np.nan]
        for kind in (Type.FLOAT32, Type.FLOAT64):
            x, y = model.typed(kind, list(itertools.product(edges, edges))).T
            where = self.mesh.map("cyclic", x.shape, 0)
            a, b, out = (model.upload(self.mesh, where, kind, values) for values in (x, y, x))
            for operation in list(Operation)[: Operation.MULTIPLY_SUBTRACT]:
                count = 1 if operation < Operation.ADD else 2
                expected = model.apply(kind, operation, *(x, y)[:count])
                model.check(out.compute(operation, *(a, b)[:count]), expected)
            for mode in (Mode.MIN, Mode.MAX):
                self.assertTrue(np.isnan(model.download(b.derive("reduce", mode, ALL))))
            copies = a.derive("reshard", self.mesh.map("replicated", x.shape))
            copies.call("change_mode", Mode.SUM)
            model.same(np.signbit(model.download(copies)[:-9]), np.signbit(x[:-9]))

    def test_multiply_subtract_rounds_once(self) -> None:
        out = self.mesh.create(self.mesh.map("blocks", [9], 0), Type.FLOAT64)
        out.compute(Operation.MULTIPLY_SUBTRACT, *(np.float64(x).tobytes() for x in (0.1, 10, 1)))
        model.check(out, np.full(9, float(Fraction(0.1) * 10 - 1)))

    def test_long_axes_reduce_in_several_passes(self) -> None:
        shapes = [(110003,), (3, 3, 9001), (3, 1200, 8), (12003, 3), (3, 700, 37), (3000, 2, 5)]
        for kind, shape in itertools.product((Type.INT32, Type.INT64), shapes):
            values = model.random_values(random.Random(1), kind, shape)
            array = model.upload(self.mesh, self.mesh.map("blocks", shape, 0), kind, values)
            for axis, mode in zip(range(ALL, len(shape)), itertools.cycle([Mode.SUM, Mode.MAX])):
                expected = model.reduce(kind, mode, axis, values)
                model.same(model.download(array.derive("reduce", mode, axis)), expected)

    def test_long_float_sums_stay_accurate(self) -> None:
        count = 1 << (16 if TIER == "cudasim" else 25)
        array = self.mesh.create(self.mesh.map("blocks", [count], 0), Type.FLOAT32)
        total = array.compute(Operation.COPY, np.float32(0.1).tobytes()).derive(
            "reduce", Mode.SUM, 0
        )
        self.assertAlmostEqual(float(model.download(total)) / count, 0.1, delta=1e-6)

    def test_long_batches_invert_around_zeros(self) -> None:
        for kind in MODULI:
            values = model.random_values(random.Random(2), kind, [4200])
            where = self.mesh.map_of(values.shape, [(1, (slice(None),))])
            array = model.upload(self.mesh, where, kind, values)
            expected = model.reduce(kind, Mode.SUM, 0, values)
            model.same(model.download(array.derive("reduce", Mode.SUM, 0)), expected)
            inverses = model.download(array.compute(Operation.INVERT, array))
            model.same(inverses * values % MODULI[kind], (values != 0).astype(int))
            self.assertEqual(set(inverses[values == 0]), {0})

    def test_any_integer_enters_montgomery_form(self) -> None:
        for kind in MODULI:
            out = self.mesh.create(self.mesh.map("blocks", [2], 0), kind)
            out.compute(Operation.TO_MONTGOMERY, b"\xff" * 32)
            model.check(out, model.typed(kind, [model.R - 1] * 2))

    def test_products_span_several_tiles(self) -> None:
        for kind in Type:
            m, k, n = (19, 18, 17) if kind in MODULI else (67, 35, 130)
            x, y = (model.random_values(random.Random(3), kind, s) for s in ((2, m, k), (k, n)))
            a, b = (
                model.upload(self.mesh, self.mesh.map("blocks", v.shape, 0), kind, v)
                for v in (x, y)
            )
            model.check(a.derive("matmul", b.handle), model.typed(kind, x @ y))

    def test_reshape_is_a_view_exactly_where_slices_allow(self) -> None:
        shapes = [(24,), (2, 12), (4, 6), (6, 4), (8, 3), (2, 3, 4), (3, 1, 8), (2, 2, 2, 3)]
        rng, outcomes = random.Random(4), set()
        for _ in cases(cpu=300, cudasim=10, gpu=30):
            before, after = rng.choice(shapes), rng.choice(shapes)
            values = np.arange(24).reshape(before)
            array = model.upload(
                self.mesh, model.random_map(rng, self.mesh, before), Type.INT64, values
            )
            held = [np.unravel_index(values[s].ravel(), after) for _, s in array.placements()]
            fits = all(is_box(indices) for indices in held)
            outcomes.add(fits)
            if not fits:
                self.assertRaisesRegex(
                    OSError, r"chunk \d", array.derive, "reshape", *lengths(after)
                )
                continue
            view = array.derive("reshape", *lengths(after))
            view.compute(Operation.NEGATE, view)
            model.check(view, -values.reshape(after))
            model.check(array, -values)
        self.assertEqual(outcomes, {False, True})

    def test_only_what_lies_elsewhere_moves(self) -> None:
        def moved() -> int:
            return self.mesh.stats()["bytes_from_devices"] - start

        start, values = self.mesh.stats()["bytes_from_devices"], np.arange(81).reshape(9, 9)
        rows, columns, everywhere = (
            model.upload(self.mesh, self.mesh.map(kind, values.shape, *axis), Type.INT64, values)
            for kind, *axis in (("blocks", 0), ("blocks", 1), ("replicated",))
        )
        self.mesh.create(rows.map, Type.INT64).compute(Operation.ADD, rows, everywhere)
        rows.derive("transpose", (c_uint * 2)(1, 0))
        for a, b in ((rows, everywhere), (columns, rows), (everywhere, columns), (everywhere,) * 2):
            product = a.derive("matmul", b.handle)
            model.check(product, values @ values)
            self.assertEqual([device for device, _ in product.placements()], [0, 1, 2])
        self.assertEqual(moved(), 0)
        rows.derive("reshard", self.mesh.map("cyclic", values.shape, 0))
        self.assertEqual(moved(), values.nbytes * 2 // 3)


def is_box(indices: tuple[np.ndarray, ...]) -> bool:
    axes = [np.unique(along) for along in indices]
    even = all(len(set(np.diff(along))) <= 1 for along in axes)
    return even and np.prod([len(along) for along in axes]) == len(indices[0])


class Conditions(unittest.TestCase):
    def test_a_tight_budget_takes_many_rounds(self) -> None:
        with open_mesh(3, 2 * TIGHT_BUDGET) as mesh:
            reshard_in_many_rounds(mesh)
            with self.assertRaisesRegex(OSError, "chunk 0, on device 0"):
                mesh.create(mesh.map("replicated", [TIGHT_BUDGET]), Type.INT64)
            run_chain(mesh, 2)

    def test_arrays_survive_a_yield(self) -> None:
        rng, command = random.Random(5), [str(BUILD / "bin/gpuschedctl"), "run", "--", "true"]
        with open_mesh(3, yielding=True) as mesh:
            array, values = model.random_array(rng, mesh, Type.FLOAT32, (9, 9))
            with subprocess.Popen(command) as rival:
                while rival.poll() is None:
                    model.check(array.derive("matmul", array.handle), values @ values)
                    mesh.arrays[-1].free()
            self.assertEqual(call("runtime_yields", mesh.runtime), 1)
            model.check(array.derive("matmul", array.handle), values @ values)

    def test_cancelled_work_leaves_arrays_whole(self) -> None:
        with open_mesh(3) as mesh:
            values = np.arange(1, 82).reshape(9, 9)
            array = model.upload(mesh, mesh.map("replicated", (9, 9)), Type.INT64, values)
            for mode, next_mode in ((Mode.REPLICA, Mode.SUM), (Mode.SUM, Mode.PROD)):
                array.call("change_mode", mode)
                library.gpusched_runtime_cancel(mesh.runtime)
                for work in (
                    (array.derive, "matmul", array.handle),
                    (array.call, "change_mode", next_mode),
                    (array.compute, Operation.COPY, bytes(8)),
                    (array.compute, Operation.ADD, array, array),
                    (model.download, array),
                ):
                    self.assertRaisesRegex(OSError, "cancelled", *work)
                library.gpusched_runtime_resume(mesh.runtime)
                model.check(array, values)

    def test_running_out_of_memory_at_any_point_loses_nothing(self) -> None:
        values, outcomes = np.arange(64 * 64).reshape(64, 64), set()
        with open_mesh(1, TIGHT_BUDGET) as mesh:
            for ballast in range(TIGHT_BUDGET // 2, TIGHT_BUDGET * 15 // 16, 40000):
                where = mesh.map_of((64, 64), [(0, (slice(None),) * 2)] * 2)
                array = model.upload(mesh, where, Type.INT64, values)
                array.call("change_mode", Mode.SUM)
                try:
                    mesh.create(mesh.map("replicated", [ballast // 8]), Type.INT64)
                    array.derive("reduce", Mode.PROD, 0)
                    array.derive("matmul", array.handle)
                    array.call("change_mode", Mode.MAX)
                    outcomes.add(0)
                except OSError as error:
                    outcomes.add(error.errno)
                while len(mesh.arrays) > 1:
                    mesh.arrays[-1].free()
                model.check(array, values)
                mesh.clear()
                self.assertEqual(bytes_in_use(mesh), 0)
        self.assertEqual(outcomes, {0, errno.ENOMEM})
