# SPDX-License-Identifier: MIT
"""Both curves from their seeds, in Python's integers: slow, and plain enough to trust."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Element:
    """c0 + c1 u in Fp[u] / (u^2 + 1). One of Fp has c1 = 0."""

    p: int
    c0: int
    c1: int = 0

    def make(self, c0: int, c1: int = 0) -> Element:
        return Element(self.p, c0 % self.p, c1 % self.p)

    def __add__(self, other: Element) -> Element:
        return self.make(self.c0 + other.c0, self.c1 + other.c1)

    def __neg__(self) -> Element:
        return self.make(-self.c0, -self.c1)

    def __sub__(self, other: Element) -> Element:
        return self + -other

    def __mul__(self, other: Element) -> Element:
        return self.make(
            self.c0 * other.c0 - self.c1 * other.c1, self.c0 * other.c1 + self.c1 * other.c0
        )

    def __truediv__(self, other: Element) -> Element:
        norm = other.c0**2 + other.c1**2
        return self * other.conjugate() * self.make(pow(norm, -1, self.p))

    def conjugate(self) -> Element:
        return self.make(self.c0, -self.c1)


# None is infinity.
Point = tuple[Element, Element] | None


def add(a: Point, b: Point) -> Point:
    if a is None or b is None:
        return a or b
    (x1, y1), (x2, y2) = a, b
    if x1 != x2:
        slope = (y2 - y1) / (x2 - x1)
    elif y1 == -y2:
        return None
    else:
        slope = x1.make(3) * x1 * x1 / (y1 + y1)
    x3 = slope * slope - x1 - x2
    return x3, slope * (x1 - x3) - y1


def multiply(point: Point, scalar: int) -> Point:
    product: Point = None
    for bit in f"{scalar:b}":
        product = add(product, product)
        if bit == "1":
            product = add(product, point)
    return product


@dataclass(frozen=True)
class Curve:
    name: str
    p: int
    r: int
    trace: int
    scalar_generator: int


@dataclass(frozen=True)
class Group:
    """The points of order r on y^2 = x^3 + b, over Fp or Fp2."""

    curve: Curve
    degree: int
    b: Element
    cofactor: int
    generator: tuple[Element, Element]

    @property
    def name(self) -> str:
        return f"{self.curve.name}_g{self.degree}"


def limb_count(modulus: int) -> int:
    return (modulus.bit_length() + 63) // 64


def montgomery(value: int, modulus: int) -> int:
    return (value << 64 * limb_count(modulus)) % modulus


Z = -0xD201000000010000
BLS12_381 = Curve("bls12_381", (Z - 1) ** 2 * (Z**4 - Z**2 + 1) // 3 + Z, Z**4 - Z**2 + 1, Z + 1, 7)

X = 0x44E992B44A6909F1
BN254 = Curve(
    "bn254",
    36 * X**4 + 36 * X**3 + 24 * X**2 + 6 * X + 1,
    36 * X**4 + 36 * X**3 + 18 * X**2 + 6 * X + 1,
    6 * X**2 + 1,
    5,
)


def element(curve: Curve, *parts: str) -> Element:
    return Element(curve.p, *(int(part, 16) for part in parts))


# The generators are conventions: Zcash's for BLS12-381, and EIP-197's for BN254.
BLS12_381_G1 = Group(
    BLS12_381,
    degree=1,
    b=Element(BLS12_381.p, 4),
    cofactor=(Z - 1) ** 2 // 3,
    generator=(
        element(
            BLS12_381,
            "17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905"
            "a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb",
        ),
        element(
            BLS12_381,
            "08b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00af6"
            "00db18cb2c04b3edd03cc744a2888ae40caa232946c5e7e1",
        ),
    ),
)
BLS12_381_G2 = Group(
    BLS12_381,
    degree=2,
    b=Element(BLS12_381.p, 4, 4),
    cofactor=(Z**8 - 4 * Z**7 + 5 * Z**6 - 4 * Z**4 + 6 * Z**3 - 4 * Z**2 - 4 * Z + 13) // 9,
    generator=(
        element(
            BLS12_381,
            "024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02"
            "b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8",
            "13e02b6052719f607dacd3a088274f65596bd0d09920b61a"
            "b5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e",
        ),
        element(
            BLS12_381,
            "0ce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a7"
            "6d429a695160d12c923ac9cc3baca289e193548608b82801",
            "0606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af"
            "267492ab572e99ab3f370d275cec1da1aaa9075ff05f79be",
        ),
    ),
)
BN254_G1 = Group(
    BN254,
    degree=1,
    b=Element(BN254.p, 3),
    cofactor=1,
    generator=(Element(BN254.p, 1), Element(BN254.p, 2)),
)
BN254_G2 = Group(
    BN254,
    degree=2,
    b=Element(BN254.p, 3) / Element(BN254.p, 9, 1),
    cofactor=2 * BN254.p - BN254.r,
    generator=(
        element(
            BN254,
            "1800deef121f1e76426a00665e5c4479674322d4f75edadd46debd5cd992f6ed",
            "198e9393920d483a7260bfb731fb5d25f1aa493335a9e71297e485b7aef312c2",
        ),
        element(
            BN254,
            "12c85ea5db8c6deb4aab71808dcb408fe3d1e7690c43d37b4ce6cc0166fa7daa",
            "090689d0585ff075ec9e99ad690c3395bc4b313370b38ef355acdadcd122975b",
        ),
    ),
)

CURVES = (BLS12_381, BN254)
GROUPS = (BLS12_381_G1, BLS12_381_G2, BN254_G1, BN254_G2)
