# SPDX-License-Identifier: MIT
"""Both curves in Python's integers, from their definitions alone. Slow, and plain to check.

A coordinate is (c0, c1) in Fp2 = Fp[u]/(u^2 + 1), with c1 = 0 on G1. Infinity is None.
"""

from dataclasses import dataclass
from functools import cache, reduce


@dataclass(frozen=True)
class Curve:
    name: str
    p: int
    r: int
    g: int
    size: int  # bytes of an element of Fp

    def ntt(self, values, inverse=False, coset=False):
        n, r = len(values), self.r
        root, shift = pow(self.g, (r - 1) // n, r), self.g if coset else 1
        if not inverse:
            return [self.evaluate(values, shift * pow(root, k, r)) for k in range(n)]
        sums = [self.evaluate(values, pow(root, -j, r)) for j in range(n)]
        return [s * pow(n, -1, r) * pow(shift, -j, r) % r for j, s in enumerate(sums)]

    def evaluate(self, coefficients, x):
        return reduce(lambda total, c: (total * x + c) % self.r, reversed(coefficients), 0)

    def raw_scalars(self, values, montgomery):
        factor = 2**256 if montgomery else 1
        return b"".join((v * factor % self.r).to_bytes(32, "little") for v in values)


@dataclass(frozen=True)
class Group:
    curve: Curve
    degree: int
    b: tuple[int, int]
    cofactor: int

    @property
    def options(self):
        return ["--curve", self.curve.name, "--group", f"g{self.degree}"]

    def plus(self, a, b, sign=1):
        return ((a[0] + sign * b[0]) % self.curve.p, (a[1] + sign * b[1]) % self.curve.p)

    def times(self, a, b):
        p = self.curve.p
        return ((a[0] * b[0] - a[1] * b[1]) % p, (a[0] * b[1] + a[1] * b[0]) % p)

    def over(self, a, b):
        scale = pow(b[0] ** 2 + b[1] ** 2, -1, self.curve.p)
        return self.times(a, (b[0] * scale, -b[1] * scale))

    def square_root(self, a):
        """Both p are 3 modulo 4. A root (s, t) has s^2 = (a0 +- the root of a's norm) / 2."""
        p = self.curve.p
        norm_root = pow(a[0] ** 2 + a[1] ** 2, (p + 1) // 4, p)
        for sign in (1, -1):
            s = pow((a[0] + sign * norm_root) * pow(2, -1, p), (p + 1) // 4, p)
            if s and self.times(root := (s, a[1] * pow(2 * s, -1, p) % p), root) == a:
                return root
        return None

    def negate(self, point):
        return point and (point[0], self.plus((0, 0), point[1], -1))

    def add(self, a, b):
        if a is None or b is None:
            return a or b
        if a == self.negate(b):
            return None
        if a == b:
            slope = self.over(self.times((3, 0), self.times(a[0], a[0])), self.plus(a[1], a[1]))
        else:
            slope = self.over(self.plus(b[1], a[1], -1), self.plus(b[0], a[0], -1))
        x = self.plus(self.times(slope, slope), self.plus(a[0], b[0]), -1)
        return x, self.plus(self.times(slope, self.plus(a[0], x, -1)), a[1], -1)

    def multiply(self, point, scalar):
        total = None
        for bit in f"{scalar:b}":
            total = self.add(self.add(total, total), point if bit == "1" else None)
        return total

    def msm(self, points, scalars):
        terms = (self.multiply(*term) for term in zip(points, scalars, strict=True))
        return reduce(self.add, terms, None)

    def curve_point(self):
        """On the curve; outside the subgroup where there is a cofactor."""
        for x in ((c0, self.degree - 1) for c0 in range(1, 100)):
            if y := self.square_root(self.plus(self.times(x, self.times(x, x)), self.b)):
                return x, y
        raise AssertionError("half of all x have a point")

    def points(self, count):
        return _multiples(self, count)

    def encode(self, point, compressed=True):
        size, is_zcash = self.curve.size, self.curve is BLS12_381
        compressed &= is_zcash
        x, y = ([*reversed(c[: self.degree])] for c in point or ((0, 0), (0, 0)))
        data = bytearray(b"".join(c.to_bytes(size, "big") for c in (x if compressed else x + y)))
        if is_zcash:
            is_larger = y > [-c % self.curve.p for c in y]
            data[0] |= compressed << 7 | (point is None) << 6 | (compressed and is_larger) << 5
        return data.hex()

    def raw(self, point):
        p, size = self.curve.p, self.curve.size
        limbs = [c for coordinate in point or ((0, 0), (0, 0)) for c in coordinate[: self.degree]]
        return b"".join((c * 256**size % p).to_bytes(size, "little") for c in limbs)


@cache
def _multiples(group, count):
    points = [group.multiply(group.curve_point(), group.cofactor)]
    while len(points) < count:
        points.append(group.add(points[-1], points[0]))
    return tuple(points[:count])


Z = -0xD201000000010000
BLS_R = Z**4 - Z**2 + 1
BLS12_381 = Curve("bls12-381", (Z - 1) ** 2 * BLS_R // 3 + Z, BLS_R, g=7, size=48)
BLS_TWIST_COFACTOR = (Z**8 - 4 * Z**7 + 5 * Z**6 - 4 * Z**4 + 6 * Z**3 - 4 * Z**2 - 4 * Z + 13) // 9

U = 4965661367192848881
BN_P = 36 * U**4 + 36 * U**3 + 24 * U**2 + 6 * U + 1
BN254 = Curve("bn254", BN_P, BN_P - 6 * U**2, g=5, size=32)

BLS_G1 = Group(BLS12_381, 1, (4, 0), (Z - 1) ** 2 // 3)
BLS_G2 = Group(BLS12_381, 2, (4, 4), BLS_TWIST_COFACTOR)
BN_G1 = Group(BN254, 1, (3, 0), 1)
BN_G2 = Group(BN254, 2, BN_G1.over((3, 0), (9, 1)), 2 * BN_P - BN254.r)

CURVES = (BLS12_381, BN254)
GROUPS = (BLS_G1, BLS_G2, BN_G1, BN_G2)
