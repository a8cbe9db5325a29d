// SPDX-License-Identifier: MIT
//! The four groups, by arkworks' types and by gpusched's numbers.

use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::{BigInt, Fp256, MontBackend, MontConfig, Zero};

pub use ark_bls12_381::{g1::Config as BlsG1, g2::Config as BlsG2, FrConfig as Bls};
pub use ark_bn254::{g1::Config as BnG1, g2::Config as BnG2, FrConfig as Bn};

/// A curve is known by its scalar field.
pub trait Curve: MontConfig<4> {
    const ID: u32;
    const NAME: &'static str;
}

impl Curve for Bls {
    const ID: u32 = 1;
    const NAME: &'static str = "bls12-381";
}

impl Curve for Bn {
    const ID: u32 = 2;
    const NAME: &'static str = "bn254";
}

/// An element of a curve's scalar field, in Montgomery form.
pub type Fr<C> = Fp256<MontBackend<C, 4>>;

/// An MSM's scalar, as plain limbs.
pub type Scalar = BigInt<4>;

pub trait Group: SWCurveConfig {
    type Curve: Curve;
    const ID: u32;
}

impl Group for BlsG1 {
    type Curve = Bls;
    const ID: u32 = 1;
}

impl Group for BlsG2 {
    type Curve = Bls;
    const ID: u32 = 2;
}

impl Group for BnG1 {
    type Curve = Bn;
    const ID: u32 = 1;
}

impl Group for BnG2 {
    type Curve = Bn;
    const ID: u32 = 2;
}

/// A packed affine point: x and y, without arkworks' flag for infinity.
pub type Point<G> = [<G as ark_ec::CurveConfig>::BaseField; 2];

pub fn unpack<G: Group>([x, y]: Point<G>) -> Affine<G> {
    if x.is_zero() && y.is_zero() {
        Affine::identity()
    } else {
        Affine::new_unchecked(x, y)
    }
}
