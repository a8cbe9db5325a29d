// SPDX-License-Identifier: MIT
//! Promises that a type lies in memory as the C library reads it.

/// A pairing-friendly curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// BLS12-381.
    Bls12_381 = 1,
    /// BN254, also called alt_bn128.
    Bn254 = 2,
}

/// One of a curve's two groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Over the base field.
    G1 = 1,
    /// Over its quadratic extension.
    G2 = 2,
}

/// The 64-bit limbs of the largest affine point.
pub const POINT_LIMBS: usize = 24;

/// An element of a curve's scalar field.
///
/// # Safety
/// It is exactly four little-endian 64-bit limbs in Montgomery form, and any value under r is valid.
pub unsafe trait Field: Copy + Send + Sync {
    /// Whose scalar field it is.
    const CURVE: Curve;
}

/// What an MSM multiplies by: the [`Field`] itself, or an integer that counts modulo r.
///
/// # Safety
/// It is exactly 32 initialised bytes, little-endian.
pub unsafe trait Multiplier<F: Field>: Copy + Sync {
    /// Whether it is in Montgomery form, not canonical.
    const MONTGOMERY: bool;
}

unsafe impl<F: Field> Multiplier<F> for F {
    const MONTGOMERY: bool = true;
}

unsafe impl<F: Field> Multiplier<F> for [u8; 32] {
    const MONTGOMERY: bool = false;
}

/// An affine point.
///
/// # Safety
/// It is aligned to 8 bytes. From [`OFFSET`](Self::OFFSET) it holds x and then y, as
/// little-endian limbs in Montgomery form with c0 before c1, and zeros for infinity.
pub unsafe trait Point: Copy + Send + Sync {
    /// Its curve's scalar field.
    type Scalar: Field;
    /// Its group.
    const GROUP: Group;
    /// The bytes before x.
    const OFFSET: usize = 0;

    /// Makes a point from limbs in that layout, which are followed by zeros.
    fn from_limbs(limbs: &[u64; POINT_LIMBS]) -> Self;
}
