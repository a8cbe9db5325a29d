# SPDX-License-Identifier: MIT
"""Maps, and calls that must be refused with their cause."""

import errno
import random
import re
from collections.abc import Callable
from ctypes import c_uint

import model
import numpy as np
from arrays import ALL, MODULI, Mode, Operation, Type, lengths
from rig import MeshTest, cases

WHOLE = slice(None)


class Refusals(MeshTest):
    def refused(self, text: str, function: Callable[..., object], *arguments: object) -> None:
        with self.assertRaisesRegex(OSError, re.escape(text)) as caught:
            function(*arguments)
        self.assertIn(caught.exception.errno, (errno.EINVAL, errno.E2BIG))

    def test_ready_made_maps_are_the_usual_ones(self) -> None:
        def held(kind: str, length: int, *axis: int) -> list[list[int]]:
            array = self.mesh.create(self.mesh.map(kind, [2, length], *axis), Type.INT32)
            return [list(range(length)[slices[1]]) for _, slices in array.placements()]

        self.assertEqual(held("blocks", 7, 1), [[0, 1, 2], [3, 4], [5, 6]])
        self.assertEqual(held("cyclic", 7, 1), [[0, 3, 6], [1, 4], [2, 5]])
        self.assertEqual(held("cyclic", 1, 1), [[0], [], []])
        self.assertEqual(held("replicated", 2), [[0, 1]] * 3)

    def test_strided_slices_meet_by_gcd_and_lcm(self) -> None:
        slices = [slice(1, 20, 2), slice(0, 18, 3), WHOLE]
        where = self.mesh.map_of([20], [(device, (part,)) for device, part in enumerate(slices)])
        array, thirds = model.upload(self.mesh, where, Type.INT64, np.arange(20)), np.ones(6, "i8")
        array.call("change_mode", Mode.SUM)
        model.move_chunk("read", array, 1, thirds)
        self.assertEqual(list(thirds), [0, 0, 6, 0, 12, 0])

    def test_the_first_gap_is_named(self) -> None:
        rng, outcomes = random.Random(7), set()
        for _ in cases(cpu=1500, cudasim=50, gpu=50):
            shape = [rng.randint(1, 14) for _ in range(rng.randint(1, 3))]
            boxes = [
                tuple(model.random_slice(rng, n) for n in shape) for _ in range(rng.randint(0, 9))
            ]
            gaps, placements = np.ones(shape, bool), [(0, box) for box in boxes]
            for box in boxes:
                gaps[box] = False
            outcomes.add(bool(gaps.any()))
            if gaps.any():
                index = ", ".join(map(str, np.argwhere(gaps)[0]))
                self.refused(f"index ({index})", self.mesh.map_of, shape, placements)
            else:
                self.mesh.map_of(shape, placements)
        self.assertEqual(outcomes, {False, True})

    def test_huge_maps_are_checked_without_visiting_every_index(self) -> None:
        size = 1 << 50
        parts = [slice(0, None, 2), slice(1, None, 4), slice(0, None, 3), slice(3, size - 8, 4)]
        placements = [(0, (part,)) for part in parts]
        self.refused(f"index ({size - 5})", self.mesh.map_of, [size], placements)
        self.mesh.map_of([size], [*placements, (1, (slice(size - 8, None),))])

    def test_bad_maps(self) -> None:
        build, ready = self.mesh.map_of, self.mesh.map
        self.refused("chunk 1 is on device 3, outside", build, [4], [(0, (WHOLE,)), (3, (WHOLE,))])
        self.refused("slice 0:5 on axis 1", build, [4, 4], [(0, (WHOLE, slice(0, 5)))])
        self.refused("4097 chunks", build, [4], [(0, (WHOLE,))] * 4097)
        self.refused("index ()", build, [], [])
        self.refused("no axis 1", ready, "cyclic", [4], 1)
        self.refused("9 axes", ready, "replicated", [1] * 9)
        self.refused("more than 2^56", ready, "replicated", [1 << 32, 1 << 32])

    def test_bad_calls_change_nothing(self) -> None:
        rng, mesh, data = random.Random(8), self.mesh, np.zeros(12, "i4")
        (a, values), (row, _) = (
            model.random_array(rng, mesh, Type.INT32, s) for s in ((3, 4), (3,))
        )
        field, elements = model.random_array(rng, mesh, Type.BN254, (3, 4))
        empty = mesh.create(mesh.map("blocks", [2, 0], 0), Type.INT32)
        modulus = MODULI[Type.BN254].to_bytes(32, "little")
        for text, function, *arguments in [
            ("operand 1 has shape (3), whose axis 0", a.compute, Operation.ADD, a, row),
            ("operand 0 has shape (3, 4)", row.compute, Operation.COPY, a),
            ("operand 1 holds BN254 scalars", a.compute, Operation.ADD, a, field),
            ("add takes 2 operands, not 1", a.compute, Operation.ADD, a),
            ("no operation 99", a.compute, 99, a),
            ("invert is not defined for int32", a.compute, Operation.INVERT, a),
            ("minimum is not defined", field.compute, Operation.MINIMUM, field, field),
            ("not under the modulus", field.compute, Operation.ADD, field, modulus),
            ("the base is not under", field.call, "powers", modulus, None),
            ("powers are not defined", a.call, "powers", modulus, None),
            ("no order, and so no max", field.derive, "reduce", Mode.MAX, ALL),
            ("no order, and so no min", field.call, "change_mode", Mode.MIN),
            ("no mode 5", a.call, "assume_mode", 5),
            ("no axis 2", a.derive, "reduce", Mode.SUM, 2),
            ("not replica", a.derive, "reduce", Mode.REPLICA, 0),
            ("of no elements", empty.derive, "reduce", Mode.MIN, 1),
            ("(3, 4) by (3): axis 0 of the second should be 4", a.derive, "matmul", row.handle),
            ("the second holds BN254", a.derive, "matmul", field.handle),
            ("second factor is NULL", a.derive, "matmul", None),
            ("shape (3, 4), but the map has (3)", a.derive, "reshard", row.map),
            ("different numbers of elements", a.derive, "reshape", *lengths([5])),
            ("has 0 at 1", a.derive, "transpose", (c_uint * 2)(0, 0)),
            (
                "has 44 bytes, but int32 of shape (3, 4) take 48",
                a.call,
                "write",
                *model.span(data[1:]),
            ),
            ("no rank 1", a.call, "read", 1, *model.span(data)),
            ("no chunk 99", a.memory, 99),
            ("no element type 7", mesh.create, a.map, 7),
        ]:
            self.refused(text, function, *arguments)
        model.check(a, values)
        model.check(field, elements)
