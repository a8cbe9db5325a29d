// SPDX-License-Identifier: MIT
//! arkworks leaves the order of fields to the compiler, so the build checks it.

use std::mem::{offset_of, transmute_copy};

use ark_ec::short_weierstrass::Affine;
use ark_ec::CurveConfig;
use ark_ff::BigInt;

use crate::{Curve, Field, Group, Multiplier, Point, POINT_LIMBS};

unsafe impl<F: Field> Multiplier<F> for BigInt<4> {
    const MONTGOMERY: bool = false;
}

macro_rules! point {
    ($library:ident, $module:ident, $group:ident) => {
        unsafe impl Point for Affine<$library::$module::Config> {
            type Scalar = $library::Fr;
            const GROUP: Group = Group::$group;
            const OFFSET: usize = {
                let coordinate = size_of::<<$library::$module::Config as CurveConfig>::BaseField>();
                assert!(offset_of!(Self, y) == offset_of!(Self, x) + coordinate);
                offset_of!(Self, x)
            };

            fn from_limbs(limbs: &[u64; POINT_LIMBS]) -> Self {
                if *limbs == [0; POINT_LIMBS] {
                    return Self::identity();
                }
                // SAFETY: coordinates are nothing but limbs, and two are no longer than these.
                let [x, y] = unsafe { transmute_copy(limbs) };
                Self::new_unchecked(x, y)
            }
        }
    };
}

macro_rules! curve {
    ($library:ident, $curve:ident) => {
        const _: () =
            assert!(size_of::<$library::Fr>() == 32 && offset_of!($library::Fq2, c0) == 0);

        unsafe impl Field for $library::Fr {
            const CURVE: Curve = Curve::$curve;
        }

        point!($library, g1, G1);
        point!($library, g2, G2);
    };
}

curve!(ark_bls12_381, Bls12_381);
curve!(ark_bn254, Bn254);
