#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Print userspace/field/constants.c or userspace/curve/constants.c."""

import argparse
from math import gcd

import curves
from curves import Element, Group, limb_count, montgomery

PREAMBLE = """\
// SPDX-License-Identifier: MIT
/* Written by `tools/constants/derive.py {0}`. */
#include "{0}/{1}"

/* clang-format off */"""


def limbs_member(name: str, modulus: int, *values: int) -> str:
    count = limb_count(modulus)
    words = [f"{value >> 64 * i & 2**64 - 1:#018x}," for value in values for i in range(count)]
    width = 3 if count == 6 else 4
    rows = (" ".join(words[i : i + width]) for i in range(0, len(words), width))
    return f"\t.{name} = {{\n" + "".join(f"\t\t{row}\n" for row in rows) + "\t},\n"


def field_source(name: str, modulus: int, generator: int | None = None) -> str:
    radix = 2 ** (64 * limb_count(modulus))
    assert 2 * modulus < radix
    text = f"\nconst struct field {name} = {{\n"
    text += limbs_member("modulus", modulus, modulus)
    text += f"\t.minus_inverse = {pow(-modulus, -1, 2**64):#018x},\n"
    for power, member in enumerate(("one", "r_squared", "r_cubed"), 1):
        text += limbs_member(member, modulus, pow(radix, power, modulus))
    text += f"\t.limbs = {limb_count(modulus)},\n\t.bits = {modulus.bit_length()},\n"
    if generator is None:
        assert modulus % 4 == 3, "u^2 = -1 and the square root rely on it"
        return text + "};"
    two_adicity = ((modulus - 1) & (1 - modulus)).bit_length() - 1
    root = pow(generator, (modulus - 1) >> two_adicity, modulus)
    assert pow(root, 2 ** (two_adicity - 1), modulus) == modulus - 1
    text += f"\t.two_adicity = {two_adicity},\n"
    text += limbs_member("generator", modulus, montgomery(generator, modulus))
    return text + limbs_member("root_of_unity", modulus, montgomery(root, modulus)) + "};"


def eigenvalue(group: Group) -> int:
    """A short k such that an endomorphism acts as k on the group, and on no other point.

    On G1 it is a sixth root of unity, and on G2 the twisted Frobenius map or its
    negative. Each satisfies e^2 - trace e + degree = 0. So the order of a point
    with e(P) = k P divides k^2 - trace k + degree, which must be prime to the cofactor.
    """
    curve = group.curve
    if group.degree == 1:
        k, trace, degree = curves.Z**2, 1, 1
    else:
        k, trace, degree = abs(curve.trace - 1), abs(curve.trace), curve.p
    multiple_of_order = k * k - trace * k + degree
    assert multiple_of_order % curve.r == 0
    assert gcd(multiple_of_order, group.cofactor) == 1
    return k


def group_source(group: Group) -> str:
    p, r = group.curve.p, group.curve.r
    x, y = group.generator
    assert y * y == x * x * x + group.b
    assert curves.multiply(group.generator, r) is None

    def member(name: str, *elements: Element) -> str:
        parts = (part for e in elements for part in (e.c0, e.c1)[: group.degree])
        return limbs_member(name, p, *(montgomery(part, p) for part in parts))

    text = f"\nconst struct group_constants {group.name}_constants = {{\n"
    text += member("b", group.b) + member("generator", x, y)
    if group.cofactor == 1:
        return text + "\t.prime_order = true,\n};"
    k = eigenvalue(group)
    image = curves.multiply(group.generator, k)
    assert image is not None
    fx, fy = image[0] / x.conjugate(), image[1] / y.conjugate()
    assert fy * fy == fx * fx * fx == group.b / group.b.conjugate(), "it maps the curve to itself"
    return text + member("endomorphism", fx, fy) + limbs_member("eigenvalue", r, k) + "};"


def source(folder: str) -> str:
    if folder == "curve":
        parts = [PREAMBLE.format(folder, "constants.h"), *map(group_source, curves.GROUPS)]
    else:
        parts = [PREAMBLE.format(folder, "field.h")]
        for curve in curves.CURVES:
            parts.append(field_source(f"{curve.name}_fp", curve.p))
            parts.append(field_source(f"{curve.name}_fr", curve.r, curve.scalar_generator))
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", choices=("field", "curve"))
    print(source(parser.parse_args().folder), end="")
