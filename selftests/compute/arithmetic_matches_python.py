#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The calls of gpusched/curve.h against Python's integers."""

import ctypes
import errno
import itertools
import os
import random
import sys
import unittest
from pathlib import Path

import tap

sys.path.insert(0, "tools/constants")

import curves
import derive
from curves import Element, Group, Point, limb_count, montgomery

LIBRARY = ctypes.CDLL(f"{os.environ['BUILD']}/lib/libgpusched-compute.so")
LIBRARY.gpusched_last_error.restype = ctypes.c_char_p
POISON = b"\xa5"
UNCOMPRESSED = 1


class RefusedError(Exception):
    pass


def call(name: str, size: int, *arguments: object) -> bytes:
    """Calls a function whose last argument receives `size` bytes."""
    out = ctypes.create_string_buffer(POISON * (size + 8), size + 8)
    result = getattr(LIBRARY, f"gpusched_{name}")(*arguments, out)
    assert out.raw[size if result >= 0 else 0 :].strip(POISON) == b"", "it wrote too much"
    if result < 0:
        raise RefusedError(f"{errno.errorcode[-result]}: {LIBRARY.gpusched_last_error().decode()}")
    return out.raw[:size]


def curve_id(curve: curves.Curve) -> int:
    return curves.CURVES.index(curve) + 1


def word(value: int) -> bytes:
    return value.to_bytes(32, "little")


def part_size(group: Group) -> int:
    return 8 * limb_count(group.curve.p)


def point_size(group: Group) -> int:
    return 2 * group.degree * part_size(group)


def in_memory(group: Group, point: Point) -> bytes:
    if point is None:
        return bytes(point_size(group))
    parts = (part for e in point for part in (e.c0, e.c1)[: group.degree])
    return b"".join(
        montgomery(v, group.curve.p).to_bytes(part_size(group), "little") for v in parts
    )


def written(group: Group, value: Element) -> bytes:
    return b"".join(v.to_bytes(part_size(group)) for v in (value.c1, value.c0)[-group.degree :])


def encoded(group: Group, point: Point, compressed: bool) -> bytes:
    zcash = group.curve is curves.BLS12_381
    data = b"".join(written(group, e) for e in point) if point else bytes(point_size(group))
    flags = 0x40 if zcash and point is None else 0
    if zcash and compressed:
        larger = point is not None and written(group, point[1]) > written(group, -point[1])
        data, flags = data[: len(data) // 2], flags | 0x80 | 0x20 * larger
    return bytes([data[0] | flags]) + data[1:]


def on_point(name: str, group: Group, *arguments: object) -> bytes:
    return call(f"point_{name}", point_size(group), curve_id(group.curve), group.degree, *arguments)


def decode(group: Group, data: bytes) -> bytes:
    return on_point("decode", group, data, ctypes.c_size_t(len(data)))


def power(base: Element, exponent: int) -> Element:
    result = base.make(1)
    for bit in f"{exponent:b}":
        result = result * result * base if bit == "1" else result * result
    return result


def square_root(group: Group, a: Element) -> Element | None:
    """Adj and Rodriguez-Henriquez's method, which is not the library's."""
    p, one = group.curve.p, a.make(1)
    root = power(a, (p + 1) // 4)
    if group.degree == 2:
        alpha = root * root / a
        root *= a.make(0, 1) if alpha == -one else power(one + alpha, (p - 1) // 2)
    return root if root * root == a else None


class Scalars(unittest.TestCase):
    def samples(self, r: int) -> list[int]:
        rng = random.Random(r)
        edges = [0, 1, 2, r - 1, r - 2, r // 2, r // 2 + 1, 2**64 - 1, 2**64, 2**192 - 1, 2**253]
        return edges + [rng.randrange(r) for _ in range(20)]

    def test_sums_differences_and_products(self) -> None:
        for curve in curves.CURVES:
            r, unscale = curve.r, pow(2**256, -1, curve.r)
            for a, b in itertools.product(self.samples(r), repeat=2):
                wanted = {"add": a + b, "subtract": a - b, "multiply": a * b * unscale}
                for name, value in wanted.items():
                    got = call(f"scalar_{name}", 32, curve_id(curve), word(a), word(b))
                    self.assertEqual(got, word(value % r), (curve.name, name, a, b))

    def test_inverses(self) -> None:
        for curve in curves.CURVES:
            r, rng = curve.r, random.Random(1)
            values = [2**i for i in range(254)] + [r - 2**i for i in range(254)]
            for a in values + [rng.randrange(1, r) for _ in range(2000)]:
                got = call("scalar_invert", 32, curve_id(curve), word(a))
                self.assertEqual(got, word(pow(a, -1, r) * 2**512 % r), (curve.name, a))
            with self.assertRaisesRegex(RefusedError, "EDOM"):
                call("scalar_invert", 32, curve_id(curve), word(0))

    def test_powers_and_roots_of_unity(self) -> None:
        for curve, most in zip(curves.CURVES, (32, 28), strict=True):
            r, g, number = curve.r, curve.scalar_generator, curve_id(curve)
            for e in (0, 1, 2, 12345, 2**64 - 1):
                got = call("scalar_power", 32, number, word(montgomery(g, r)), ctypes.c_uint64(e))
                self.assertEqual(got, word(montgomery(pow(g, e, r), r)))
            for log in range(most + 1):
                got = call("scalar_root_of_unity", 32, number, log)
                self.assertEqual(got, word(montgomery(pow(g, (r - 1) >> log, r), r)))
            with self.assertRaisesRegex(RefusedError, "EINVAL.*no root"):
                call("scalar_root_of_unity", 32, number, most + 1)

    def test_conversion_takes_any_256_bits(self) -> None:
        for curve in curves.CURVES:
            r = curve.r
            values = [*self.samples(r), r, r + 1, 2 * r, 2**256 - 1]
            packed, count = b"".join(map(word, values)), ctypes.c_size_t(len(values))
            for name, factor in (("to", 2**256), ("from", pow(2**256, -1, r))):
                got = call(
                    f"scalars_{name}_montgomery", len(packed), curve_id(curve), packed, count
                )
                self.assertEqual(got, b"".join(word(v * factor % r) for v in values))

    def test_range_ends_at_r(self) -> None:
        for curve in curves.CURVES:
            number = curve_id(curve)
            self.assertEqual(call("scalar_modulus", 32, number), word(curve.r))
            self.assertEqual(LIBRARY.gpusched_scalar_check(number, word(curve.r - 1)), 0)
            self.assertEqual(LIBRARY.gpusched_scalar_check(number, word(curve.r)), -errno.ERANGE)


class Points(unittest.TestCase):
    def members(self, group: Group) -> list[Point]:
        factors = (0, 1, 2, 3, 1000003, group.curve.r - 1, group.curve.r - 2)
        return [curves.multiply(group.generator, k) for k in factors]

    def curve_points(self, group: Group) -> list[tuple[Element, Element | None]]:
        """Some x, each with a y if there is one."""
        xs = [group.b.make(i, group.degree - 1) for i in range(1, 13)]
        return [(x, square_root(group, x * x * x + group.b)) for x in xs]

    def test_committed_constants_are_the_derived_ones(self) -> None:
        for folder in ("field", "curve"):
            committed = Path(f"userspace/{folder}/constants.c").read_text(encoding="utf-8")
            self.assertEqual(committed, derive.source(folder))

    def test_sums_and_negatives(self) -> None:
        for group in curves.GROUPS:
            self.assertEqual(on_point("generator", group), in_memory(group, group.generator))
            for a, b in itertools.product(self.members(group), repeat=2):
                got = on_point("add", group, in_memory(group, a), in_memory(group, b))
                self.assertEqual(got, in_memory(group, curves.add(a, b)), group.name)
                negative = on_point("negate", group, in_memory(group, a))
                self.assertEqual(negative, in_memory(group, a and (a[0], -a[1])))

    def test_multiples(self) -> None:
        for group in curves.GROUPS:
            r = group.curve.r
            for k in (0, 1, r - 1, r, r + 2, 2**256 - 1, random.Random(2).randrange(r)):
                got = on_point("multiply", group, in_memory(group, group.generator), word(k))
                self.assertEqual(got, in_memory(group, curves.multiply(group.generator, k)))

    def test_encodings_both_ways(self) -> None:
        for group in curves.GROUPS:
            for point, flags in itertools.product(self.members(group), (0, UNCOMPRESSED)):
                data, memory = encoded(group, point, not flags), in_memory(group, point)
                got = call(
                    "point_encode", len(data), curve_id(group.curve), group.degree, memory, flags
                )
                self.assertEqual(got, data, group.name)
                self.assertEqual(decode(group, data), memory, group.name)

    def test_points_off_the_curve_are_refused(self) -> None:
        for group in curves.GROUPS:
            missing = [x for x, y in self.curve_points(group) if y is None]
            self.assertTrue(missing)
            for x, compressed in itertools.product(missing, (False, True)):
                with self.assertRaisesRegex(RefusedError, "EINVAL.*not on the curve"):
                    decode(group, encoded(group, (x, x), compressed))

    def test_points_outside_the_subgroup_are_refused(self) -> None:
        for group in (g for g in curves.GROUPS if g.cofactor > 1):
            outside: list[Point] = [(x, y) for x, y in self.curve_points(group) if y]
            torsion = curves.multiply(outside[0], group.curve.r)
            outside += [torsion, curves.add(torsion, group.generator)]
            if group is curves.BLS12_381_G1:
                outside.append((group.b.make(0), group.b.make(2)))  # of order 3
            for point, compressed in itertools.product(outside, (False, True)):
                with self.assertRaisesRegex(RefusedError, "EINVAL.*not in the subgroup"):
                    decode(group, encoded(group, point, compressed))
            ids = curve_id(group.curve), group.degree
            for point, result in ((torsion, -errno.EINVAL), (group.generator, 0)):
                self.assertEqual(
                    LIBRARY.gpusched_point_check(*ids, in_memory(group, point)), result
                )

    def test_coordinates_of_p_are_refused(self) -> None:
        for group in curves.GROUPS:
            size, good = part_size(group), encoded(group, group.generator, False)
            for part in range(2 * group.degree):
                data = (
                    good[: part * size] + group.curve.p.to_bytes(size) + good[(part + 1) * size :]
                )
                name = "xy"[part // group.degree]
                with self.assertRaisesRegex(RefusedError, f"{name} is not under.*modulus"):
                    decode(group, data)

    def test_wrong_lengths_are_refused(self) -> None:
        for group in curves.GROUPS:
            good = encoded(group, group.generator, False)
            for data in (b"", good[:-1], good + b"\0"):
                with self.assertRaisesRegex(RefusedError, f"length is {len(data)} bytes"):
                    decode(group, data)

    def test_wrong_zcash_flags_are_refused(self) -> None:
        for group in (curves.BLS12_381_G1, curves.BLS12_381_G2):
            for point, compressed, flip, cause in (
                (group.generator, True, 0x80, "compression flag is clear"),
                (group.generator, False, 0x80, "compression flag is set"),
                (group.generator, True, 0x40, "infinity flag is set"),
                (group.generator, False, 0x20, "sign flag"),
                (None, True, 0x20, "infinity flag is set"),
                (None, False, 0x01, "infinity flag is set"),
                (None, False, 0x40, "infinity flag is clear"),
            ):
                data = encoded(group, point, compressed)
                with self.assertRaisesRegex(RefusedError, cause):
                    decode(group, bytes([data[0] ^ flip]) + data[1:])

    def test_unknown_groups_and_null_are_refused(self) -> None:
        for curve, group, cause in ((0, 1, "curve 0"), (3, 1, "curve 3"), (1, 3, "group 3")):
            self.assertEqual(LIBRARY.gpusched_point_size(curve, group), 0)
            with self.assertRaisesRegex(RefusedError, f"EINVAL: {cause}"):
                call("point_generator", 96, curve, group)
        with self.assertRaisesRegex(RefusedError, "EINVAL.*NULL"):
            on_point("negate", curves.BN254_G1, None)


if __name__ == "__main__":
    tap.main()
